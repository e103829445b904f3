#include "replay/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/suggest.h"
#include "base/text.h"
#include "codec/decoder.h"

namespace weir::replay {
namespace {

using NameSet = std::set<std::string_view>;

bool is_key(std::string_view name, const plan::Plan& plan, const plan::Source& source) {
  const auto copies_column = [&](const plan::Assignment& field) {
    return field.value.text() == name ||
           (field.value.as_slot() && field.value.fields().front() == name);
  };
  return std::ranges::any_of(plan.pipelines, [&](const plan::Pipeline& pipeline) {
    return std::ranges::any_of(pipeline.key, [&](const plan::Assignment& key) {
      return copies_column(key) || std::ranges::any_of(source.fields, [&](const auto& field) {
               return field.name == key.name && copies_column(field);
             });
    });
  });
}

bool tells_time(std::string_view name, const plan::Source& source) {
  const auto reads = [](const expr::Expression& expression, std::string_view field) {
    return expression.text() == field || std::ranges::count(expression.fields(), field) > 0;
  };
  return source.time && (reads(*source.time, name) ||
                         std::ranges::any_of(source.fields, [&](const plan::Assignment& field) {
                           return reads(*source.time, field.name) && reads(field.value, name);
                         }));
}

// Such a column must reach its pattern as it was written.
bool is_parsed_by_pattern(std::string_view name, std::string_view configuration) {
  constexpr std::string_view kCall = "parse_time(";
  for (std::size_t at = configuration.find(kCall); at != std::string_view::npos;
       at = configuration.find(kCall, at + 1)) {
    const std::string_view arguments = configuration.substr(at + kCall.size());
    if (arguments.substr(0, arguments.find('%')).find(name) != std::string_view::npos) {
      return true;
    }
  }
  return false;
}

// Each `field.a.b` in the configuration.
void add_paths(const std::string& field, std::string_view configuration,
               std::vector<std::string>& names) {
  const auto ends_path = [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '_' && c != '.';
  };
  for (std::size_t at = configuration.find(field + "."); at != std::string_view::npos;
       at = configuration.find(field + ".", at + 1)) {
    const std::string_view rest = configuration.substr(at);
    names.emplace_back(rest.begin(), std::ranges::find_if(rest, ends_path));
  }
}

// The names that `name` would be nested under: `a` and `a.b`, for `a.b.c`.
std::vector<std::string_view> parents_of(std::string_view name) {
  std::vector<std::string_view> parents;
  for (std::size_t dot = name.find('.'); dot != std::string_view::npos;
       dot = name.find('.', dot + 1)) {
    parents.push_back(name.substr(0, dot));
  }
  return parents;
}

// `a.b` cannot be both a value and the parent of `a.b.c`. The longer name nests only if the
// configuration mentions it; the loser stays one field, with dots in its name.
NameSet unnestable(const NameSet& names, const plan::Plan& plan) {
  NameSet losers;
  for (const std::string_view name : names) {
    if (static_cast<std::size_t>(std::ranges::count(name, '.')) >= plan.limits.depth) {
      losers.insert(name);
      continue;
    }
    for (const std::string_view parent : parents_of(name)) {
      if (names.contains(parent)) {
        losers.insert(plan.expanded.find(name) == std::string::npos ? name : parent);
      }
    }
  }
  return losers;
}

}  // namespace

std::vector<std::string> names_read(const plan::Plan& plan, const plan::Source& source,
                                    const std::optional<std::string>& arrival_column) {
  std::vector<std::string> names;
  for (const Layout::Field& field : source.layout->fields()) {
    if (field.wanted || codec::is_named_level(source, field.name)) {
      names.push_back(field.name);
      add_paths(field.name, plan.expanded, names);
    }
  }
  if (arrival_column) {
    names.push_back(*arrival_column);
  }
  return names;
}

std::vector<std::string> key_columns(const plan::Plan& plan, const plan::Source& source) {
  std::set<std::string> names;
  for (const TopicPattern& topic : source.topics) {
    names.insert(topic.names().begin(), topic.names().end());
  }
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    for (const plan::Assignment& key : pipeline.key) {
      names.insert(key.value.fields().begin(), key.value.fields().end());
    }
  }
  for (const plan::Assignment& field : std::views::reverse(source.fields)) {
    if (names.contains(field.name)) {
      names.insert(field.value.fields().begin(), field.value.fields().end());
    }
  }
  return {names.begin(), names.end()};
}

std::optional<textfile::Use> special_use(std::string_view name, const plan::Plan& plan,
                                         const plan::Source& source) {
  if (codec::is_named_level(source, name) || is_parsed_by_pattern(name, plan.expanded)) {
    return textfile::Use::kText;
  }
  if (is_key(name, plan, source)) {
    return textfile::Use::kKey;
  }
  return tells_time(name, source) ? std::optional(textfile::Use::kTime) : std::nullopt;
}

std::vector<std::string> missing_columns(std::span<const std::string_view> names,
                                         const plan::Source& source) {
  std::vector<std::string> warnings;
  for (const Layout::Field& field : source.layout->fields()) {
    const bool is_level = codec::is_named_level(source, field.name);
    const auto stands_for_it = [&](std::string_view name) {
      return name == field.name || name.starts_with(field.name + ".");
    };
    // For `flow.rate`, no column is needed if a step such as a join makes the field `flow`.
    const bool is_made = !source.layout->find(field.name.substr(0, field.name.find('.')));
    if (names.empty() || is_made || !(is_level || (field.wanted && source.each.empty())) ||
        std::ranges::any_of(names, stands_for_it)) {
      continue;
    }
    const std::optional<std::string_view> closest = closest_word(field.name, names);
    warnings.push_back(
        fmt::format("no column stands for the {} of source `{}`, so it is null in every row{}",
                    is_level ? "level {" + field.name + "}" : "field `" + field.name + "`",
                    source.name, closest ? "; the nearest is `" + printable(*closest) + "`" : ""));
  }
  return warnings;
}

// A column, by the part of its name that is still to be nested.
struct Columns::Placed {
  std::string_view name;
  bool nests = false;
  std::size_t column = 0;

  std::string_view parent() const { return nests ? name.substr(0, name.find('.')) : name; }
};

Columns::Columns(std::span<const std::string_view> names, const plan::Plan& plan,
                 const plan::Source& source) {
  const NameSet flat = unnestable({names.begin(), names.end()}, plan);
  std::vector<Placed> placed;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::string_view name = names[column];
    const bool nests = !flat.contains(name) && name.find('.') != std::string_view::npos;
    if (nests) {
      placed.push_back({name, true, column});
    }
    // The configuration may also quote the whole name, as one field.
    if (!name.empty() && (!nests || source.layout->find(name))) {
      placed.push_back({name, false, column});
    }
  }
  fields_ = arrange(placed);
}

// Keeps the order of the header, except that a nested column joins the first of its parent.
Value Columns::arrange(const std::vector<Placed>& columns) {
  std::map<std::string_view, std::vector<Placed>> children;
  for (const Placed& placed : columns) {
    if (const std::string_view parent = placed.parent(); parent != placed.name) {
      children[parent].push_back(placed);
      children[parent].back().name.remove_prefix(parent.size() + 1);
    }
  }
  const std::span<Member> members = arena_.allocate<Member>(columns.size());
  std::size_t count = 0;
  for (const Placed& placed : columns) {
    const auto family = children.find(placed.parent());
    if (family == children.end()) {
      members[count] = {placed.name, {}};
      leaves_.push_back({placed.column, &members[count++].value});
    } else if (!family->second.empty()) {
      members[count++] = {placed.parent(), arrange(family->second)};
      family->second.clear();
    }
  }
  return Value::map(members.first(count));
}

Value Columns::fields_of(std::span<const Value> row) {
  for (const Leaf& leaf : leaves_) {
    *leaf.value = row[leaf.column];
  }
  return fields_;
}

}  // namespace weir::replay
