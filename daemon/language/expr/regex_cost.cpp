#include "expr/regex_cost.h"

#include <algorithm>
#include <cstddef>

namespace weir::expr {
namespace {

// Reads just enough of RE2's syntax to see what follows each loop.
class LoopFinder {
 public:
  explicit LoopFinder(std::string_view pattern) : rest_(pattern) {}

  bool finds_risk() {
    read_alternatives();
    return has_choice_ && has_followed_loop_;
  }

 private:
  struct Part {
    bool may_be_empty = false;
    bool may_end_in_loop = false;
  };

  Part read_alternatives() {
    Part all = read_sequence();
    while (take("|")) {
      has_choice_ = true;
      const Part next = read_sequence();
      all = {all.may_be_empty || next.may_be_empty, all.may_end_in_loop || next.may_end_in_loop};
    }
    return all;
  }

  Part read_sequence() {
    Part all{.may_be_empty = true};
    while (!rest_.empty() && !rest_.starts_with('|') && !rest_.starts_with(')')) {
      const bool is_group = take("(");
      const Part atom = is_group ? read_group() : read_atom();
      const std::size_t before = rest_.size();
      all = joined(all, read_repeats(atom));
      has_choice_ = has_choice_ || (is_group && rest_.size() < before);
    }
    return all;
  }

  Part joined(Part first, Part second) {
    has_followed_loop_ = has_followed_loop_ || (first.may_end_in_loop && !second.may_be_empty);
    return {first.may_be_empty && second.may_be_empty,
            second.may_end_in_loop || (first.may_end_in_loop && second.may_be_empty)};
  }

  Part read_group() {
    if (take("?") && take_through(":>)").ends_with(')')) {
      return {.may_be_empty = true};
    }
    const Part inside = read_alternatives();
    take(")");
    return inside;
  }

  Part read_atom() {
    if (take("[")) {
      skip_class();
    } else if (rest_.starts_with("\\p{") || rest_.starts_with("\\P{") ||
               rest_.starts_with("\\x{")) {
      take_through("}");
    } else {
      skip_character();
    }
    return {};
  }

  void skip_class() {
    take("^");
    take("]");
    while (!rest_.empty() && !take("]")) {
      if (take("[:")) {
        take_through("]");
      } else {
        skip_character();
      }
    }
  }

  Part read_repeats(Part part) {
    const std::size_t counts_end = rest_.find_first_not_of("0123456789,", 1);
    if (take("*")) {
      part = {true, true};
    } else if (take("+")) {
      part.may_end_in_loop = true;
    } else if (take("?")) {
      part.may_be_empty = true;
    } else if (rest_.starts_with('{') && counts_end < rest_.size() && rest_[counts_end] == '}') {
      const std::string_view counts = take_through("}");
      part = joined(part, part);
      part.may_end_in_loop = part.may_end_in_loop || counts.ends_with(",}");
    } else {
      return part;
    }
    take("?");
    return part;
  }

  void skip_character() {
    take("\\");
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
  }

  bool take(std::string_view text) {
    const bool found = rest_.starts_with(text);
    rest_.remove_prefix(found ? text.size() : 0);
    return found;
  }

  std::string_view take_through(std::string_view any_of) {
    const std::size_t last = rest_.find_first_of(any_of);
    const std::string_view taken = last < rest_.size() ? rest_.substr(0, last + 1) : rest_;
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  bool has_choice_ = false;
  bool has_followed_loop_ = false;
};

}  // namespace

bool may_read_far_past_match(std::string_view pattern) {
  constexpr std::ptrdiff_t kMostGroups = 200;  // Each may take a level of the stack.
  return pattern.find("\\Q") != std::string_view::npos ||
         std::ranges::count(pattern, '(') > kMostGroups || LoopFinder(pattern).finds_risk();
}

}  // namespace weir::expr
