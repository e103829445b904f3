// An observer mirrors the keys of one pipeline to another system. It hears of their results and
// notices, publishes messages of its own, and saves what it has published with each key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/drop.h"
#include "base/pieces.h"
#include "base/record.h"
#include "plan/plan.h"

namespace weir::integrations {

// What the engine lends an observer of one key, for one call.
class ObservedKey {
 public:
  // No other key has it, now or later.
  virtual std::uint64_t number() const = 0;
  // For people.
  virtual std::string label() const = 0;
  // The value of the nth key field, in a form that never changes.
  virtual std::string field_id(std::size_t index) const = 0;
  virtual Arena& arena() const = 0;

  // What the observer saves with this key has changed.
  virtual void mark_unsaved() const = 0;
  // Publishes retained JSON, or erases it. A full queue gives up urgent messages last.
  virtual void publish(const plan::Output& output, std::string_view topic, std::string_view payload,
                       bool urgent) const = 0;
  virtual void drop(Drop reason, std::string_view cause) const = 0;
  // Calls `take` with the last notice of that alert of that step, or else one saying `cleared`.
  virtual void repeat_notice(std::size_t step, std::size_t alert,
                             std::function<void(Record&)> take) const = 0;

 protected:
  ~ObservedKey() = default;
};

class KeyObserver;
using KeyObservers = std::vector<std::unique_ptr<KeyObserver>>;

class KeyObserver {
 public:
  virtual ~KeyObserver() = default;

  // A record leaves the pipeline.
  virtual void take_result(const ObservedKey& key, const Record& record) = 0;
  // An alert has made a notice, which later steps may yet change or drop.
  virtual void take_notice(const ObservedKey& key, const Record& notice) = 0;

  // The rest are not called while a step runs, and so may use `repeat_notice`.

  // The key has taken a record, or has come through a reload.
  virtual void introduce(const ObservedKey& key) = 0;
  // That broker has been connected to, and may have lost what it retained.
  virtual void connected(const ObservedKey& key, std::size_t broker) = 0;
  // The key is about to be forgotten.
  virtual void withdraw(const ObservedKey& key) = 0;
  // A reload is about to hand the key to these observers, if there are any.
  virtual void yield_to(const ObservedKey& key,
                        std::span<const std::unique_ptr<KeyObserver>> successors) = 0;

  // These take the key's number.
  virtual void save(std::uint64_t key, PieceWriter& pieces) const = 0;
  virtual void restore(std::uint64_t key, PieceReader& pieces) = 0;
  virtual std::size_t bytes(std::uint64_t key) const = 0;
};

}  // namespace weir::integrations
