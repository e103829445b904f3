#include "codec/formats.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/value_text.h"

namespace weir::codec {

void Reading::remark(Drop reason, std::string cause) {
  if (std::ranges::count(remarks, reason, &Unreadable::reason) == 0) {
    remarks.push_back({reason, std::move(cause)});
  }
}

Value spelled_value(std::string_view text) {
  if (const Value number = parse_number(text); !number.is_null()) {
    return number;
  }
  const bool truth = equal_ignoring_case(text, "true");
  return truth || equal_ignoring_case(text, "false") ? Value::boolean(truth) : Value::text(text);
}

std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  return line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0));
}

}  // namespace weir::codec
