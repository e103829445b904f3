// A query as written, with no name resolved. Offsets are into the query's text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "expr/syntax.h"
#include "plan/aggregate.h"
#include "plan/match.h"
#include "plan/pattern.h"

namespace weir::sql {

using expr::Node;

struct Word {
  std::string text;
  std::size_t offset = 0;
};

// An entry of SELECT, MEASURES or DEFINE.
struct Item {
  Node value;
  Word name;  // The text is empty if none was given.
};

// What follows OVER. In an expression it is a call of kOverCall, whose operands are the aggregate
// and its place in the query's `overs`.
struct Over {
  Word name;  // If it is only named here, or is an entry of WINDOW.
  std::vector<Node> partition;
  Node order;
  plan::PerRecordWindow frame;
  std::size_t offset = 0;
};

inline constexpr std::string_view kOverCall = "over ";  // No user can spell it.

// A window table function, or the short form.
struct Window {
  plan::WindowSpec spec;
  std::optional<Node> time;     // The short form has none.
  std::vector<Node> partition;  // Of a session.
  std::size_t offset = 0;
};

struct Recognize {
  std::vector<Node> partition;
  Node order;
  std::vector<Item> measures;
  plan::PatternRules rules;
  Word skip_to;
  plan::Match match;
  std::vector<Item> define;
  std::size_t offset = 0;
};

struct Select;

// The branches of UNION ALL.
using Query = std::vector<Select>;

struct Relation {
  Word name;  // The text is empty for a sub-query.
  Query query;
  std::optional<Window> window;
  std::optional<Recognize> recognize;
  Word alias;  // By default the name.
};

struct Join {
  Relation right;
  bool keeps_unmatched = false;
  std::optional<Node> as_of;
  std::optional<Node> on;
  std::vector<Word> shared;  // The columns of USING.
  std::size_t offset = 0;
};

struct Select {
  std::optional<Word> star;    // The table before `.*`; its text is empty for a lone `*`.
  std::size_t star_index = 0;  // How many of the items come before it.
  std::vector<Item> items;
  Relation from;
  std::vector<Join> joins;
  std::optional<Node> where;
  std::optional<std::size_t> grouped_at;
  std::vector<Node> group_by;
  std::optional<Window> window;
  std::optional<Node> having;
  std::vector<Over> overs;
  std::size_t offset = 0;
};

struct Span {
  std::size_t start = 0;
  std::size_t end = 0;
};

struct Statement {
  Query query;
  std::vector<Word> inputs;         // Every name that it reads from.
  std::set<std::size_t> durations;  // The offsets of the literals that have a unit of time.
  std::vector<Span> line_comments;
  bool uses_time = false;  // Its results may depend on the times of the records.
};

}  // namespace weir::sql
