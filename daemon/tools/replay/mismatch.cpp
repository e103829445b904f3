#include "replay/mismatch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/json_writer.h"
#include "base/text.h"

namespace weir::replay {
namespace {

constexpr double kTolerance = 1e-9;

bool same_scalar(Value expected, Value got) {
  if (expected.is_number() && got.is_number() &&
      (expected.is(Type::kDouble) || got.is(Type::kDouble))) {
    const double scale = std::max({1.0, std::abs(expected.number()), std::abs(got.number())});
    return std::abs(expected.number() - got.number()) <= kTolerance * scale;
  }
  return expected.present() == got.present();
}

}  // namespace

std::optional<std::string> mismatch(Value expected, Value got, const std::string& path) {
  if (expected.is(Type::kMap) && got.is(Type::kMap)) {
    for (const auto& [name, value] : expected.as_map()) {
      if (auto found = mismatch(value, got.member(name), path + "." + printable(name))) {
        return found;
      }
    }
    return std::nullopt;
  }
  if (expected.is(Type::kList) && got.is(Type::kList) &&
      expected.as_list().size() == got.as_list().size()) {
    for (std::size_t i = 0; i < got.as_list().size(); ++i) {
      if (auto found =
              mismatch(expected.as_list()[i], got.as_list()[i], fmt::format("{}[{}]", path, i))) {
        return found;
      }
    }
    return std::nullopt;
  }
  if (same_scalar(expected, got)) {
    return std::nullopt;
  }
  return fmt::format("{} is {}, not {}", path, got.is_absent() ? "absent" : printable(to_json(got)),
                     printable(to_json(expected)));
}

}  // namespace weir::replay
