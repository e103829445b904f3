#include "sql/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "plan/search.h"
#include "sql/raw_times.h"

namespace weir::sql {
namespace {

Names names_of(const draft::Fields& fields) {
  Names names;
  for (const draft::Field& field : fields) {
    names.push_back(field.name.text);
  }
  return names;
}

Names levels_of(const plan::Source& source) {
  Names levels;
  for (const TopicPattern& topic : source.topics) {
    std::ranges::copy_if(topic.names(), std::back_inserter(levels),
                         [&](const std::string& name) { return !among(levels, name); });
  }
  return levels;
}

// `budget` ends the search in a cycle, which the compiler reports.
std::optional<Names> find_key(std::string_view name, const draft::Plan& plan, int& budget) {
  if (const draft::Source* source = plan::draft_named(plan.sources, name)) {
    return source->by ? names_of(*source->by) : levels_of(source->settings);
  }
  const draft::Pipeline* pipeline = plan::draft_named(plan.pipelines, name);
  if (pipeline == nullptr) {
    return Names();
  }
  if (pipeline->by) {
    return names_of(*pipeline->by);
  }
  std::optional<Names> common;
  for (const draft::Name& input : pipeline->from) {
    const auto key = --budget > 0 ? find_key(input.text, plan, budget) : std::nullopt;
    if (!key) {
      return std::nullopt;
    }
    common = common.value_or(*key);
    std::erase_if(*common, [&](const std::string& field) { return !among(*key, field); });
  }
  return common;
}

}  // namespace

std::optional<Names> key_of(std::string_view name, const draft::Plan& plan) {
  int budget = 1000;
  return find_key(name, plan, budget);
}

bool Stage::tells_time(const Node& node) const {
  return (node.kind == Node::Kind::kProperty && node.name == "time") ||
         among(times, expr::to_text(node));
}

void Builder::fail(expr::SyntaxError error) {
  if (!error_) {
    error_ = std::move(error);
  }
}

bool Builder::is_table(std::string_view name) const {
  return plan::draft_named(surroundings_.plan.tables, name) != nullptr;
}

bool Builder::is_aggregate(const Node& node) const {
  const Node& call = node.kind == Node::Kind::kFilter ? node.operands.front() : node;
  return call.kind == Node::Kind::kCall &&
         std::ranges::count(surroundings_.aggregates, call.name) > 0;
}

bool Builder::is_duration(const Node& node) const {
  return expr::is_number_literal(node) && statement_.durations.contains(node.offset);
}

void Builder::require_time(const Stage& stage, const Node& node) {
  if (stage.tells_time(node)) {
    return;
  }
  const std::string text = expr::to_text(node);
  fail({start_of(node), fmt::format("`{}` is not the time of these records", text),
        stage.times.empty() || stage.times.front() == "$arrival"
            ? "write `$time`; a source's `time` says which field that is read from"
            : fmt::format("write `$time` or `{}`", stage.times.front())});
}

draft::Code Builder::code(Node tree) const {
  const draft::Origin origin = at(start_of(tree));
  return {std::move(tree), origin};
}

draft::Fields Builder::fields(const std::vector<Item>& items) const {
  draft::Fields all;
  for (const Item& item : items) {
    all.push_back(field(item));
  }
  return all;
}

draft::Fields Builder::key(const std::vector<Node>& values) const {
  draft::Fields all;
  for (const Node& value : values) {
    if (std::string label = label_of(value); !among(names_of(all), label)) {
      all.push_back(field({value, {std::move(label), start_of(value)}}));
    }
  }
  return all;
}

Stage Builder::open(const Word& input) {
  if (is_table(input.text)) {
    fail({input.offset, fmt::format("`{}` is a table, and so gives no stream", input.text),
          "read a source or pipeline, and JOIN the table to it"});
  }
  Stage stage{.from = {name(input)}, .key = key_of(input.text, surroundings_.plan)};
  if (const draft::Source* source = plan::draft_named(surroundings_.plan.sources, input.text)) {
    stage.times = {source->time ? expr::to_text(source->time->tree) : "$arrival"};
    stage.raw_times = raw_times_of(*source);
  }
  return stage;
}

void Builder::add(Stage& stage, std::any work, std::size_t offset) const {
  stage.steps.push_back({std::move(work), at(offset)});
}

void Builder::filter(Stage& stage, std::optional<Node>& condition) const {
  if (condition) {
    add(stage, draft::Where{code(*condition)}, start_of(*condition));
    condition.reset();
  }
}

void Builder::rekey(Stage& stage, draft::Fields key, std::optional<Node>& condition) {
  const bool is_new = stage.is_bare();
  filter(stage, condition);
  Names names = names_of(key);
  const bool is_same = stage.key && std::ranges::is_permutation(*stage.key, names) &&
                       std::ranges::all_of(key, [](const draft::Field& field) {
                         return is_field(field.value.tree, field.name.text);
                       });
  if (!is_new && !is_same) {
    stage.from = {close(stage, 0)};
    stage.by.reset();
    stage.steps.clear();
  }
  if (!stage.by) {
    stage.by = std::move(key);
    stage.key = std::move(names);
  }
}

draft::Name Builder::input_from(Stage stage, std::size_t offset) {
  return stage.is_bare() && stage.from.size() == 1 ? stage.from.front()
                                                   : close(std::move(stage), offset);
}

draft::Name Builder::close(Stage stage, std::size_t offset) {
  draft::Pipeline& part = parts_.emplace_back(pipeline_);
  part.settings.name += fmt::format(".{}", parts_.size());
  part.from = std::move(stage.from);
  part.by = std::move(stage.by);
  part.steps = std::move(stage.steps);
  part.outputs.clear();
  return {part.settings.name, at(offset)};
}

Result<std::vector<draft::Pipeline>, expr::SyntaxError> Builder::finish(Stage last) {
  if (error_) {
    return *error_;
  }
  draft::Pipeline& whole = parts_.emplace_back(pipeline_);
  whole.from = std::move(last.from);
  whole.by = std::move(last.by);
  whole.steps.insert(whole.steps.begin(), last.steps.begin(), last.steps.end());
  return std::move(parts_);
}

}  // namespace weir::sql
