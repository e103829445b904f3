// A pipeline and its keys as rows, and back.
#include <array>
#include <iterator>
#include <utility>

#include "engine/retained_notices.h"
#include "engine/run.h"
#include "plan/search.h"

namespace weir::engine {
namespace {

constexpr std::string_view kOutagesPart = "o";
constexpr std::string_view kPausePart = "p";

}  // namespace

void Pipeline::save(Save what, StateSink& rows) {
  save_without_keys(what, rows);
  std::string bytes;
  for (Key& key : keys_) {
    if (key.unsaved || what == Save::kAll) {
      save_key(key, bytes, rows);
    }
  }
}

void Pipeline::hand_over(StateSink& rows, bool keeps_judges) {
  save_without_keys(Save::kAll, rows);
  if (!keeps_judges) {
    index_ = KeyIndex();
  }
  std::string bytes;
  for (auto key = keys_.begin(); key != keys_.end();) {
    save_key(*key, bytes, rows);
    key->membership.reset();
    for (std::size_t step = 0; step < stages_.size(); ++step) {
      if (!plan::judges_the_present(plan_.steps[step])) {
        key->states[step].reset();
      }
    }
    key = keeps_judges ? std::next(key) : keys_.erase(key);
  }
}

void Pipeline::save_without_keys(Save what, StateSink& rows) {
  catch_up();
  std::string bytes;
  ByteWriter out(bytes);
  out.u64(records_in_);
  out.u64(records_out_);
  clocks_.listening.save(out);
  outlet_.save(out);
  const std::uint64_t hash = stable_hash(bytes);
  if (std::exchange(saved_hash_, hash) != hash || what == Save::kAll) {
    rows.put(RowName{RowKind::kPipeline, plan_.name}.text(), bytes);
    // An outage that has ended has changed the listening time too.
    bytes.clear();
    clocks_.listening.outages().save(out);
    rows.put(RowName{RowKind::kPipeline, plan_.name, kOutagesPart}.text(), bytes);
  }
  pause_.save(what, RowName{RowKind::kPipeline, plan_.name, kPausePart}.text(), rows);
  for (const std::string& id : std::exchange(forgotten_, {})) {
    if (what == Save::kChanged) {
      rows.erase(RowName{RowKind::kKey, plan_.name, id}.text());
    }
  }
}

void Pipeline::save_key(Key& key, std::string& bytes, StateSink& rows) {
  ByteWriter out(bytes);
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
  SenderTracking::save(key, pieces);
  for (const auto& state : key.states) {
    state->save(pieces);
  }
  for (const auto& observer : observers_) {
    observer->save(key.number, pieces);
  }
  world_.retained->save(key, pieces);
  rows.put(RowName{RowKind::kKey, plan_.name, key.id()}.text(), bytes);
  key.unsaved = false;
  key.stored = true;
}

bool Pipeline::restore(const RowName& name, std::string_view bytes) {
  ByteReader in(bytes);
  if (name.kind == RowKind::kKey) {
    return Fingerprint(in.u64()) == plan_.key_meaning ? restore_key(name.part, in) : in.ok();
  }
  if (name.part == kPausePart) {
    return pause_.restore(bytes);
  }
  if (name.part == kOutagesPart) {
    Outages outages;
    outages.restore(in);
    clocks_.listening.outages() = in.ok() ? outages : Outages();
    return in.ok();
  }
  const std::array counts = {in.u64(), in.u64()};
  ListeningClock listening;
  listening.restore(in);
  outlet_.restore(in);
  if (in.ok()) {
    records_in_ = counts[0];
    records_out_ = counts[1];
    std::swap(listening.outages(), clocks_.listening.outages());
    clocks_.listening = listening;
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
  memory_.reserve(key, in.u32());
  key.changes = in.u8();
  key.unsaved = false;
  key.stored = true;

  PieceReader pieces(in.rest());
  senders_.restore(key, pieces);
  {
    Run run(*this, key);
    for (std::size_t index = 0; index < stages_.size() && pieces.ok(); ++index) {
      run.step(index).restore(pieces, run);
    }
  }
  for (const auto& observer : observers_) {
    observer->restore(key.number, pieces);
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
  follow_stops();
  rearm();
}

}  // namespace weir::engine
