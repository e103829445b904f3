#include "plan/describe.h"

#include <fmt/format.h>

#include <array>

namespace weir::plan {

std::string describe(const Assignment& assignment) {
  const std::string name = expr::to_text(expr::Node::field(assignment.name));
  const std::string& value = assignment.value.text();
  return name == value ? name : name + " = " + value;
}

std::string describe(const Path& path) {
  std::string text = "$";
  for (const auto& part : path) {
    const auto* name = std::get_if<std::string>(&part);
    text += name != nullptr ? "." + expr::to_text(expr::Node::field(*name))
                            : fmt::format("[{}]", std::get<std::size_t>(part));
  }
  return text.starts_with("$.") ? text.substr(2) : text;
}

std::string_view describe(Retained retained) {
  constexpr auto kNames = std::to_array<std::string_view>({"new", "skip", "always"});
  return kNames.at(static_cast<std::size_t>(retained));
}

std::string describe_size(std::uint64_t bytes) {
  constexpr auto kUnits = std::to_array<std::string_view>({"B", "KiB", "MiB", "GiB"});
  std::size_t unit = 0;
  for (; bytes >= kKiB && bytes % kKiB == 0 && unit + 1 < kUnits.size(); ++unit) {
    bytes /= kKiB;
  }
  return fmt::format("{}{}", bytes, kUnits.at(unit));
}

const std::string& name_of(const Input& input, const Plan& plan) {
  return input.kind == Input::Kind::kSource ? plan.sources[input.index].name
                                            : plan.pipelines[input.index].name;
}

std::vector<std::string> wanted_fields(const Source& source) {
  std::vector<std::string> names;
  for (const Layout::Field& field : source.layout->fields()) {
    if (field.wanted) {
      names.push_back(field.name);
    }
  }
  return names;
}

std::string describe(const Route& route, const Policy& policy, const Plan& plan) {
  std::string text = plan.contacts[policy.contacts[route.addressee]].name;
  text += route.after > 0 ? " after " + format_duration(route.after) : "";
  for (const std::size_t schedule : route.during) {
    text += ", during " + plan.schedules[schedule].name;
  }
  for (const std::size_t schedule : route.except) {
    text += ", except " + plan.schedules[schedule].name;
  }
  return route.where ? text + ", where " + route.where->text() : text;
}

}  // namespace weir::plan
