#include "config/queries.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "base/json_writer.h"
#include "config/load.h"
#include "config/values.h"
#include "expr/parse.h"
#include "sql/lower.h"
#include "sql/parse.h"

namespace weir::config {
namespace {

// Outside `|`, YAML joins lines, and a comment would silently take in those that follow it.
std::optional<expr::SyntaxError> find_runaway_comment(const sql::Statement& statement,
                                                      const Node& scalar) {
  const std::string& file = scalar.place.file->text;
  for (const sql::Span& comment : statement.line_comments) {
    if (file.find('\n', scalar.place_of(comment.start).offset) <
        scalar.place_of(comment.end - 1).offset) {
      return expr::SyntaxError{comment.start,
                               "YAML joins these lines, so this comment takes in the next ones",
                               "write `sql: |` and the query below it"};
    }
  }
  return std::nullopt;
}

const Node& text_node(std::string_view text, Place place, Documents& documents) {
  Node& node = documents.add_node(Node::Kind::kScalar, place);
  node.text = text;
  return node;
}

}  // namespace

void Queries::read(const Section& pipeline, std::size_t index) {
  const Section::Given* given = pipeline.find("sql");
  if (given == nullptr) {
    return;
  }
  const Node& scalar = *given->value;
  Pending& query = pending_.emplace_back(Pending{index, &scalar});
  if (!expect_scalar(scalar, "a query", report_)) {
    return;
  }
  auto statement = sql::parse(scalar.text);
  if (const auto error = statement ? find_runaway_comment(*statement, scalar) : statement.error()) {
    report_.error(scalar, *error);
  } else {
    query.statement = std::move(*statement);
  }
}

void Queries::lower(plan::draft::Plan& draft, const Registry& registry) {
  const auto knows_its_inputs = [&](const Pending& query) {
    return !query.statement ||
           std::ranges::all_of(query.statement->inputs, [&](const sql::Word& input) {
             return sql::key_of(input.text, draft).has_value();
           });
  };
  while (!pending_.empty()) {
    auto next = std::ranges::find_if(pending_, knows_its_inputs);
    next = next == pending_.end() ? pending_.begin() : next;
    if (!lower_one(*next, draft, registry)) {
      draft.pipelines[next->pipeline].doubtful = true;
    }
    pending_.erase(next);
  }
}

bool Queries::lower_one(Pending& query, plan::draft::Plan& draft, const Registry& registry) {
  if (!query.statement) {
    return false;
  }
  const std::vector<std::string_view> aggregates = plan::aggregate_names(registry);
  const auto origin_at = [&](std::size_t offset) {
    spots_.push_back({query.scalar, offset});
    return documents_.size() + spots_.size() - 1;
  };
  auto parts = sql::lower(std::move(*query.statement), draft.pipelines[query.pipeline],
                          {draft, aggregates, origin_at});
  if (!parts) {
    report_.error(*query.scalar, parts.error());
    return false;
  }
  draft.pipelines[query.pipeline] = std::move(parts->back());
  parts->pop_back();
  std::ranges::move(*parts, std::back_inserter(draft.pipelines));
  return true;
}

void Queries::locate(plan::Problem& problem) const {
  if (problem.origin < documents_.size()) {
    return;
  }
  const Spot& spot = spots_.at(problem.origin - documents_.size());
  problem.origin = spot.scalar->id;
  // A query opens with a keyword, so an offset of 0 only means the start of the part at fault.
  if (problem.offset.value_or(0) == 0) {
    problem.offset = spot.offset;
  }
}

const Node& with_query(const Node& root, std::string_view query, Documents& documents) {
  const Place start{&documents.add_file("<query>", std::string(query)), 0};
  const auto text = [&](std::string_view word) { return &text_node(word, start, documents); };
  Node& pipeline = documents.add_node(Node::Kind::kMap, start);
  pipeline.entries = {{text("sql"), text(start.file->text)}};
  Node& pipelines = documents.add_node(Node::Kind::kMap, start);
  Node& whole = documents.add_node(Node::Kind::kMap, root.place);
  for (const Node::Entry& entry : root.entries) {
    if (entry.key->text == "pipelines") {
      pipelines.entries = entry.value->entries;
    } else {
      whole.entries.push_back(entry);
    }
  }
  pipelines.entries.push_back({text(kQueryName), &pipeline});
  whole.entries.push_back({text("pipelines"), &pipelines});
  return whole;
}

std::string sources_for(std::string_view query, const std::optional<std::string>& time_column) {
  const auto statement = sql::parse(query);
  std::set<std::string> names;
  std::optional<expr::Node> time;
  if (statement) {
    for (const sql::Word& input : statement->inputs) {
      names.insert(input.text);
    }
    names.erase(std::string(plan::kHealthSource));
    time = sql::time_column_of(statement->query);
  }
  if (!time && time_column) {
    const auto path = expr::parse_expression(*time_column);
    time =
        path && path->kind == expr::Node::Kind::kMember ? *path : expr::Node::field(*time_column);
  } else if (statement && !statement->uses_time) {
    // Lets rows that have no time arrive, all at once.
    time = {.kind = expr::Node::Kind::kProperty, .name = "arrival"};
  }
  std::string yaml;
  JsonWriter json(yaml);
  json.begin_object();
  json.key("sources").begin_object();
  for (const std::string& name : names) {
    const bool is_topic = name.find_first_of("/{+#") != std::string::npos;
    json.key(protect_from_substitution(name)).begin_object();
    json.key("topic").text(is_topic ? protect_from_substitution(name) : "#");
    if (name.find('{') == std::string::npos) {
      json.key("by").raw("[]");
    }
    if (time) {
      json.key("time").text(protect_from_substitution(expr::to_text(*time)));
    }
    json.end_object();
  }
  json.end_object();
  json.end_object();
  return yaml;
}

}  // namespace weir::config
