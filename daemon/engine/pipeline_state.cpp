// A pipeline's state as stored, and as shown.
#include <array>
#include <utility>

#include "base/text.h"
#include "engine/retained_notices.h"
#include "engine/run.h"

namespace weir::engine {
namespace {

constexpr std::string_view kOutagesPart = "o";

}  // namespace

void Pipeline::save(Save what, StateSink& rows) {
  std::string bytes;
  ByteWriter out(bytes);
  out.u64(records_in_);
  out.u64(records_out_);
  listening_.save(out);
  outlet_.save(out);
  const std::uint64_t hash = stable_hash(bytes);
  if (std::exchange(saved_hash_, hash) != hash || what == Save::kAll) {
    rows.put(RowName{RowKind::kPipeline, plan_.name}.text(), bytes);
    // An outage that has ended has changed the listening time too.
    bytes.clear();
    listening_.outages().save(out);
    rows.put(RowName{RowKind::kPipeline, plan_.name, kOutagesPart}.text(), bytes);
  }
  for (const std::string& id : std::exchange(forgotten_, {})) {
    if (what == Save::kChanged) {
      rows.erase(RowName{RowKind::kKey, plan_.name, id}.text());
    }
  }
  for (Key& key : keys_) {
    if (!std::exchange(key.unsaved, false) && what == Save::kChanged) {
      continue;
    }
    bytes.clear();
    out.u64(plan_.key_meaning.bits());
    out.u64(key.number);
    out.value(Value::list(key.values.values()));
    key.clock.save(out);
    out.moment(key.data);
    out.i64(key.heard);
    out.u32(key.bytes);
    out.u8(key.changes);
    PieceWriter pieces(bytes);
    save_senders(key, pieces);
    for (const auto& state : key.states) {
      state->save(pieces);
    }
    for (const Announcer& announcer : announcers_) {
      announcer.save(key, pieces);
    }
    world_.retained->save(key, pieces);
    rows.put(RowName{RowKind::kKey, plan_.name, key.id}.text(), bytes);
    key.stored = true;
  }
}

bool Pipeline::restore(const RowName& name, std::string_view bytes) {
  ByteReader in(bytes);
  if (name.kind == RowKind::kKey) {
    return Fingerprint(in.u64()) == plan_.key_meaning ? restore_key(name.part, in) : in.ok();
  }
  if (name.part == kOutagesPart) {
    Outages outages;
    outages.restore(in);
    listening_.outages() = in.ok() ? outages : Outages();
    return in.ok();
  }
  const std::array counts = {in.u64(), in.u64()};
  ListeningClock listening;
  listening.restore(in);
  outlet_.restore(in);
  if (in.ok()) {
    records_in_ = counts[0];
    records_out_ = counts[1];
    std::swap(listening.outages(), listening_.outages());
    listening_ = listening;
    saved_hash_ = stable_hash(bytes);
  }
  return in.ok();
}

bool Pipeline::restore_key(std::string_view id, ByteReader& in) {
  const Arena::Scope scope(world_.arena);
  const std::uint64_t number = in.u64();
  const Value values = in.value(world_.arena);
  KeyClock clock;
  clock.restore(in);
  const Moment data = in.moment();
  const Time heard = in.time();
  if (!in.ok() || !values.is(Type::kList) || values.as_list().size() != plan_.key.size() ||
      data == Moment::never() || heard == kNever || find(id) != nullptr) {
    return false;
  }
  Key& key = add_key(values.as_list(), id, number);
  key.clock = clock;
  key.data = data;
  key.heard = heard;
  reserve(key, in.u32());
  key.changes = in.u8();
  key.unsaved = false;
  key.stored = true;

  PieceReader pieces(in.rest());
  restore_senders(key, pieces);
  {
    Run run(*this, key);
    for (std::size_t index = 0; index < stages_.size() && pieces.ok(); ++index) {
      run.step(index).restore(pieces, run);
    }
  }
  for (Announcer& announcer : announcers_) {
    announcer.restore(key, pieces);
  }
  world_.retained->restore(key, pieces);
  if (!in.ok() || !pieces.ok()) {
    remove_key(key);
    return false;
  }
  return true;
}

void Pipeline::restored() {
  keys_.sort([](const Key& left, const Key& right) { return left.number < right.number; });
  rearm();
}

PipelineStats Pipeline::stats() const {
  constexpr std::size_t kExamples = 5;
  PipelineStats stats{.name = plan_.name,
                      .records_in = records_in_,
                      .records_out = records_out_,
                      .keys = keys_.size(),
                      .drops = outlet_.drops()};
  stats.quarantined = quarantined_;
  for (const Key& key : keys_) {
    stats.memory += key.bytes;
    if (key.bytes > stats.largest_key_memory) {
      stats.largest_key_memory = key.bytes;
      stats.largest_key = printable(key_label(key.values.values()));
    }
    const std::vector<const Straggler*> stragglers =
        key.senders ? key.senders->stragglers(world_.now.time()) : std::vector<const Straggler*>();
    if ((key.clock.guessing() || !stragglers.empty()) && ++stats.bad_clocks <= kExamples) {
      stats.bad_clock_examples.push_back(key_label(key.values.values()));
    }
    for (const Straggler* straggler : stragglers) {
      if (stats.stragglers.size() < kExamples) {
        stats.stragglers.push_back(straggler->text());
      }
    }
  }
  return stats;
}

void Pipeline::describe(Key& key, JsonWriter& json) {
  const Arena::Scope scope(world_.arena);
  Run run(*this, key);
  json.begin_object();
  describe_key(plan_.key, run.key, json.key("key"));
  json.key("clock").time(run.clocks.clock.time());
  json.key("data_clock")
      .value(run.clocks.data.finite() ? Value::time(run.clocks.data.time()) : Value());
  json.key("newest").time(key.clock.newest().time());
  json.key("silent_for").real(to_seconds(run.listening - key.heard));
  json.key("bad_clock").boolean(key.clock.guessing());
  if (key.senders && key.senders->size() > 1) {
    json.key("senders").integer(static_cast<std::int64_t>(key.senders->size()));
    json.key("delay").real(to_seconds(delay_of(key)));
  }
  json.key("memory").integer(key.bytes);
  const Moment clock = run.clocks.clock;
  json.key("steps").begin_list();
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    json.begin_object();
    json.key("step").text(plan_.steps[index].kind);
    json.key("state").begin_object();
    const bool has_windows = std::holds_alternative<plan::Aggregate>(plan_.steps[index].work);
    run.clocks.clock = has_windows ? present_of(key) : clock;
    run.step(index).describe(json, run);
    json.end_object();
    json.end_object();
  }
  json.end_list();
  json.end_object();
}

}  // namespace weir::engine
