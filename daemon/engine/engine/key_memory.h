// What the keys of one pipeline may take of `limits.memory`. The policy is in memory_budget.h.
#pragma once

#include "engine/key.h"
#include "engine/stage.h"
#include "integrations/key_observer.h"

namespace weir::engine {

// How much of a record there is room for.
enum class Fit : std::uint8_t { kWhole, kWithoutValues, kNone };

class KeyMemory {
 public:
  KeyMemory(const plan::Pipeline& plan, World& world, std::span<const Stage> stages,
            const integrations::KeyObservers& observers);

  bool keeps_state() const { return keeps_state_; }
  // Whether a pipeline that has so many keys may add one with this id.
  bool admits_key(std::size_t keys, std::string_view id) const;
  // Brings what the key has reserved in line with what it holds.
  void measure(Key& key);
  void reserve(Key& key, std::size_t bytes);
  // Cuts a record that must wait down to what the step needs, and says what of it there is room
  // for.
  Fit make_fit(Record& record, std::size_t step, const Key& key,
               const steps::Context& context) const;

 private:
  std::size_t bytes_held(const Key& key) const;

  const plan::Pipeline& plan_;
  World& world_;
  std::span<const Stage> stages_;
  const integrations::KeyObservers& observers_;
  bool keeps_state_;
  std::size_t least_reservation_;  // For a key, so that its first records find room.
};

}  // namespace weir::engine
