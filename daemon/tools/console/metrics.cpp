#include "console/metrics.h"

#include <fmt/core.h>

#include <map>

#include "base/drop.h"
#include "base/value_text.h"
#include "explain/words.h"
#include "service/status.h"

namespace weir::console {
namespace {

using explain::items_of;
using explain::text_in;

std::string label(std::string_view name, std::string_view value) {
  std::string text = std::string(name) + "=\"";
  for (const char c : value) {
    text += c == '\\' || c == '"' || c == '\n' ? "\\" : "";
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

class Exposition {
 public:
  void begin(std::string_view name, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP weir_{0} {1}.\n# TYPE weir_{0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
  }

  void sample(const std::string& labels, Value value) {
    value = value.is(Type::kBool) ? Value::integer(value.as_bool() ? 1 : 0) : value;
    if (value.is_number()) {
      text_ += fmt::format("weir_{}{} {}\n", name_, labels.empty() ? "" : "{" + labels + "}",
                           to_text(value));
    }
  }

  // Every reason has its sample from the start, or `increase` would miss the first drop.
  void sample_field(const std::string& labels, Value owner, std::string_view field) {
    if (field != "drops") {
      sample(labels, owner.member(field));
      return;
    }
    for (const std::string_view reason : kDropNames) {
      const Value count = owner.member(field).member(reason);
      sample(labels + (labels.empty() ? "" : ",") + label("reason", reason),
             count.is_null() ? Value::integer(0) : count);
    }
  }

  // A list has a sample for each of its items, labelled with the item's name.
  void sample_part(Value status, std::string_view name, std::string_view field) {
    const Value part = name.empty() ? status : status.member(name);
    if (!part.is(Type::kList)) {
      sample_field("", part, field);
    }
    for (const Value owner : items_of(part)) {
      sample_field(label(name.substr(0, name.size() - 1), text_in(owner, "name")), owner, field);
    }
  }

  const std::string& text() const { return text_; }

 private:
  std::string_view name_;
  std::string text_;
};

}  // namespace

std::string metrics_text(Value status) {
  Exposition out;
  out.begin("up", "Whether the daemon answers");
  out.sample("", Value::boolean(!status.is_null()));
  if (status.is_null()) {
    return out.text();
  }
  for (const service::StatusPart& part : service::status_parts()) {
    for (const service::StatusField& field : part.fields) {
      if (!field.metric.empty()) {
        out.begin(field.metric, field.help);
        out.sample_part(status, part.name, field.name);
      }
    }
  }
  std::map<std::string, std::int64_t> problems;
  for (const Value problem : items_of(status.member("problems"))) {
    ++problems[label("code", text_in(problem, "code")) + "," +
               label("severity", text_in(problem, "severity"))];
  }
  out.begin("problems", "Problems that `weir status` lists");
  for (const auto& [labels, count] : problems) {
    out.sample(labels, Value::integer(count));
  }
  return out.text();
}

}  // namespace weir::console
