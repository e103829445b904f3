#include "sql/scope.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "plan/compile.h"

namespace weir::sql {
namespace {

Node own_column(const std::string& name, std::size_t offset) {
  if (name.starts_with('$')) {
    return {.kind = Node::Kind::kProperty, .name = to_lower(name.substr(1)), .offset = offset};
  }
  return field_node(name, offset);
}

bool lists(const Side& side, const std::string& name) {
  return side.stage.columns && among(*side.stage.columns, name);
}

}  // namespace

void unqualify(Node& tree, const std::string& table) {
  walk(tree, [&](Node& node) {
    const bool qualified = node.kind == Node::Kind::kMember && is_field(node.operands[0], table);
    if (qualified) {
      node = own_column(node.name, node.operands[0].offset);
    }
    return qualified;
  });
}

void Scope::add(Side side) {
  if (!sides_.empty() && side.alias.text.empty()) {
    builder_.fail(
        {side.alias.offset, "a sub-query needs a name to be joined", "add AS and a name"});
  } else if (find(side.alias.text)) {
    builder_.fail({side.alias.offset, fmt::format("there are two tables `{}`", side.alias.text),
                   "give each a name of its own, with AS"});
  }
  sides_.push_back(std::move(side));
}

std::optional<std::size_t> Scope::find(std::string_view alias) const {
  const auto found =
      std::ranges::find_if(sides_, [&](const Side& side) { return side.alias.text == alias; });
  return found == sides_.end() ? std::nullopt : std::optional<std::size_t>(found - sides_.begin());
}

std::optional<std::size_t> Scope::qualifier_of(const Node& node) const {
  const bool is_path =
      node.kind == Node::Kind::kMember && node.operands[0].kind == Node::Kind::kField;
  return is_path ? find(node.operands[0].name) : std::nullopt;
}

// A source has no schema, so it may have any column that no other table is known to have.
std::vector<std::size_t> Scope::owners_of(const std::string& name, std::size_t joined) const {
  const Stage& first = sides_.front().stage;
  if (first.keyed_by(name) || first.tells_time(Node::field(name))) {
    return {0};
  }
  std::vector<std::size_t> known;
  std::vector<std::size_t> possible;
  for (std::size_t i = 0; i < joined; ++i) {
    if (among(sides_[i].shared, name)) {
      return {0};
    }
    if (lists(sides_[i], name)) {
      known.push_back(i);
    } else if (!sides_[i].stage.columns) {
      possible.push_back(i);
    }
  }
  return known.empty() ? possible : known;
}

Scope::Reach Scope::reach(const Node& tree) const {
  Reach reach;
  walk(tree, [&](const Node& node) {
    if (const std::optional<std::size_t> side = qualifier_of(node)) {
      reach.sides.insert(*side);
      return true;
    }
    if (node.kind == Node::Kind::kField) {
      const std::vector<std::size_t> owners = owners_of(node.name, size());
      if (owners.size() == 1) {
        reach.sides.insert(owners.front());
      } else {
        reach.vague = true;
      }
    }
    return false;
  });
  return reach;
}

std::optional<std::size_t> Scope::time_of(const Node& node) const {
  const Reach read = reach(node);
  if (read.sides.size() != 1) {
    return std::nullopt;
  }
  const std::size_t index = *read.sides.begin();
  Node own = node;
  unqualify(own, sides_[index].alias.text);
  return sides_[index].stage.tells_time(own) ? std::optional(index) : std::nullopt;
}

Node Scope::column(std::size_t index, const std::string& name, std::size_t offset) {
  Side& side = sides_[index];
  const bool is_property = name.starts_with('$') && !lists(side, name);
  if (is_property && side.is_table) {
    builder_.fail({offset, fmt::format("the rows of a table have no `{}`", name), ""});
  } else if (is_property && !among(side.properties, name) &&
             (index > 0 || (name == "$time" && !keeps_time_))) {
    side.properties.push_back(name);
  }
  if (index == 0 || among(side.shared, name)) {
    if (find(name).value_or(0) > 0) {
      builder_.fail({offset, fmt::format("`{}` names both a column and a joined table", name),
                     "give the table another name, with AS"});
    }
    if (name.starts_with('$') && !is_property) {
      return field_node(name, offset);
    }
    return name == "$time" && !keeps_time_ ? field_node(saved_time(), offset)
                                           : own_column(name, offset);
  }
  if (const auto& columns = side.stage.columns;
      columns && !is_property && !lists(side, name) && !side.stage.keyed_by(name)) {
    const std::vector<std::string_view> known(columns->begin(), columns->end());
    builder_.fail({offset, fmt::format("`{}` has no column `{}`", side.alias.text, name),
                   plan::suggest_among(name, known)});
  }
  return make_node(Node::Kind::kMember, name, {field_node(side.alias.text, offset)});
}

Node Scope::unqualified(const Node& field, std::size_t joined) {
  const std::vector<std::size_t> owners = owners_of(field.name, joined);
  if (owners.size() < 2) {
    return column(owners.empty() ? 0 : owners.front(), field.name, field.offset);
  }
  if (lists(sides_[owners.front()], field.name)) {
    builder_.fail({field.offset, fmt::format("more than one table has a column `{}`", field.name),
                   fmt::format("write {}.{}", sides_[owners.front()].alias.text, field.name)});
  }
  Node first_found{.kind = Node::Kind::kCall, .name = "coalesce", .offset = field.offset};
  for (const std::size_t owner : owners) {
    first_found.operands.push_back(column(owner, field.name, field.offset));
  }
  return first_found;
}

void Scope::resolve(Node& tree, std::size_t joined) {
  walk(tree, [&](Node& node) {
    if (const std::optional<std::size_t> side = qualifier_of(node)) {
      const Node& table = node.operands[0];
      if (*side >= joined) {
        builder_.fail({table.offset, fmt::format("`{}` is joined only later", table.name), ""});
      }
      node = column(*side, node.name, table.offset);
      return true;
    }
    if (node.kind == Node::Kind::kField && size() > 1 && !is_bound(node)) {
      node = unqualified(node, joined);
      return true;
    }
    return false;
  });
}

}  // namespace weir::sql
