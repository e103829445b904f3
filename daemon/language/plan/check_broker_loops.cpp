// An output loops if its topic matches a source upstream whatever values fill its holes. One that
// would match only for some values, as `site/{alert}` does `site/telemetry`, is let through.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "base/filter_index.h"
#include "base/shared_filter.h"
#include "plan/compiler.h"

namespace weir::plan {
namespace {

constexpr std::string_view kAnyValue = "\x01";  // No pattern can spell it.

bool inserts_whole_topic(const expr::TemplateSyntax::Hole& hole) {
  return hole.value.kind == expr::Node::Kind::kProperty && hole.value.name == "topic" &&
         hole.format == "...";
}

// A filter that covers the output's sample topic for every input.
std::string filter_of_samples(const expr::TemplateSyntax& topic) {
  std::string filter;
  for (const expr::TemplateSyntax::Hole& hole : topic.holes) {
    filter += hole.text_before;
    if (inserts_whole_topic(hole)) {
      return filter.substr(0, filter.rfind('/') + 1) + "#";
    }
    filter += kAnyValue;
  }
  return filter + topic.text_after;
}

// `input` stands for `{$topic...}`.
std::string sample_topic(const expr::TemplateSyntax& topic, const TopicPattern& input) {
  std::string sample;
  for (const expr::TemplateSyntax::Hole& hole : topic.holes) {
    sample += hole.text_before;
    if (inserts_whole_topic(hole)) {
      sample += input.fill(std::vector(input.names().size(), kAnyValue));
    } else {
      sample += kAnyValue;
    }
  }
  return sample + topic.text_after;
}

bool is_read_by(const draft::Output& output, const Source& source) {
  if (!output.settings.is_mqtt() || output.settings.broker() != source.broker) {
    return false;
  }
  std::vector<std::string_view> named;
  const auto reads = [&](const TopicPattern& topic, const std::string& sample) {
    const auto matches = [&](const TopicPattern& pattern) { return pattern.match(sample, named); };
    return matches(topic) && std::ranges::none_of(source.exclude, matches);
  };
  const std::string prefix(output.settings.discovery_prefix());
  return std::ranges::any_of(source.topics, [&](const TopicPattern& topic) {
    return reads(topic, sample_topic(output.topic.syntax, topic)) ||
           (!prefix.empty() && (reads(topic, prefix + "/sensor/\x01/state") ||
                                reads(topic, prefix + "/binary_sensor/\x01/state")));
  });
}

// Its nodes are the sources, then the pipelines.
class FeedGraph {
 public:
  FeedGraph(const Plan& plan, Compiler& compiler)
      : plan_(plan), compiler_(compiler), feeds_(plan.sources.size() + plan.pipelines.size()) {
    for (std::size_t i = 0; i < plan.sources.size(); ++i) {
      for (const TopicPattern& topic : plan.sources[i].topics) {
        topics_.insert(without_share(topic.filter()), i);
      }
    }
    for (std::size_t i = 0; i < plan.pipelines.size(); ++i) {
      for (const Input& input : plan.pipelines[i].inputs) {
        const bool is_source = input.kind == Input::Kind::kSource;
        feeds_[is_source ? input.index : pipeline_node(input.index)].push_back(pipeline_node(i));
      }
    }
  }

  std::size_t pipeline_node(std::size_t pipeline) const { return plan_.sources.size() + pipeline; }

  // Only the output that closes a loop is reported.
  void add(std::size_t node, const std::string& name, std::span<const draft::Output> outputs) {
    for (const draft::Output& output : outputs) {
      for (const std::size_t source : possible_readers(output)) {
        if (!is_read_by(output, plan_.sources[source])) {
          continue;
        }
        if (!reaches(source, node)) {
          feeds_[node].push_back(source);
          continue;
        }
        compiler_.error(output.topic.origin,
                        fmt::format("this output would feed `{}` again, through the broker and the "
                                    "source `{}`",
                                    name, plan_.sources[source].name),
                        "publish on another topic, or add this one to the source's `exclude`");
      }
    }
  }

 private:
  std::set<std::size_t> possible_readers(const draft::Output& output) const {
    std::set<std::size_t> sources;
    std::ranges::copy(topics_.overlapping(filter_of_samples(output.topic.syntax)),
                      std::inserter(sources, sources.end()));
    if (const std::string prefix(output.settings.discovery_prefix()); !prefix.empty()) {
      std::ranges::copy(topics_.overlapping(prefix + "/#"), std::inserter(sources, sources.end()));
    }
    return sources;
  }

  bool reaches(std::size_t from, std::size_t to) const {
    std::set<std::size_t> seen;
    std::vector<std::size_t> pending = {from};
    while (!pending.empty() && pending.back() != to) {
      const std::size_t node = pending.back();
      pending.pop_back();
      if (seen.insert(node).second) {
        pending.insert(pending.end(), feeds_[node].begin(), feeds_[node].end());
      }
    }
    return !pending.empty();
  }

  const Plan& plan_;
  Compiler& compiler_;
  std::vector<std::vector<std::size_t>> feeds_;
  FilterIndex topics_;  // Of the sources.
};

}  // namespace

void check_broker_loops(const Plan& plan, std::span<const Finished> pipelines, Compiler& compiler) {
  FeedGraph graph(plan, compiler);
  const std::vector<draft::Source>& sources = compiler.draft().sources;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    graph.add(i, sources[i].settings.name, sources[i].rejects);
  }
  for (std::size_t i = 0; i < pipelines.size(); ++i) {
    const draft::Pipeline& pipeline = *pipelines[i].draft;
    graph.add(graph.pipeline_node(i), pipeline.settings.name, pipeline.outputs);
    graph.add(graph.pipeline_node(i), pipeline.settings.name, pipeline.rejects);
  }
}

}  // namespace weir::plan
