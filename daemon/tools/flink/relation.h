// A stream of records as Flink sees it, and the job that such streams add up to. For flink/ only.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "flink/schema.h"
#include "plan/compile.h"

namespace weir::flink {

namespace draft = plan::draft;

struct Sql {
  std::string text;
  SqlType type = SqlType::kUnknown;
  // While the type is unknown: the sources' columns that share it, for a later use to decide.
  std::vector<SqlType*> undecided;
  bool is_word = false;  // A literal text that spells no number.
};

struct Column {
  std::string name;  // As in Schema.
  Sql value;
};

struct Relation {
  // A source whose other fields the records still carry, under a prefix.
  struct Opening {
    Schema* schema = nullptr;
    std::string prefix;
    std::string source;
  };

  std::string from;  // What follows FROM.
  std::string time{kTime};
  std::vector<Column> columns;
  std::vector<std::string> key;
  std::vector<Opening> openings;
  std::set<std::size_t> needs;  // Of the job's sub-queries.
  Duration time_lag = 0;        // Flink times a window's result 1 ms before its end.
  bool counts = false;          // It has a window's count, which an empty window would make 0.

  const Column* find(std::string_view name) const;
  // In place of the field of that name, and of any members that it had.
  void put(Column column);
  void drop(const std::string& name);
  // The column of that name, or those of its members.
  std::vector<Column> field(const std::string& name) const;
  // The record's time as an ordinary value.
  Sql time_value() const;
  // `a, b`; or with `before`, such as "PARTITION BY ", that too unless the key is empty.
  std::string key_list(std::string_view before = {}, std::string_view after = {}) const;
};

// One pass over a plan. What it learns of the sources' columns makes another necessary.
class Job {
 public:
  void refuse(draft::Origin origin, std::string_view what, std::string mend = {},
              std::optional<std::size_t> offset = std::nullopt);
  void warn(draft::Origin origin, std::string message, std::string mend = {});
  const std::vector<plan::Problem>& problems() const { return problems_; }

  // Gives `value` the type if it has none, and else converts it as Weir would.
  Sql convert(Sql value, SqlType type);
  // Nothing if the records have no such column, or not yet.
  std::optional<Sql> read(const Relation& input, const std::string& path);
  bool has_learned() const { return has_learned_; }

  // Sub-queries are named after it.
  void begin(std::string owner) { owner_ = std::move(owner); }
  // `shape`, read from a new sub-query that has its columns by their names.
  Relation define(Relation shape, std::string query);
  // Computes the columns of `input` in a new sub-query. `rest` follows its FROM.
  Relation settle(const Relation& input, std::string_view rest = {});
  // The records of all of them, which have the same key.
  Relation merge(std::vector<Relation> inputs);
  // The WITH clause that `relation` needs; may be empty.
  std::string preamble(const Relation& relation) const;

 private:
  struct SubQuery {
    std::string name;
    std::string text;
  };

  std::string owner_;
  std::vector<SubQuery> queries_;
  std::vector<plan::Problem> problems_;
  bool has_learned_ = false;
};

// SELECT with its columns and time, and its FROM.
std::string select_all(const Relation& relation);

}  // namespace weir::flink
