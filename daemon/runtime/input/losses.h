// The losses of state that no operator has dismissed yet. They are state themselves, so they
// outlast restarts and pass to a standby.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "base/result.h"
#include "base/time.h"

namespace weir::input {

struct Loss {
  // The numbers are part of the stored format.
  enum class Kind : std::uint8_t {
    kDatabaseDamaged,
    kDatabaseMissing,
    kSnapshotUnusable,
    kJournalMissing,
    kJournalDamaged,
    kUnjournalledCrash,
  };
  static constexpr Kind kLastKind = Kind::kUnjournalledCrash;

  Kind kind = Kind::kDatabaseDamaged;
  // Both are wall times.
  Time found = 0;                 // The first time.
  Time recovered_until = kNever;  // The last input that had survived then; kNever if none had.
  std::uint32_t times = 1;

  // For programs.
  std::string_view name() const;
  // What happened and when, in words.
  std::string text() const;
};

// One entry for each kind, so a daemon that crashes again and again does not fill it.
class Losses {
 public:
  void add(const Loss& loss);
  // Says how many there were, and fails if none.
  Result<std::size_t> dismiss();

  bool empty() const { return losses_.empty(); }
  const std::vector<Loss>& all() const { return losses_; }

  std::string save() const;
  bool restore(std::string_view bytes);

 private:
  std::vector<Loss> losses_;  // Oldest first.
};

// Writes a list.
void describe_losses(const std::vector<Loss>& losses, JsonWriter& json);

}  // namespace weir::input
