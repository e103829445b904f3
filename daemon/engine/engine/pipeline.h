// One pipeline at run time: a record's way through it, and the life of its keys.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "engine/key_index.h"
#include "engine/key_memory.h"
#include "engine/outlet.h"
#include "engine/pause.h"
#include "engine/pipeline_clocks.h"
#include "engine/rows.h"
#include "engine/sender_tracking.h"
#include "engine/sharing.h"
#include "steps/slot_map.h"

namespace weir::engine {

class Run;
class Source;

// One of a pipeline's inputs.
struct Inlet {
  Pipeline& pipeline;
  steps::SlotMap slots;
  std::string_view name;
  std::uint16_t index = 0;
  Source* source = nullptr;  // One of these two is set.
  const Pipeline* upstream = nullptr;
  TimeZone zone;  // In which its source reads local times.
  bool device_time = false;
  std::span<const plan::Assignment> key;
  bool computes_key = false;
  bool keeps_key = false;  // Its records keep the key that they had upstream.
  // For the other side of a join: the step that its records go straight to.
  const plan::Join* join = nullptr;
  std::size_t step = 0;
};

class Pipeline {
 public:
  // `rank` is its place in the order in which pipelines run.
  Pipeline(const plan::Pipeline& plan, std::size_t rank, World& world, AlertRegistry& board);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() = default;

  // One of these is called for each input, in order. `upstream` must already have all its inputs.
  const Inlet& read_source(Source& source);
  void read_pipeline(Pipeline& upstream);

  // `key` is the record's, if the caller knows it. Returns the key, or null if none is kept.
  // `origin` is the key that it left upstream.
  Key* take(const Inlet& inlet, const Record& from, Key* key, const Key* origin = nullptr);
  // The key's entry in the timer queue has come up.
  void fire(Key& key);
  // Works out afresh when each key is due.
  void rearm();
  // This only makes timers later, so each is left to be moved when it comes up.
  void pause_listening_until(Time steady) {
    catch_up();
    clocks_.listening.pause(world_.now.time(), steady);
  }
  void set_listening(const std::vector<bool>& connected);
  // See Engine::quarantine. Graph::follow_stops must follow this, and a change of `pause`.
  void set_quarantined(bool quarantined) { quarantined_ = quarantined; }
  bool quarantined() const { return quarantined_; }
  Pause& pause() { return pause_; }
  // By its own pause, or because all that feeds it is paused.
  bool paused() const { return paused_; }
  // Quarantined or paused: it takes no record, runs no timer and inhibits no alert.
  bool stopped() const { return stopped_; }
  // Works out those two afresh, which the pipelines upstream must have done.
  void follow_stops();
  // Takes what its pause has kept, as if it arrived now.
  void take_missed();

  // Whether something besides its steps follows each record, so that it can be spared none.
  bool needs_every_record() const {
    return senders_.is_on() || !followers_.empty() || !observers_.empty();
  }
  void share_through(Sharer& sharer) { sharer_ = &sharer; }
  Sharer* sharer() const { return sharer_; }
  void stop_sharing() const {
    if (sharer_ != nullptr) {
      sharer_->separate_keys();
    }
  }
  void count_spared(std::uint64_t records) { records_in_ += records; }
  void measure(Key& key) { memory_.measure(key); }

  Key* find(std::string_view id) const;
  // Adds the key even if a limit would refuse it.
  Key& find_or_add(std::span<const Value> values);
  void forget(Key& key);

  const plan::Pipeline& plan() const { return plan_; }
  Outlet& outlet() { return outlet_; }
  World& world() const { return world_; }
  std::span<const Stage> stages() const { return stages_; }
  const integrations::KeyObservers& observers() const { return observers_; }
  const PipelineClocks& clocks() const { return clocks_; }
  const SenderTracking& senders() const { return senders_; }
  // Null unless one of its keys is being visited.
  const Run* current_run() const { return running_; }
  std::uint64_t records_in() const {
    catch_up();
    return records_in_;
  }
  std::uint64_t records_out() const { return records_out_; }
  std::list<Key>& keys() {
    catch_up();
    return keys_;
  }
  const std::list<Key>& keys() const {
    catch_up();
    return keys_;
  }
  // Whether a notice of that step can reach the outputs without changing any state on the way.
  bool can_resend(std::size_t step) const;
  void list_pieces(std::vector<PieceName>& names) const;

  void save(Save what, StateSink& rows);
  // For a reload: saves all, and frees each key once it is saved, so that no state exists twice.
  // With `keeps_judges` the keys stay, but only their alerts and switches may still be read. No
  // input may follow.
  void hand_over(StateSink& rows, bool keeps_judges);
  // A row that was saved under another meaning of the key is passed over.
  bool restore(const RowName& name, std::string_view bytes);
  void restored();

 private:
  friend class Run;

  // Accounts for the records that its keys were spared.
  void catch_up() const {
    if (sharer_ != nullptr) {
      sharer_->catch_up_keys();
    }
  }
  Inlet& add_inlet(std::string_view name, const Layout& layout, bool device_time);
  Key* admit(const Inlet& inlet, const Record& record);
  // Follows `admit`, which has left the id of the record's key in `id_`.
  void miss(const Inlet& inlet, const Record& record);
  // Whether it has or feeds an alert or a switch.
  bool judges_the_present() const;
  void nest(const Inlet& inlet, Record& record) const;
  Key& add_key(std::span<const Value> values, std::string_view id, std::uint64_t number);
  // As `forget`, for a key that nobody has a pointer to.
  void discard(Key& key);
  void remove_key(Key& key);
  void save_without_keys(Save what, StateSink& rows);
  // `bytes` is scratch.
  void save_key(Key& key, std::string& bytes, StateSink& rows);
  bool restore_key(std::string_view id, ByteReader& in);
  void send(const Record& record, Key& key, Resend resend);
  // Tells the tracer, which must exist, where the engine is. Gives that spot if it is followed.
  std::optional<Spot> trace(std::span<const Value> key, std::size_t step) const {
    const Spot spot{plan_, key, step, world_.stamp().wall};
    return world_.tracer->follows(spot) ? std::optional(spot) : std::nullopt;
  }
  // For a pipeline that keeps no state, and so can also make a key afresh for each record.
  bool is_worth_keeping(const Key& key) const;
  Moment next_due(const Key& key) const {
    return stopped_ ? Moment::never() : clocks_.next_due(key);
  }
  // Visits the key with this id in each follower, since its clocks may now go further.
  void refresh_followers(std::string_view id);

  const plan::Pipeline& plan_;
  std::size_t rank_;
  World& world_;
  Outlet outlet_;
  PipelineClocks clocks_;
  SenderTracking senders_;
  Sharer* sharer_ = nullptr;
  bool quarantined_ = false;
  bool paused_ = false;
  bool stopped_ = false;
  bool cut_off_ = false;  // It or something upstream is paused, so silence means nothing.
  std::vector<Stage> stages_;
  integrations::KeyObservers observers_;
  KeyMemory memory_;
  std::list<Inlet> inlets_;
  std::vector<const Inlet*> readers_;
  std::vector<Pipeline*> followers_;  // Those that have this one as a leader.
  std::vector<std::size_t> brokers_;

  std::list<Key> keys_;  // By number.
  KeyIndex index_;
  std::vector<std::string> forgotten_;  // Ids whose rows the next save erases.
  const Run* running_ = nullptr;
  std::string id_;
  std::uint64_t records_in_ = 0;
  std::uint64_t records_out_ = 0;
  std::uint64_t saved_hash_ = 0;
  Pause pause_;
};

}  // namespace weir::engine
