#include "expr/memory.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "base/check.h"
#include "expr/cell.h"

namespace weir::expr {
namespace {

Fingerprint piece_of(const CallSite& site, std::size_t repeat) {
  return site.meaning.with(static_cast<std::int64_t>(repeat));
}

std::string label_of(const CallSite& site) {
  return site.repeat == 0 ? site.text : site.text + " #" + std::to_string(site.repeat + 1);
}

}  // namespace

std::size_t MemoryPlan::add(CallSite site) {
  for (const auto& earlier : sites_) {
    site.repeat += earlier->meaning == site.meaning ? 1 : 0;
  }
  sites_.push_back(std::make_shared<const CallSite>(std::move(site)));
  return sites_.size() - 1;
}

bool MemoryPlan::grows() const {
  return std::ranges::any_of(sites_, [](const auto& site) {
    const std::string_view name = site->function->name;
    return (name == "prev" && site->arguments > 1) ||
           std::ranges::count(learning_functions(), name, &Remembering::name) > 0;
  });
}

std::vector<std::string> MemoryPlan::keep_answers(Layout& input) {
  std::vector<std::string> names;
  for (const auto& site : sites_) {
    names.push_back("$answer " + std::to_string(site->meaning.bits()));
    answers_.push_back(input.reserve(names.back()));
  }
  return names;
}

void MemoryPlan::list_pieces(std::vector<PieceName>& names) const {
  for (const auto& site : sites_) {
    names.push_back({piece_of(*site, site->repeat), label_of(*site)});
  }
}

struct Memory::Cells {
  struct Entry {
    const CallSite* site;
    std::unique_ptr<Cell> cell;
  };

  static std::span<const Entry> of(const Memory& memory) {
    return memory.cells_ ? memory.cells_->entries : std::span<const Entry>();
  }

  static std::span<Entry> of(Memory& memory) {
    return memory.cells_ ? memory.cells_->entries : std::span<Entry>();
  }

  std::vector<Entry> entries;
  std::span<const Slot> answers;
};

Memory::Memory(const MemoryPlan& plan) {
  if (plan.empty()) {
    return;
  }
  cells_ = std::make_unique<Cells>();
  cells_->answers = plan.answers_;
  cells_->entries.reserve(plan.sites_.size());
  for (const auto& site : plan.sites_) {
    cells_->entries.push_back({site.get(), site->function->make(site->arguments)});
  }
}

Memory::~Memory() = default;

Cell& Memory::cell(std::size_t index) {
  const std::span<const Cells::Entry> entries = Cells::of(*this);
  check(index < entries.size(), "an expression was given the memory of another plan");
  return *entries[index].cell;
}

std::optional<Slot> Memory::answer_slot(std::size_t index) const {
  return cells_->answers.empty() ? std::nullopt : std::optional(cells_->answers[index]);
}

Change Memory::next_change(Time time) const {
  Change first;
  for (const Cells::Entry& entry : Cells::of(*this)) {
    first.include({entry.cell->changes_after(time), entry.site->text});
  }
  return first;
}

void Memory::shift(Duration step) {
  for (const Cells::Entry& entry : Cells::of(*this)) {
    entry.cell->shift(step);
    if (entry.site->holds_clock) {
      entry.cell->shift_values(step);
    }
  }
}

Moment Memory::held_until() const {
  Moment until = Moment::dawn();
  for (const Cells::Entry& entry : Cells::of(*this)) {
    until = std::max(until, entry.cell->held_until());
  }
  return until;
}

void Memory::save(PieceWriter& pieces) const {
  for (const Cells::Entry& entry : Cells::of(*this)) {
    pieces.piece(piece_of(*entry.site, entry.site->repeat),
                 [&](ByteWriter& out) { entry.cell->save(out); });
  }
}

void Memory::restore(PieceReader& pieces) {
  if (!cells_) {
    return;
  }
  Arena arena;
  for (Cells::Entry& entry : cells_->entries) {
    const CallSite& site = *entry.site;
    entry.cell = site.function->make(site.arguments);
    const auto read = [&](ByteReader& in) { entry.cell->restore(in, arena); };
    // A repeat that an edit has added starts from the first call, so that the two agree.
    if (!pieces.piece(piece_of(site, site.repeat), read)) {
      pieces.piece(piece_of(site, 0), read);
    }
  }
}

std::size_t Memory::bytes() const {
  std::size_t total = 0;
  for (const Cells::Entry& entry : Cells::of(*this)) {
    total += sizeof entry + entry.cell->bytes();
  }
  return total;
}

void Memory::describe(JsonWriter& json) const {
  for (const Cells::Entry& entry : Cells::of(*this)) {
    json.key(label_of(*entry.site)).value(entry.cell->content());
  }
}

}  // namespace weir::expr
