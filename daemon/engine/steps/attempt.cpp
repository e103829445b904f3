#include "steps/attempt.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/time_text.h"
#include "window/key_view.h"

namespace weir::steps {
namespace {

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

void Attempt::save(const plan::PatternProgram& program, ByteWriter& out) const {
  std::string bytes;
  out.u32(at.state);
  out.u64(at.first);
  out.u64(at.resume);
  for (const Time time : {at.start, at.end, at.wait.ends, at.wait.deaf, at.wait.overtime}) {
    out.i64(time);
  }
  for (std::size_t i = 0; i < program.notes.size(); ++i) {
    bytes.clear();
    ByteWriter note(bytes);
    notes.save(i, note);
    out.text(bytes);
  }
}

void Attempt::restore(const plan::PatternProgram& program, std::span<const Fingerprint> meanings,
                      ByteReader& in, Arena& arena) {
  using window::read_finite_time;
  const Arena::Scope scope(arena);
  at = {in.u32(),
        in.u64(),
        in.u64(),
        read_finite_time(in),
        read_finite_time(in),
        {read_finite_time(in), read_finite_time(in), in.time()}};
  std::vector<std::string_view> saved(meanings.size());
  std::ranges::generate(saved, [&] { return in.text(); });
  for (std::size_t i = 0; i < program.notes.size(); ++i) {
    const auto found = std::ranges::find(meanings, program.notes[i].meaning);
    if (found == meanings.end()) {
      notes.lose(i);
      continue;
    }
    ByteReader note(saved[found - meanings.begin()]);
    notes.restore(i, note, arena);
    if (!note.ok()) {
      in.fail();
    }
  }
  if (at.state >= program.automaton.states.size()) {
    in.fail();
  }
}

void Attempt::describe(const plan::PatternProgram& program, Duration stepped, JsonWriter& json,
                       Context& context) const {
  const std::optional<Duration> within = program.rules.within;
  const plan::Automaton::State& state = program.automaton.states[at.state];
  const Wait& wait = at.wait;
  const Time wait_ends = wait.overtime == kNever
                             ? wait.ends + context.now.steady - context.listening - wait.deaf
                             : context.clocks.clock.time() + wait.overtime - context.listening;
  json.begin_object();
  json.key("began").time(at.start);
  json.key("waits_for").text(awaited_text(program.automaton, state));
  json.key("wait_ends")
      .value(state.kind == plan::Automaton::State::Kind::kWait ? Value::time(wait_ends) : Value());
  json.key("expires").value(within ? Value::time(at.start + *within) : Value());
  json.key("values").begin_object();
  for (std::size_t i = 0; i < program.notes.size(); ++i) {
    const Arena::Scope scope(context.arena());
    json.key(program.notes[i].text).value(notes.value(i, extent(stepped), context.arena()));
  }
  json.end_object();
  json.end_object();
}

}  // namespace weir::steps
