// Makes a disk fail for a spell, or the process die at one of its operations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "disk/disk.h"
#include "simulation/dice.h"

namespace weir::test {

class DiskFaults {
 public:
  enum class Spell : std::uint8_t { kNone, kFull, kReadOnly, kManyErrors, kFewErrors };

  // The disk only pretends to sync the paths that hold `unsynced`, if that is not empty.
  DiskFaults(Disk& disk, Dice& dice, std::string unsynced);

  static std::string_view name_of(Spell spell);
  void begin(Spell spell);
  Spell spell() const { return spell_; }

  void die_after(std::optional<std::size_t> operations) { dies_after_ = operations; }
  // How many operations have been failed at random, and how many have ended the process.
  std::size_t errors() const { return errors_; }
  std::size_t deaths() const { return deaths_; }

 private:
  Disk::Verdict intercept(Disk::Operation operation, const std::string& path);

  Disk& disk_;
  Dice& dice_;
  const std::string unsynced_;
  Spell spell_ = Spell::kNone;
  std::optional<std::size_t> dies_after_;
  std::size_t errors_ = 0;
  std::size_t deaths_ = 0;
};

}  // namespace weir::test
