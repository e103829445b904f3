#include "simulation/disk_faults.h"

#include <array>
#include <functional>
#include <utility>

namespace weir::test {

DiskFaults::DiskFaults(Disk& disk, Dice& dice, std::string unsynced)
    : disk_(disk), dice_(dice), unsynced_(std::move(unsynced)) {
  disk.intercept = std::bind_front(&DiskFaults::intercept, this);
}

std::string_view DiskFaults::name_of(Spell spell) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"the disk works", "the disk is full", "the disk is read-only", "the disk often fails",
       "the disk sometimes fails"});
  return kNames.at(static_cast<std::size_t>(spell));
}

void DiskFaults::begin(Spell spell) {
  spell_ = spell;
  disk_.health = Disk::Health::kWell;
  if (spell == Spell::kFull) {
    disk_.health = Disk::Health::kFull;
  } else if (spell == Spell::kReadOnly) {
    disk_.health = Disk::Health::kReadOnly;
  }
}

Disk::Verdict DiskFaults::intercept(Disk::Operation operation, const std::string& path) {
  if (dies_after_ && (*dies_after_)-- == 0) {
    dies_after_.reset();
    ++deaths_;
    return Disk::Verdict::kDie;
  }
  if ((spell_ == Spell::kManyErrors && dice_.one_in(8)) ||
      (spell_ == Spell::kFewErrors && dice_.one_in(40))) {
    ++errors_;
    return Disk::Verdict::kFail;
  }
  const bool pretends = operation == Disk::Operation::kSync && !unsynced_.empty() &&
                        path.find(unsynced_) != std::string::npos;
  return pretends ? Disk::Verdict::kPretend : Disk::Verdict::kProceed;
}

}  // namespace weir::test
