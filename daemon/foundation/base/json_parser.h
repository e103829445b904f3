// JSON text to values.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/drop.h"
#include "base/layout.h"
#include "base/result.h"
#include "base/value.h"

namespace weir {

struct Unreadable {
  Drop reason = Drop::kUnreadable;
  std::string cause;
};

// A member of an object that has a slot to go to.
struct Pick {
  std::string name;
  Slot slot = 0;
};

// Reuses its buffers, so steady state allocates nothing.
class JsonParser {
 public:
  explicit JsonParser(std::size_t max_depth);
  JsonParser(const JsonParser&) = delete;
  JsonParser& operator=(const JsonParser&) = delete;
  ~JsonParser();

  std::size_t max_depth() const;

  // Bare `nan` and `inf` read as null, an integer beyond 64 bits as a double, and a repeated name
  // as its last value. The value borrows only from `arena`.
  Result<Value, Unreadable> parse(std::string_view text, Arena& arena);

  // Checks all of `object`, which must start with `{`, but makes values only of the picked members.
  // Returns the object as strict JSON: the text itself, or a mended copy in `arena`.
  Result<std::string_view, Unreadable> pick(std::string_view object, std::span<const Pick> picks,
                                            std::span<Value> slots, Arena& arena);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace weir
