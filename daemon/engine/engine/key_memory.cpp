#include "engine/key_memory.h"

#include <algorithm>

#include "engine/retained_notices.h"
#include "plan/search.h"
#include "steps/excerpt.h"

namespace weir::engine {
namespace {

// With the list's links, the index, the timer queue, the wrappers of its steps' states, and the
// allocator's own words for all of these.
constexpr std::size_t kBytesOfBareKey = sizeof(Key) + 176;

}  // namespace

KeyMemory::KeyMemory(const plan::Pipeline& plan, World& world, std::span<const Stage> stages,
                     const integrations::KeyObservers& observers)
    : plan_(plan),
      world_(world),
      stages_(stages),
      observers_(observers),
      keeps_state_(plan::has_keyed_state(plan)),
      least_reservation_(kBytesOfBareKey) {
  for (const Stage& stage : stages) {
    least_reservation_ += stage.step->make_state()->bytes() + stage.footprint.first_bytes;
  }
}

bool KeyMemory::admits_key(std::size_t keys, std::string_view id) const {
  return world_.memory.admits_key(least_reservation_ + (2 * id.size()),
                                  std::uint64_t{keys} * least_reservation_);
}

std::size_t KeyMemory::bytes_held(const Key& key) const {
  std::size_t bytes = kBytesOfBareKey + key.values.bytes() + world_.retained->bytes(key);
  bytes += key.senders() != nullptr ? key.senders()->bytes() : 0;
  for (const auto& state : key.states) {
    bytes += state->bytes();
  }
  for (const auto& observer : observers_) {
    bytes += observer->bytes(key.number);
  }
  return bytes;
}

void KeyMemory::measure(Key& key) {
  const std::size_t held = bytes_held(key);
  const std::size_t ample = std::max(held + (held / 8), least_reservation_);
  if (held + (held / 16) > key.bytes) {
    const bool is_allowed = ample <= std::max(world_.memory.allowance(), least_reservation_);
    reserve(key, is_allowed ? ample : std::max<std::size_t>(held, key.bytes));
  } else if (ample < key.bytes - (key.bytes / 4)) {
    reserve(key, ample);
  }
}

void KeyMemory::reserve(Key& key, std::size_t bytes) {
  const auto use = keeps_state_ ? MemoryBudget::Use::kState : MemoryBudget::Use::kIdleKeys;
  world_.memory.release(use, key.bytes);
  key.bytes = static_cast<std::uint32_t>(std::min<std::size_t>(bytes, UINT32_MAX));
  world_.memory.reserve(use, key.bytes);
}

Fit KeyMemory::make_fit(Record& record, std::size_t step, const Key& key,
                        const steps::Context& context) const {
  // So much may replace an earlier value unchecked, or one record would silence a small key.
  constexpr std::size_t kSmallValues = 1024;
  const Footprint& footprint = stages_[step].footprint;
  const bool waits = stages_[step].holds_back(record, context.clocks);
  if (waits && footprint.needed) {
    record = steps::excerpt_of(record, *plan_.steps[step].input, *footprint.needed, world_.arena);
  }
  if (context.allowance == MemoryBudget::kNoBound || record.header.has(kAlertOnly)) {
    return Fit::kWhole;
  }
  const std::size_t incoming =
      bytes_to_keep(record, waits ? Footprint::Keeps::kRecords : footprint.keeps);
  // A window's result waits only for a moment, and an alert after it must not go without.
  const bool may_add =
      (waits && !record.header.has(kResult)) || footprint.grows || incoming > kSmallValues;
  if (!may_add || key.bytes + incoming <= context.allowance ||
      bytes_held(key) + incoming < std::max<std::size_t>(key.bytes, context.allowance)) {
    return Fit::kWhole;
  }
  // Some windows end or give their memory back only by a record, so refusing all would be for good.
  const Moment moment = record.header.moment;
  if (footprint.expires && incoming <= std::max(kSmallValues, context.allowance) &&
      moment >= context.clocks.data && key.states[step]->held_until() <= moment) {
    return Fit::kWhole;
  }
  return footprint.can_abstain && !waits ? Fit::kWithoutValues : Fit::kNone;
}

}  // namespace weir::engine
