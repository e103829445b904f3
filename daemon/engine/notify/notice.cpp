#include "notify/notice.h"

#include <algorithm>

namespace weir::notify {
namespace {

Value at_path(Value map, std::string_view path) {
  const Value whole = map.member(path);
  const std::size_t dot = path.find('.');
  if (!whole.is_absent() || dot == std::string_view::npos) {
    return whole;
  }
  return at_path(map.member(path.substr(0, dot)), path.substr(dot + 1));
}

}  // namespace

Value field_of(Value notice, std::string_view name) {
  const Value own = at_path(notice, name);
  return (own.is_absent() ? at_path(notice.member("data"), name) : own).present();
}

std::string_view text_of(Value notice, std::string_view name) {
  const Value value = notice.member(name);
  return value.is(Type::kText) ? value.as_text() : std::string_view();
}

plan::Severity severity_of(Value notice) {
  const auto* found = std::ranges::find(plan::kSeverityNames, text_of(notice, "severity"));
  return found == plan::kSeverityNames.end()
             ? plan::Severity::kWarning
             : static_cast<plan::Severity>(found - plan::kSeverityNames.begin());
}

std::string_view name_of(plan::Severity severity) {
  return plan::kSeverityNames.at(static_cast<std::size_t>(severity));
}

Value with_field(Value notice, std::string_view name, Value value, Arena& arena) {
  const std::span<const Member> old = notice.as_map();
  const std::span<Member> members = arena.allocate<Member>(old.size() + 1);
  std::ranges::copy(old, members.begin());
  const auto place =
      static_cast<std::size_t>(std::ranges::find(old, name, &Member::name) - old.begin());
  members[place] = {name, value};
  return Value::map(members.first(std::max(old.size(), place + 1)));
}

}  // namespace weir::notify
