// `${NAME}` and `${NAME:-default}` inside one scalar. A value is inserted as it is and never read
// again, so it can become neither YAML nor another reference. `$${` stands for `${`.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "expr/syntax.h"

namespace weir::config {

// The bytes from `begin` to `end` of the result stand for `written`.
struct Splice {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string written;
};

struct Substituted {
  std::string text;
  std::vector<Splice> splices;
};

// What an inclusion's `with` gives.
using Variables = std::map<std::string, std::string, std::less<>>;

bool is_variable_name(std::string_view name);

// `given` comes ahead of the environment. If `reads_environment` is false, any other variable
// counts as unset.
Result<Substituted, expr::SyntaxError> substitute(std::string_view text, const Variables& given,
                                                  bool reads_environment);

// Text that `substitute` turns back into `text`.
std::string protect_from_substitution(std::string_view text);

// What was written for the first `length` bytes of a result, up to the start of any splice that
// they end in.
std::string text_as_written(std::string_view text, std::span<const Splice> splices,
                            std::size_t length);

}  // namespace weir::config
