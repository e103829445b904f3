#include "cli/replay_query.h"

#include "cli/configuration.h"
#include "config/load.h"
#include "expr/compiler.h"

namespace weir::cli {

std::shared_ptr<const plan::Plan> load_replay_query(const Arguments& arguments,
                                                    const std::optional<std::string>& time_column) {
  const std::string query = arguments.value(kSqlOption);
  const auto whole = complete_configuration(
      arguments.has(kConfigOption) ? config::load_query(query, arguments.value(kConfigOption),
                                                        arguments.value(kEncodingOption))
                                   : config::load_lone_query(query, time_column),
      arguments);
  if (!whole) {
    return nullptr;
  }
  auto quiet = std::make_shared<plan::Plan>(*whole);
  quiet->policies.clear();
  for (plan::Source& source : quiet->sources) {
    source.rejects.clear();
  }
  for (plan::Pipeline& pipeline : quiet->pipelines) {
    pipeline.rejects.clear();
    pipeline.outputs.clear();
    // Only now, since a source may match any topic, and a loop through the broker is refused.
    if (pipeline.name == config::kQueryName) {
      const auto topic = expr::compile_topic({.text_after = pipeline.name},
                                             {Stream{.layout = pipeline.exit}, Registry()}, {});
      pipeline.outputs.push_back({.topic = *topic, .to = plan::MqttTopic{.retain = false}});
    }
  }
  return quiet;
}

}  // namespace weir::cli
