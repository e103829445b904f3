// What the parts of the lowering share. For sql/ only.
//
// The first error is kept, and each part carries on to its own end.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sql/lower.h"
#include "sql/trees.h"

namespace weir::sql {

namespace draft = plan::draft;

// A column that holds a source's time as its payload wrote it. See raw_times.h.
struct RawTime {
  std::string name;
  TimeUnit unit = TimeUnit::kAuto;
  std::optional<TimeZone> zone;
  DateOrder date_order = DateOrder::kAuto;
};
using RawTimes = std::vector<RawTime>;

// A pipeline in the making, and what is known of the records that leave it.
struct Stage {
  std::vector<draft::Name> from;
  std::optional<draft::Fields> by;
  std::vector<draft::Step> steps;

  std::optional<Names> key;      // None if it is not known.
  std::optional<Names> columns;  // None if there may be any.
  Names times;                   // The texts of what tells a record's time, besides `$time`.
  RawTimes raw_times;
  Names scratch;  // Fields made on the way, which `*` must not show.

  bool is_bare() const { return !by && steps.empty(); }
  bool keyed_by(std::string_view name) const { return key && among(*key, name); }
  bool tells_time(const Node& node) const;
};

class Builder {
 public:
  Builder(const Statement& statement, const draft::Pipeline& pipeline,
          const Surroundings& surroundings)
      : statement_(statement), pipeline_(pipeline), surroundings_(surroundings) {}

  void fail(expr::SyntaxError error);

  bool is_table(std::string_view name) const;
  bool is_aggregate(const Node& node) const;
  // Whether it is a literal with a unit of time.
  bool is_duration(const Node& node) const;
  void require_time(const Stage& stage, const Node& node);

  draft::Origin at(std::size_t offset) const { return surroundings_.origin_at(offset); }
  draft::Name name(const Word& word) const { return {word.text, at(word.offset)}; }
  draft::Code code(Node tree) const;
  draft::Field field(const Item& item) const { return {name(item.name), code(item.value)}; }
  draft::Fields fields(const std::vector<Item>& items) const;
  // Each value under its label, once.
  draft::Fields key(const std::vector<Node>& values) const;

  Stage open(const Word& input);
  void add(Stage& stage, std::any work, std::size_t offset) const;
  // Leaves `condition` empty.
  void filter(Stage& stage, std::optional<Node>& condition) const;
  // Applies `condition` likewise, and keys the stage from here on, in a new pipeline if it must.
  void rekey(Stage& stage, draft::Fields key, std::optional<Node>& condition);
  // The name to read the stage's records by. It becomes a pipeline, unless it is only an input.
  draft::Name input_from(Stage stage, std::size_t offset);
  draft::Name close(Stage stage, std::size_t offset);

  Result<std::vector<draft::Pipeline>, expr::SyntaxError> finish(Stage last);

 private:
  const Statement& statement_;
  const draft::Pipeline& pipeline_;
  const Surroundings& surroundings_;
  std::vector<draft::Pipeline> parts_;
  std::optional<expr::SyntaxError> error_;
};

Stage lower_query(Query& query, Builder& builder);
Stage lower_relation(Relation& relation, Builder& builder);
// Takes out the names of tables throughout `select`, and leaves in its WHERE what no join needs.
Stage lower_from(Select& select, Builder& builder);
void lower_recognize(Recognize& recognize, const Word& input, Stage& stage, Builder& builder);

// These apply WHERE, and leave in the items what remains to be computed from the stage's records.
void lower_grouping(Select& select, Stage& stage, Builder& builder);
void lower_overs(Select& select, Stage& stage, Builder& builder);

}  // namespace weir::sql
