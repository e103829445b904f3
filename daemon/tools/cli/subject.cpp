#include "cli/subject.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "cli/remote.h"
#include "explain/past.h"
#include "plan/search.h"

namespace weir::cli {
namespace {

bool has_alert_named(const plan::Pipeline& pipeline, std::string_view name) {
  return std::ranges::any_of(pipeline.steps, [&](const plan::Step& step) {
    return std::ranges::count(plan::alerts_of(step), name, &plan::Alert::name) > 0;
  });
}

// A value may hold `/` or `=`, so only too few values are certainly wrong.
bool could_be_key_of(const plan::Pipeline& pipeline, std::string_view key) {
  const auto values = static_cast<std::size_t>(std::ranges::count(key, '/')) + 1;
  return values >= pipeline.key.size() ||
         std::ranges::any_of(pipeline.key, [&](const plan::Assignment& field) {
           return key.starts_with(field.name + "=");
         });
}

Error misshapen_key(const plan::Pipeline& pipeline, std::string_view key) {
  std::vector<std::string_view> fields(pipeline.key.size());
  std::ranges::transform(pipeline.key, fields.begin(), &plan::Assignment::name);
  const std::string_view value = key.substr(key.find_last_of("/=") + 1);
  const std::string message =
      fmt::format("'{}' has no key '{}'; give {}, or some of those fields, as in {}={}",
                  pipeline.name, key, fmt::join(fields, "/"), fields.back(), value);
  return {printable(message, message.size())};
}

}  // namespace

Result<std::string> pipeline_meant(const Arguments& arguments) {
  const std::string& name = arguments.values(kPipelinePositional).front();
  const auto running = explain::running_plan(arguments.value(kStateDirOption));
  if (!running) {
    return name;
  }
  const auto& pipelines = (*running)->pipelines;
  auto found = std::ranges::find(pipelines, name, &plan::Pipeline::name);
  if (found == pipelines.end()) {
    found = std::ranges::find_if(
        pipelines, [&](const plan::Pipeline& each) { return has_alert_named(each, name); });
  }
  if (found == pipelines.end()) {
    return name;
  }
  const std::span<const std::string> key = arguments.values(kKeyPositional);
  if (!key.empty() && !could_be_key_of(*found, key.front())) {
    return misshapen_key(*found, key.front());
  }
  return found->name;
}

}  // namespace weir::cli
