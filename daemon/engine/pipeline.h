// One pipeline at run time: its steps, its keys, and when each key is next due.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "engine/announcer.h"
#include "engine/engine.h"
#include "engine/footprint.h"
#include "engine/outlet.h"
#include "engine/rows.h"
#include "steps/slot_map.h"

namespace weir::engine {

class AlertBoard;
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
  // For the other side of a join: the step that its records go straight to.
  const plan::Join* join = nullptr;
  std::size_t step = 0;
};

class Pipeline {
 public:
  // `rank` is its place in the order in which pipelines run.
  Pipeline(const plan::Pipeline& plan, std::size_t rank, World& world, AlertBoard& board);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() = default;

  // One of these for each input, in order. An upstream pipeline must have all of its own.
  const Inlet& read_source(Source& source);
  void read_pipeline(Pipeline& upstream);

  // `key` is the record's, if the caller knows it. Returns the key, or null if none is kept.
  // `origin` is the key that it left upstream.
  Key* take(const Inlet& inlet, const Record& from, Key* key, const Key* origin = nullptr);
  // The key's entry in the timer queue has come up.
  void fire(Key& key);
  // Works out afresh when each key is due.
  void rearm();
  // Timers only get later by this, so each is moved when it comes up.
  void pause_listening_until(Time steady) { listening_.pause(world_.now.time(), steady); }
  void set_listening(const std::vector<bool>& connected);
  // See Engine::quarantine. `set_listening` must follow.
  void set_quarantined(bool quarantined);
  bool quarantined() const { return quarantined_; }
  // Around a step of the wall clock: first the steps of every pipeline, then the clocks.
  void shift_steps(Duration step);
  void shift_clocks(Duration step);
  void finish();

  Key* find(std::string_view id) const;
  // Whatever the limits.
  Key& find_or_add(std::span<const Value> values);
  void forget(Key& key);

  const plan::Pipeline& plan() const { return plan_; }
  Outlet& outlet() { return outlet_; }
  std::list<Announcer>& announcers() { return announcers_; }
  std::list<Key>& keys() { return keys_; }
  // Whether a notice of that step can reach the outputs without changing any state on the way.
  bool echoes(std::size_t step) const;
  void list_pieces(std::vector<PieceName>& names) const;
  PipelineStats stats() const;
  void describe(Key& key, JsonWriter& json);
  // Calls `take` with what would leave the pipeline if the key's open windows closed now.
  void preview(Key& key, const std::function<void(const Record&)>& take);

  void save(Save what, StateSink& rows);
  // A row that was saved under another meaning of the key is passed over.
  bool restore(const RowName& name, std::string_view bytes);
  void restored();

 private:
  friend class Run;
  friend class Finisher;

  struct Stage {
    std::unique_ptr<steps::Step> step;
    steps::Traits traits;
    Footprint footprint;

    bool withholds(const Record& record) const {
      return record.header.has(kProvisional & ~traits.reads);
    }
    bool holds_back(const Record& record, steps::Clocks clocks) const {
      return traits.ordered && steps::position_of(record.header.moment) > clocks.clock;
    }
  };

  enum class Fit : std::uint8_t { kWhole, kWithoutValues, kNone };

  void build_steps(AlertBoard& board);
  Inlet& add_inlet(std::string_view name, const Layout& layout, bool device_time);
  Key* admit(const Inlet& inlet, const Record& record);
  void nest(const Inlet& inlet, Record& record) const;
  Key& add_key(std::span<const Value> values, std::string_view id, std::uint64_t number);
  // As `forget`, for a key that nobody has a pointer to.
  void discard(Key& key);
  void remove_key(Key& key);
  bool restore_key(std::string_view id, ByteReader& in);
  void send(const Record& record, Key& key, Echo echo);
  // Shows the tracer, which must exist, where the engine is. Nothing unless it follows that key.
  std::optional<Spot> trace(std::span<const Value> key, std::size_t step) const;
  void trace_arrival(const Inlet& inlet, const Record& record, std::span<const Value> key) const;
  void trace_emission(const Record& record, std::span<const Value> key, std::size_t step) const;

  void find_least_reservation();
  MemoryBudget::Use memory_use() const;
  // Drops the record, if there is no room for a key with the id `id_`.
  bool has_room_for_key(const Record& record, const Layout& layout);
  // For a pipeline that keeps no state, and so can also make a key afresh for each record.
  bool is_worth_keeping(const Key& key) const;
  std::size_t bytes_held(const Key& key) const;
  // Brings what the key has reserved in line with what it holds.
  void measure(Key& key);
  void reserve(Key& key, std::size_t bytes);
  // Cuts a record that must wait down to what the step needs, and says what of it there is room
  // for.
  Fit make_fit(Record& record, std::size_t step, const Key& key,
               const steps::Context& context) const;

  void choose_sender_tracking();
  void hear_sender(const Inlet& inlet, Record& record, Key& key, const Key* origin);
  // For a source's record whose time was not believed, or whose key has seen the wall clock
  // stepped. Its own time counts if the clock from before would have believed it, and else a guess.
  void settle_time(const Inlet& inlet, const Record& from, RecordHeader& header, Key& key) const;
  static void save_senders(const Key& key, PieceWriter& pieces);
  void restore_senders(Key& key, PieceReader& pieces) const;

  Duration skew_margin() const;
  // Whether the key's senders differ by more than `delay` allows for.
  bool waits_for_senders(const Key& key) const;
  // How far the key's data clock stays behind its newest record.
  Duration delay_of(const Key& key) const;
  // Where the key's clock would be if it did not wait for `idle`. Open windows are shown up to it.
  Moment present_of(const Key& key) const;
  steps::Clocks clocks_of(const Key& key, Moment now) const;
  // The steady moment at which the key's clock reaches `target`.
  Moment clock_reaches(const Key& key, Moment target) const;
  Moment next_due(const Key& key) const;
  // When `ttl` ends the key: dawn if it has, never while the key holds something.
  Moment expiry(const Key& key) const;
  // Their clocks may have been let go further.
  void refresh_followers(std::string_view id);

  const plan::Pipeline& plan_;
  std::size_t rank_;
  World& world_;
  Outlet outlet_;
  ClockRules rules_;
  bool on_gateway_clock_;  // No input can be ahead of or behind the gateway's time.
  bool keeps_state_ = false;
  std::size_t least_reservation_ = 0;  // For a key, so that its first records find room.
  bool tracks_senders_ = false;
  // Its keys can have several senders, but only a pipeline that reads it has a use for their times.
  bool hands_on_senders_ = false;
  bool quarantined_ = false;
  std::vector<Stage> stages_;
  std::list<Announcer> announcers_;
  std::list<Inlet> inlets_;
  std::vector<const Inlet*> readers_;
  // Pipelines with the same key: those that feed this one hold its clocks back, and so on down.
  std::vector<const Pipeline*> leaders_;
  std::vector<Pipeline*> followers_;
  std::vector<std::size_t> brokers_;
  ListeningClock listening_;

  std::list<Key> keys_;  // By number.
  absl::flat_hash_map<std::string_view, std::list<Key>::iterator> index_;
  std::vector<std::string> forgotten_;  // Ids whose rows the next save erases.
  const Run* running_ = nullptr;
  std::string id_;
  std::uint64_t records_in_ = 0;
  std::uint64_t records_out_ = 0;
  std::uint64_t saved_hash_ = 0;
};

}  // namespace weir::engine
