// The tables of one FROM, and what a column's name means among them. For sql/ only.
//
// A record is the first table's. The row of each other one is a field of it, named after the table.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sql/builder.h"

namespace weir::sql {

// Turns each `table.x` into `x`.
void unqualify(Node& tree, const std::string& table);

struct Side {
  Word alias;
  Stage stage;
  bool is_table = false;
  Names properties;  // Those that are read, such as `$time`, and so need a field to travel in.
  Names shared;      // Columns that a join has made equal to the first table's of the same name.
};

class Scope {
 public:
  // `keeps_time` says that a joined record still has the time of the first table's.
  Scope(bool keeps_time, Builder& builder) : keeps_time_(keeps_time), builder_(builder) {}

  void add(Side side);
  std::size_t size() const { return sides_.size(); }
  Side& operator[](std::size_t index) { return sides_[index]; }
  std::optional<std::size_t> find(std::string_view alias) const;

  // The tables that `tree` certainly reads, and whether it has a column that any of them may have.
  struct Reach {
    std::set<std::size_t> sides;
    bool vague = false;
  };
  Reach reach(const Node& tree) const;
  // The table whose time `node` is.
  std::optional<std::size_t> time_of(const Node& node) const;

  // Rewrites `tree` to read a record of the first `joined` tables.
  void resolve(Node& tree, std::size_t joined);
  // The field that keeps the first table's time, once a join has changed the record's.
  std::string saved_time() const { return sides_.front().alias.text + ".$time"; }

 private:
  std::optional<std::size_t> qualifier_of(const Node& node) const;
  std::vector<std::size_t> owners_of(const std::string& name, std::size_t joined) const;
  Node column(std::size_t index, const std::string& name, std::size_t offset);
  Node unqualified(const Node& field, std::size_t joined);

  bool keeps_time_;
  Builder& builder_;
  std::vector<Side> sides_;
};

}  // namespace weir::sql
