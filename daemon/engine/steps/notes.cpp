#include "steps/notes.h"

#include <algorithm>
#include <string>

namespace weir::steps {
namespace {

using NoteKind = Notes::Note::Kind;

void pick(const Notes::Note& note, Value value, KeptValues& picked) {
  const std::span<const Value> before = picked.values();
  const bool full = before.size() > note.depth;
  if (full && note.kind == NoteKind::kFirst) {
    return;
  }
  if (note.depth == 0) {
    picked.assign({&value, 1});
    return;
  }
  KeptValues longer;
  longer.assign(before.subspan(full ? 1 : 0), {&value, 1});
  picked = std::move(longer);
}

}  // namespace

Notes::Notes(std::span<const Note> plan) : plan_(plan), cells_(plan.size()) {
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (const AggregateFunction* column = plan_[i].column.get()) {
      cells_[i].partial.resize((column->properties().partial_bytes / sizeof(std::uint64_t)) + 1);
      column->create(cells_[i].partial.data());
    }
  }
}

Notes::~Notes() {
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (plan_[i].column && plan_[i].owns_memory) {
      plan_[i].column->destroy(cells_[i].partial.data());
    }
  }
}

void Notes::clear() {
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    cells_[i].lost = false;
    if (plan_[i].column) {
      plan_[i].column->clear(cells_[i].partial.data());
    } else {
      cells_[i].picked.assign({});
    }
  }
}

void Notes::assign(const Notes& other) {
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    Cell& cell = cells_[i];
    const Cell& from = other.cells_[i];
    cell.lost = from.lost;
    if (!plan_[i].column) {
      cell.picked.assign(from.picked.values());
    } else if (plan_[i].owns_memory) {
      plan_[i].column->clear(cell.partial.data());
      plan_[i].column->combine(cell.partial.data(), from.partial.data());
    } else {
      cell.partial = from.partial;
    }
  }
}

void Notes::take(plan::Automaton::Index symbol, std::span<const Value> view, Moment moment,
                 Arena& arena) {
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    const Note& note = plan_[i];
    if (note.symbol.value_or(symbol) != symbol) {
      continue;
    }
    const Value first = view[note.arguments.front()];
    if (!note.column) {
      pick(note, first, cells_[i].picked);
    } else if (!first.is_null() && (!note.filter || view[*note.filter] == Value::boolean(true))) {
      const Arena::Scope scope(arena);
      const std::span<Value> arguments = arena.allocate<Value>(note.arguments.size());
      std::ranges::transform(note.arguments, arguments.begin(), [&](Slot at) { return view[at]; });
      note.column->lift(cells_[i].partial.data(), arguments, moment);
    }
  }
}

Value Notes::value(std::size_t index, const Extent& extent, Arena& arena) const {
  const Note& note = plan_[index];
  const Cell& cell = cells_[index];
  if (cell.lost) {
    return {};
  }
  if (note.column) {
    return note.output->lower(cell.partial.data(), extent, arena);
  }
  const std::span<const Value> picked = cell.picked.values();
  if (picked.size() <= note.depth) {
    return {};
  }
  return note.kind == NoteKind::kFirst ? picked.back() : picked.front();
}

bool Notes::steers_like(const Notes& other) const {
  const auto saved = [](const Notes& notes, std::size_t index) {
    std::string bytes;
    ByteWriter out(bytes);
    notes.save(index, out);
    return bytes;
  };
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (plan_[i].steers &&
        (plan_[i].column
             ? saved(*this, i) != saved(other, i)
             : !std::ranges::equal(cells_[i].picked.values(), other.cells_[i].picked.values()))) {
      return false;
    }
  }
  return true;
}

void Notes::shift(Duration step) {
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (!plan_[i].is_clock) {
      continue;
    }
    std::vector<Value> times;
    for (const Value time : cells_[i].picked.values()) {
      times.push_back(time.is(Type::kTime)
                          ? Value::time(std::clamp(time.as_time() + step, kFirstTime, kLastTime))
                          : Value());
    }
    cells_[i].picked.assign(times);
  }
}

void Notes::save(std::size_t index, ByteWriter& out) const {
  const Cell& cell = cells_[index];
  out.flag(cell.lost);
  if (plan_[index].column) {
    plan_[index].column->save(cell.partial.data(), out);
  } else {
    out.value(Value::list(cell.picked.values()));
  }
}

void Notes::restore(std::size_t index, ByteReader& in, Arena& arena) {
  Cell& cell = cells_[index];
  cell.lost = in.flag();
  if (plan_[index].column) {
    plan_[index].column->restore(cell.partial.data(), in);
    return;
  }
  const Value picked = in.value(arena);
  if (picked.is(Type::kList) && picked.as_list().size() <= plan_[index].depth + 1) {
    cell.picked.assign(picked.as_list());
  } else {
    in.fail();
  }
}

void Notes::lose(std::size_t index) { cells_[index].lost = plan_[index].kind != NoteKind::kLast; }

std::size_t Notes::bytes() const {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    const Cell& cell = cells_[i];
    bytes += sizeof cell + cell.picked.bytes() + (cell.partial.size() * sizeof(std::uint64_t));
    bytes += plan_[i].owns_memory ? plan_[i].column->owned_bytes(cell.partial.data()) : 0;
  }
  return bytes;
}

}  // namespace weir::steps
