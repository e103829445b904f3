// Attempts as stored, and as shown.
#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/time_text.h"
#include "steps/attempts.h"
#include "window/key_view.h"

namespace weir::steps {
namespace {

using window::read_finite_time;

constexpr std::size_t kAttemptsShown = 100;

std::string awaited_text(const plan::Automaton& automaton, const plan::Automaton::State& state) {
  std::string text;
  for (const plan::Automaton::Index index : state.positions) {
    const plan::Automaton::Position& position = automaton.positions[index];
    const std::string& symbol = automaton.symbols[position.symbol];
    text += text.empty() ? "" : " | ";
    text += position.wait > 0 ? fmt::format("no({}, {})", symbol, format_duration(position.wait))
                              : symbol;
  }
  return text.empty() ? "a preferred attempt to end" : text;
}

}  // namespace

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
  std::string bytes;
  for (const Attempt& attempt : list_) {
    const Attempt::Progress& at = attempt.at;
    out.u32(at.state);
    out.u64(at.first);
    out.u64(at.resume);
    for (const Time time : {at.start, at.end, at.wait.ends, at.wait.deaf, at.wait.overtime}) {
      out.i64(time);
    }
    for (std::size_t i = 0; i < program_.notes.size(); ++i) {
      bytes.clear();
      ByteWriter note(bytes);
      attempt.notes.save(i, note);
      out.text(bytes);
    }
  }
}

void Attempts::restore(ByteReader& in, Arena& arena) {
  records_ = in.u64();
  now_ = in.moment();
  stepped_ = read_finite_time(in);
  guessed_ = in.flag();
  std::vector<Fingerprint> meanings(in.count(sizeof(std::uint64_t)));
  std::ranges::generate(meanings, [&] { return Fingerprint(in.u64()); });
  std::vector<std::string_view> saved(meanings.size());
  for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
    const Arena::Scope scope(arena);
    Attempt& attempt = list_.emplace_back(program_);
    attempt.at = {in.u32(),
                  in.u64(),
                  in.u64(),
                  read_finite_time(in),
                  read_finite_time(in),
                  {read_finite_time(in), read_finite_time(in), in.time()}};
    std::ranges::generate(saved, [&] { return in.text(); });
    for (std::size_t i = 0; i < program_.notes.size(); ++i) {
      const auto found = std::ranges::find(meanings, program_.notes[i].meaning);
      if (found == meanings.end()) {
        attempt.notes.lose(i);
        continue;
      }
      ByteReader note(saved[found - meanings.begin()]);
      attempt.notes.restore(i, note, arena);
      if (!note.ok()) {
        in.fail();
      }
    }
    if (attempt.at.state >= program_.automaton.states.size() || !now_.finite()) {
      in.fail();
    }
  }
  if (!in.ok() || now_ == Moment::never()) {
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
  const std::optional<Duration> within = program_.rules.within;
  json.key("attempts_open").integer(std::ssize(list_));
  json.key("attempts").begin_list();
  std::size_t shown = 0;
  for (const Attempt& attempt : list_) {
    if (++shown > kAttemptsShown) {
      break;
    }
    const Attempt::Wait& wait = attempt.at.wait;
    const Time wait_ends = wait.overtime == kNever
                               ? wait.ends + context.now.steady - context.listening - wait.deaf
                               : context.clocks.clock.time() + wait.overtime - context.listening;
    json.begin_object();
    json.key("began").time(attempt.at.start);
    json.key("waits_for").text(awaited_text(program_.automaton, state_of(attempt)));
    json.key("wait_ends").value(is(Kind::kWait, attempt) ? Value::time(wait_ends) : Value());
    json.key("expires").value(within ? Value::time(attempt.at.start + *within) : Value());
    json.key("values").begin_object();
    for (std::size_t i = 0; i < program_.notes.size(); ++i) {
      const Arena::Scope scope(context.arena());
      json.key(program_.notes[i].text)
          .value(attempt.notes.value(i, extent_of(attempt), context.arena()));
    }
    json.end_object();
    json.end_object();
  }
  json.end_list();
}

}  // namespace weir::steps
