// What keeps an expression's work in proportion to its input. A function that would pass a limit
// gives null and says so, since a null condition raises no alarm and somebody must learn why.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include "base/value.h"

namespace weir::expr {

inline constexpr std::size_t kLongestText = std::size_t{1} << 20;
inline constexpr std::size_t kLongestList = std::size_t{1} << 16;

class LimitListener {
 public:
  virtual void limit_reached(std::string_view cause) = 0;

 protected:
  ~LimitListener() = default;
};

// While it lives, `listener` hears of each limit that this thread's expressions reach.
class LimitScope {
 public:
  explicit LimitScope(LimitListener& listener) : outer_(std::exchange(present, &listener)) {}
  LimitScope(const LimitScope&) = delete;
  LimitScope& operator=(const LimitScope&) = delete;
  ~LimitScope() { present = outer_; }

 private:
  friend Value refuse(std::string_view cause);

  static inline thread_local constinit LimitListener* present = nullptr;

  LimitListener* outer_;
};

// Each of these tells the listener, if there is one, and gives null.
Value refuse(std::string_view cause);
Value refuse_long_text();
Value refuse_long_list();

// Gives `whole`, a list or map that was put together from `parts`, unless it is over 1 MiB larger
// than the largest of them. Parts are shared and not copied, so `[a, a]` costs nothing to make; but
// twenty such steps would make a million values for whoever writes or keeps the last.
Value bounded_nesting(Value whole, std::span<const Value> parts);

}  // namespace weir::expr
