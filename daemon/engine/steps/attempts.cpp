#include "steps/attempts.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <utility>

#include "window/key_view.h"

namespace weir::steps {
namespace {

constexpr std::size_t kSpareAttempts = 64;
// How far back to look for an attempt of an earlier start that makes a new one needless.
constexpr int kRivalsCompared = 16;

// Whether a start can complete no sooner than an earlier one in the same state, which then ends it.
bool starts_compete(const plan::PatternRules& rules) {
  return rules.skip == plan::Skip::kPastLast && !rules.within;
}

std::optional<plan::Automaton::Index> find_second_state(const plan::PatternProgram& program) {
  const plan::Automaton& automaton = program.automaton;
  const auto& first = automaton.states[automaton.start].positions;
  const auto& next = automaton.positions[first.front()].next;
  const bool is_sole = first.size() == 1 && next.size() == 1 &&
                       automaton.states[next.front()].kind == plan::Automaton::State::Kind::kTake;
  return is_sole && starts_compete(program.rules) &&
                 std::ranges::none_of(program.notes, &Notes::Note::steers)
             ? std::optional(next.front())
             : std::nullopt;
}

}  // namespace

Matcher::Matcher(const plan::PatternProgram& compiled)
    : program(compiled), second_state(find_second_state(compiled)), trial(compiled.notes) {
  for (const plan::Automaton::State& state : program.automaton.states) {
    std::uint64_t& symbols = awaited.emplace_back();
    for (const plan::Automaton::Index position : state.positions) {
      symbols |= bit_of(program.automaton.positions[position].symbol);
    }
  }
}

void Attempts::take(const Candidate& record, Context& context) {
  const RecordHeader& header = record.view.header;
  const bool strict = program_.rules.strict;
  ++records_;
  now_ = std::max(now_, header.moment);
  guessed_ = header.has(kBadTime);
  if (strict || (record.symbols & awaited_) != 0) {
    revise([&](Place attempt) {
      if (offer(attempt, record, context)) {
        return;
      }
      if (strict && is(Kind::kTake, *attempt)) {
        remove(attempt);
      } else {
        keep(*attempt);
      }
    });
  }
  const Index start = program_.automaton.start;
  if ((record.symbols & matcher_.awaited[start]) != 0 && records_ >= beaten_below_ &&
      !is_needless_start()) {
    const auto fresh = add(list_.end());
    fresh->at = {.state = start, .first = records_, .start = header.time(), .end = header.time()};
    fresh->notes.clear();
    if (!offer(fresh, record, context)) {
      remove(fresh);
    }
  }
  report(context);
  while (list_.size() > program_.rules.max_attempts) {
    context.drop(Drop::kTooManyAttempts, record.record);
    give_up_first();
    report(context);
  }
}

// Most starts would be made only to prove redundant. This tells the usual case beforehand.
bool Attempts::is_needless_start() const {
  return matcher_.second_state && !list_.empty() && list_.back().at.state == *matcher_.second_state;
}

// Says whether the record has moved or ended the attempt.
bool Attempts::offer(Place attempt, const Candidate& record, Context& context) {
  const std::vector<plan::Automaton::Position>& positions = program_.automaton.positions;
  absl::InlinedVector<Index, 4> fitting;
  for (const Index position : state_of(*attempt).positions) {
    const Index symbol = positions[position].symbol;
    if (record.may_fit[symbol] &&
        (!program_.symbols[symbol].reads_notes || fits(*attempt, symbol, record, context))) {
      fitting.push_back(position);
    }
  }
  if (!fitting.empty() && is(Kind::kWait, *attempt)) {
    remove(attempt);
    return true;
  }
  const Moment moment = record.view.header.moment;
  for (const Index& position : fitting) {
    const auto taker = &position == &fitting.back() ? attempt : fork(attempt);
    const Index symbol = positions[position].symbol;
    taker->notes.take(symbol, record.view.slots, moment - stepped_, context.arena());
    const plan::Skip skip = program_.rules.skip;
    if (symbol == program_.skip_to && (skip == plan::Skip::kToLastOf ||
                                       (skip == plan::Skip::kToFirstOf && taker->at.resume == 0))) {
      taker->at.resume = records_;
    }
    go_past(taker, position, moment.time(), context);
  }
  return !fitting.empty();
}

bool Attempts::fits(const Attempt& attempt, Index symbol, const Candidate& record,
                    Context& context) {
  Arena& arena = context.arena();
  const Arena::Scope scope(arena);
  const Notes* notes = &attempt.notes;
  if (program_.symbols[symbol].tests_as_taken) {
    matcher_.trial.assign(attempt.notes);
    matcher_.trial.take(symbol, record.view.slots, record.view.header.moment - stepped_, arena);
    notes = &matcher_.trial;
  }
  for (std::size_t i = 0; i < program_.notes.size(); ++i) {
    if (program_.notes[i].steers) {
      record.view.slots[program_.notes[i].slot] = notes->value(i, attempt.extent(stepped_), arena);
    }
  }
  return program_.symbols[symbol].condition.test({record.view, arena}) == expr::Truth::kTrue;
}

void Attempts::go_past(Place attempt, Index position, Time time, const Context& context) {
  const std::vector<Index>& states = program_.automaton.positions[position].next;
  for (const Index& state : states) {
    const auto moved = &state == &states.back() ? attempt : fork(attempt);
    Attempt::Progress& at = moved->at;
    at.state = state;
    at.end = time;
    at.wait = {};
    if (is(Kind::kWait, *moved)) {
      at.wait = {.ends = time + wait_of(*moved).wait,
                 .deaf = context.now.steady - context.listening};
    } else if (is(Kind::kComplete, *moved)) {
      const std::uint64_t wanted = at.resume != 0 ? at.resume : records_ + 1;
      at.resume = std::max(at.first + 1, program_.rules.skip == plan::Skip::kToNext ? 0 : wanted);
    }
    if (at.first < beaten_below_ || is_redundant(moved) ||
        (finished_ && !state_of(*moved).waiting_left)) {
      remove(moved);
    } else {
      keep(*moved);
    }
  }
}

// Whether a preferred attempt is sure to complete whenever this one would, and so to end it.
bool Attempts::is_redundant(Place attempt) const {
  if (is(Kind::kComplete, *attempt)) {
    return false;
  }
  const Attempt::Progress& at = attempt->at;
  int rivals = starts_compete(program_.rules) ? kRivalsCompared : 0;
  for (auto other = attempt; other != list_.begin();) {
    --other;
    if (other->at.first != at.first && rivals-- <= 0) {
      break;
    }
    if (other->at.state == at.state && other->at.wait == at.wait) {
      if (other->notes.steers_like(attempt->notes)) {
        return true;
      }
      rivals = 0;
    }
  }
  return false;
}

void Attempts::keep(const Attempt& attempt) {
  awaited_ |= matcher_.awaited[attempt.at.state];
  if (is(Kind::kWait, attempt)) {
    waiting_ = true;
    waits_.include(due_of(attempt.at.wait));
  } else if (is(Kind::kComplete, attempt)) {
    has_complete_ = true;
    // Whatever replaces this match ends later still; but it may skip to an earlier record.
    const bool is_final = program_.rules.skip == plan::Skip::kPastLast;
    beaten_below_ = is_final ? attempt.at.resume : attempt.at.first + 1;
  }
}

void Attempts::recount() {
  revise([&](Place attempt) { keep(*attempt); });
}

void Attempts::give_up_first() {
  const bool was_waiting = is(Kind::kWait, list_.front());
  remove(list_.begin());
  if (was_waiting) {
    recount();
  }
}

void Attempts::report(Context& context) {
  if (!has_complete_) {
    return;
  }
  const plan::PatternRules& rules = program_.rules;
  const bool overlaps = rules.skip == plan::Skip::kToNext;
  for (auto match = list_.begin(); match != list_.end();) {
    const auto is_rival = [&](Place later) {
      return later != list_.begin() && (!overlaps || std::prev(later)->at.first == match->at.first);
    };
    if (!is(Kind::kComplete, *match) || (rules.strict && is_rival(match))) {
      ++match;
      continue;
    }
    emit(*match, context);
    while (is_rival(match)) {
      remove(std::prev(match));
    }
    const std::uint64_t resume = match->at.resume;
    do {
      match = remove(match);
    } while (match != list_.end() && match->at.first < resume);
  }
  recount();
}

void Attempts::emit(const Attempt& match, Context& context) const {
  Arena& arena = context.arena();
  const Arena::Scope scope(arena);
  Record out = context.make_record(now_, guessed_ ? kBadTime : 0, program_.output->size());
  const Record view{.header = out.header, .slots = arena.allocate<Value>(program_.view->size())};
  for (const std::span<Value> slots : {view.slots, out.slots}) {
    std::ranges::copy(context.key, slots.begin());
    slots[context.key.size()] = Value::time(match.at.start);
    slots[context.key.size() + 1] = Value::time(match.at.end);
  }
  for (std::size_t i = 0; i < program_.notes.size(); ++i) {
    view.slots[program_.notes[i].slot] = match.notes.value(i, match.extent(stepped_), arena);
  }
  for (const plan::Assignment& field : program_.fields) {
    out.slots[field.slot] = field.value.evaluate({view, arena});
  }
  context.emit(out);
}

// Its content is whatever its last user left.
Attempts::Place Attempts::add(Place before) {
  if (matcher_.spare.empty()) {
    return list_.emplace(before, program_);
  }
  list_.splice(before, matcher_.spare, matcher_.spare.begin());
  return std::prev(before);
}

// The copy is preferred to the original.
Attempts::Place Attempts::fork(Place original) {
  const auto copy = add(original);
  copy->at = original->at;
  copy->notes.assign(original->notes);
  return copy;
}

Attempts::Place Attempts::remove(Place attempt) {
  if (matcher_.spare.size() >= kSpareAttempts) {
    return list_.erase(attempt);
  }
  const auto next = std::next(attempt);
  matcher_.spare.splice(matcher_.spare.begin(), list_, attempt);
  return next;
}

Due Attempts::due_of(const Attempt::Wait& wait) const {
  if (wait.overtime == kNever) {
    return {.clock = Moment::at(wait.ends)};
  }
  // A backlog that brings the device's own time past the end shows what the outage hid.
  return {.data = program_.device_time ? Moment::at(wait.ends) : Moment::never(),
          .listening = wait.overtime};
}

Time Attempts::expiry() const {
  const std::optional<Duration> within = program_.rules.within;
  return within && !list_.empty() ? list_.front().at.start + *within : kNever;
}

Due Attempts::due() const {
  Due due = waits_;
  if (const Time time = expiry(); time != kNever) {
    due.clock = std::min(due.clock, Moment::at(time));
  }
  if (unreported_) {
    due.clock = std::min(due.clock, now_);
  }
  return due;
}

// When the attempt's wait ended; kNever if it has none, or if that goes on.
Time Attempts::wait_end(Attempt& attempt, const Context& context) const {
  Attempt::Wait& wait = attempt.at.wait;
  if (!is(Kind::kWait, attempt) || !context.reached(due_of(wait))) {
    return kNever;
  }
  const Duration missed = context.now.steady - context.listening - wait.deaf;
  if (missed <= 0 || (program_.device_time && Moment::at(wait.ends) <= context.clocks.data)) {
    return wait.ends;
  }
  if (wait.overtime == kNever) {
    wait.overtime = context.listening + missed;
    return kNever;
  }
  return std::max(wait.ends, context.clocks.clock.time());
}

void Attempts::advance(Context& context) {
  if (std::exchange(unreported_, false)) {
    report(context);
  }
  while (context.reached(due())) {
    Time ended = kNever;
    if (context.reached(waits_)) {
      revise([&](Place attempt) {
        ended = std::min(ended, wait_end(*attempt, context));
        keep(*attempt);
      });
    }
    if (const Time time = expiry();
        time != kNever && time <= ended && Moment::at(time) <= context.clocks.clock) {
      now_ = std::max(now_, Moment::at(time));
      // A match that waited only for this attempt is in time, and `report` takes it off the front.
      give_up_first();
    } else if (ended != kNever) {
      now_ = std::max(now_, Moment::at(ended));
      revise([&](Place attempt) {
        if (wait_end(*attempt, context) == ended) {
          go_past(attempt, state_of(*attempt).positions.front(), ended, context);
        } else {
          keep(*attempt);
        }
      });
    }
    report(context);
  }
}

void Attempts::shift(Duration step) {
  now_ = now_.shifted(step);
  stepped_ += step;
  for (Attempt& attempt : list_) {
    attempt.at.start += step;
    attempt.at.end += step;
    attempt.at.wait.ends += is(Kind::kWait, attempt) ? step : 0;
    attempt.notes.shift(step);
  }
  recount();
}

// No record will come, so only what is complete, or can be by waiting, is left.
Moment Attempts::finish() {
  Moment last = Moment::dawn();
  revise([&](Place attempt) {
    const std::optional<Duration> rest = program_.automaton.states[attempt->at.state].waiting_left;
    if (!rest) {
      remove(attempt);
      return;
    }
    last = std::max({last, now_, Moment::at(attempt->at.end + *rest)});
    keep(*attempt);
  });
  finished_ = true;
  unreported_ = has_complete_;
  return last;
}

void Attempts::save(ByteWriter& out) const {
  out.u64(records_);
  out.moment(now_);
  out.i64(stepped_);
  out.flag(guessed_);
  out.count(program_.notes.size());
  for (const Notes::Note& note : program_.notes) {
    out.u64(note.meaning.bits());
  }
  out.count(list_.size());
  for (const Attempt& attempt : list_) {
    attempt.save(program_, out);
  }
}

void Attempts::restore(ByteReader& in, Arena& arena) {
  records_ = in.u64();
  now_ = in.moment();
  stepped_ = window::read_finite_time(in);
  guessed_ = in.flag();
  std::vector<Fingerprint> meanings(in.count(sizeof(std::uint64_t)));
  std::ranges::generate(meanings, [&] { return Fingerprint(in.u64()); });
  for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
    list_.emplace_back(program_).restore(program_, meanings, in, arena);
  }
  if (!in.ok() || now_ == Moment::never() || (!list_.empty() && !now_.finite())) {
    in.fail();
    list_.clear();
  }
  recount();
}

std::size_t Attempts::bytes() const {
  constexpr std::size_t kLinks = 2 * sizeof(void*);
  std::size_t bytes = 0;
  for (const Attempt& attempt : list_) {
    bytes += kLinks + sizeof attempt + attempt.notes.bytes();
  }
  return bytes;
}

void Attempts::describe(JsonWriter& json, Context& context) const {
  constexpr std::size_t kAttemptsShown = 100;
  json.key("attempts_open").integer(std::ssize(list_));
  json.key("attempts").begin_list();
  std::size_t shown = 0;
  for (const Attempt& attempt : list_) {
    if (++shown > kAttemptsShown) {
      break;
    }
    attempt.describe(program_, stepped_, json, context);
  }
  json.end_list();
}

}  // namespace weir::steps
