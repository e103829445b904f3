// A cursor for reading short text by hand. Each call consumes something only if it succeeds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>

namespace weir {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  std::size_t left() const { return rest_.size(); }

  // So many bytes, or all that are left.
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // One of these characters.
  bool skip(std::string_view any_of) {
    const bool found = !rest_.empty() && any_of.find(rest_.front()) != std::string_view::npos;
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  void skip_spaces() {
    take_while([](char c) { return c == ' '; });
  }
  std::string_view digits() { return take_while(is_digit); }
  std::string_view letters() {
    return take_while([](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); });
  }

  // A number of `fewest` to `most` digits.
  std::optional<int> number(std::size_t fewest, std::size_t most) {
    int value = 0;
    std::size_t length = 0;
    for (; length < std::min(most, rest_.size()) && is_digit(rest_[length]); ++length) {
      value = (value * 10) + (rest_[length] - '0');
    }
    if (length < fewest) {
      return std::nullopt;
    }
    rest_.remove_prefix(length);
    return value;
  }

 private:
  static bool is_digit(char c) { return c >= '0' && c <= '9'; }

  template <typename Test>
  std::string_view take_while(Test test) {
    return take(static_cast<std::size_t>(std::ranges::find_if_not(rest_, test) - rest_.begin()));
  }

  std::string_view rest_;
};

}  // namespace weir
