#include "config/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "base/value_text.h"
#include "config/yaml_hints.h"
#include "expr/parse.h"

namespace weir::config {
namespace {

namespace draft = plan::draft;

using Quantity = Result<std::int64_t>;

Quantity parse_period(std::string_view text) {
  Quantity period = parse_duration(text);
  return period && *period == 0 ? Error{"this duration must be more than 0"} : period;
}

Quantity parse_size(std::string_view text) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({{"", 1},
                                                                              {"b", 1},
                                                                              {"kb", 1e3},
                                                                              {"mb", 1e6},
                                                                              {"gb", 1e9},
                                                                              {"tb", 1e12},
                                                                              {"kib", 0x1p10},
                                                                              {"mib", 0x1p20},
                                                                              {"gib", 0x1p30},
                                                                              {"tib", 0x1p40}});
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const Value count = parse_number(text.substr(0, digits));
  const std::string name = to_lower(trim(text.substr(digits)));
  const auto unit = std::ranges::find_if(kUnits, [&](auto known) { return known.first == name; });
  if (count.is_null() || unit == kUnits.end()) {
    return Error{fmt::format("`{}` is not a size such as 512KiB, 64MiB or 2GB", text)};
  }
  const double bytes = count.number() * unit->second;
  if (bytes < 1 || bytes > 0x1p50) {
    return Error{"a size must be from 1 byte to 1024TiB"};
  }
  return static_cast<std::int64_t>(bytes);
}

Quantity parse_count(std::string_view text) {
  constexpr std::int64_t kGreatestCount = 1'000'000'000;  // Fits a 32-bit size_t.
  const Value count = parse_number(text);
  if (!count.is(Type::kInt) || count.as_int() < 1 || count.as_int() > kGreatestCount) {
    return Error{fmt::format("`{}` is not a whole number from 1 to {}", text, kGreatestCount)};
  }
  return count.as_int();
}

Quantity parse_boolean(std::string_view text) {
  if (text == "1" || equal_ignoring_case(text, "true")) {
    return 1;
  }
  if (text == "0" || equal_ignoring_case(text, "false")) {
    return 0;
  }
  return Error{fmt::format("`{}` is neither true nor false", text)};
}

Quantity parse_quantity(std::string_view text, const Key& key) {
  switch (key.takes) {
    case Takes::kDuration:
      return parse_duration(text);
    case Takes::kPeriod:
      return parse_period(text);
    case Takes::kSize:
      return parse_size(text);
    case Takes::kCount:
      return parse_count(text);
    case Takes::kBoolean:
      return parse_boolean(text);
    case Takes::kChoice: {
      const std::vector<std::string_view> words = split_words(key.words);
      const auto found = std::ranges::find(words, text);
      if (found == words.end()) {
        return Error{fmt::format("`{}` cannot be `{}`", key.name, text)};
      }
      return found - words.begin();
    }
    default:
      bug("a key is read as a quantity, but takes none");
  }
}

Value scalar_value(const Node& node) {
  if (node.quoted) {
    return Value::text(node.text);
  }
  if (node.text == "true" || node.text == "false") {
    return Value::boolean(node.text == "true");
  }
  const Value number = parse_number(node.text);
  return number.is_number() ? number : Value::text(node.text);
}

std::optional<expr::Node> parse_code(const Node& node, Report& report) {
  const bool spells_null = node.is(Node::Kind::kNull) && !node.text.empty();
  if (!spells_null && !expect_scalar(node, "an expression", report)) {
    return std::nullopt;
  }
  auto tree = expr::parse_expression(node.text);
  if (!tree) {
    report.error(node, tree.error());
    return std::nullopt;
  }
  return std::move(*tree);
}

// A nested field goes by its last name, as in SQL.
std::optional<draft::Field> read_listed_field(const Node& node, Report& report) {
  if (!expect_scalar(node, "a field", report)) {
    return std::nullopt;
  }
  const bool is_word = !node.text.empty() && std::ranges::all_of(node.text, [](char c) {
    return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  });
  const std::optional<expr::Node> tree =
      is_word ? expr::Node::field(node.text) : parse_code(node, report);
  if (!tree) {
    return std::nullopt;
  }
  if (tree->kind != expr::Node::Kind::kField && tree->kind != expr::Node::Kind::kMember) {
    report.error(node, "this is an expression, where a field is expected",
                 "name it in a map, as in {name: expression}, or put an odd field name in `...`");
    return std::nullopt;
  }
  return draft::Field{{tree->name, node.id}, {*tree, node.id}};
}

std::optional<draft::Fields> read_field_list(std::span<const Node* const> items, Report& report) {
  draft::Fields fields;
  std::set<std::string> names;
  for (const Node* item : items) {
    std::optional<draft::Field> field = read_listed_field(*item, report);
    if (field && names.insert(field->name.text).second) {
      fields.push_back(std::move(*field));
    } else if (field) {
      report.error(*item, fmt::format("the field `{}` is repeated", field->name.text),
                   "list it once, or give each a name in a map");
    }
  }
  return fields.size() == items.size() ? std::optional(std::move(fields)) : std::nullopt;
}

// A word or a number by itself is more likely a slip in a fixed value than a field's name.
bool is_bare(std::string_view text, const expr::Node& tree) {
  const bool is_word =
      tree.kind == expr::Node::Kind::kField && text.find_first_of("(`") == std::string_view::npos;
  return is_word || tree.kind == expr::Node::Kind::kLiteral || parse_number(text).is_number() ||
         to_lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") ==
             std::string::npos;
}

}  // namespace

bool holds_expression(const Node& node, const Key& key) {
  if (!key.or_expression || !node.is(Node::Kind::kScalar) || parse_quantity(node.text, key)) {
    return false;
  }
  const auto tree = expr::parse_expression(node.text);
  return tree ? !is_bare(node.text, *tree) : node.text.find('(') != std::string::npos;
}

void report_mismatch(const Node& node, std::string_view wanted, Report& report, std::string mend) {
  constexpr auto kFound = std::to_array<std::string_view>({"nothing", "text", "a list", "a map"});
  if (!node.is(Node::Kind::kBroken)) {
    report.error(node,
                 fmt::format("expected {}, but found {}", wanted,
                             kFound.at(static_cast<std::size_t>(node.kind))),
                 std::move(mend));
  }
}

bool expect_scalar(const Node& node, std::string_view wanted, Report& report) {
  if (node.is(Node::Kind::kScalar)) {
    return true;
  }
  if (node.is(Node::Kind::kMap) && node.place.file->text[node.place.offset] == '{') {
    report.error(node, fmt::format("expected {}, but {}", wanted, kUnquotedBrace),
                 std::string(kQuoteIt));
  } else {
    report_mismatch(node, wanted, report);
  }
  return false;
}

std::optional<std::int64_t> read_quantity(const Node& node, const Key& key, Report& report) {
  if (!expect_scalar(node, fmt::format("a value for `{}`", key.name), report)) {
    return std::nullopt;
  }
  const Quantity quantity = parse_quantity(node.text, key);
  if (quantity) {
    return *quantity;
  }
  if (key.takes == Takes::kChoice) {
    report.error(node, quantity.error().message,
                 plan::suggest_among(node.text, split_words(key.words)));
  } else {
    report.error(node, quantity.error().message,
                 key.words.empty() ? "" : fmt::format("`{}` also takes `{}`", key.name, key.words));
  }
  return std::nullopt;
}

std::optional<std::string> read_text(const Node& node, const Key& key, Report& report) {
  if (!expect_scalar(node, fmt::format("text for `{}`", key.name), report)) {
    return std::nullopt;
  }
  if (key.takes == Takes::kFile && !node.text.empty()) {
    const auto path = std::filesystem::path(node.place.file->path).parent_path() / node.text;
    std::error_code failure;
    const auto whole = std::filesystem::absolute(path, failure);
    return (failure ? path : whole).string();
  }
  if (const Status status = key.takes == Takes::kTopic ? check_topic(node.text) : Status();
      !status) {
    report.error(node, status.error().message);
    return std::nullopt;
  }
  return node.text;
}

Value value_of(const Node& node, Arena& arena) {
  if (node.is(Node::Kind::kList)) {
    const std::span<Value> items = arena.allocate<Value>(node.items.size());
    std::ranges::transform(node.items, items.begin(),
                           [&](const Node* item) { return value_of(*item, arena); });
    return Value::list(items);
  }
  if (node.is(Node::Kind::kMap)) {
    const std::span<Member> members = arena.allocate<Member>(node.entries.size());
    std::ranges::transform(node.entries, members.begin(), [&](const Node::Entry& entry) {
      return Member{entry.key->text, value_of(*entry.value, arena)};
    });
    return Value::map(members);
  }
  return node.is(Node::Kind::kScalar) ? scalar_value(node) : Value();
}

void check_name(const Node& scalar, Report& report) {
  constexpr std::size_t kLongestName = 200;
  const std::string& name = scalar.text;
  if (name.empty() || printable(name, kLongestName) != name) {
    report.error(scalar, fmt::format("a name must be 1 to {} bytes of plain text", kLongestName));
  } else if (name.starts_with('$')) {
    report.error(scalar, "names that start with $ are Weir's own", "choose another");
  }
}

plan::draft::Code read_code(const Node& node, Report& report) {
  return {parse_code(node, report).value_or(expr::Node()), node.id};
}

plan::draft::Template read_template(const Node& node, Report& report) {
  if (expect_scalar(node, "text", report)) {
    const auto syntax = expr::parse_template(node.text);
    if (syntax) {
      return {*syntax, node.id};
    }
    report.error(node, syntax.error());
  }
  return {{.text_after = "?"}, node.id};
}

std::optional<plan::draft::Fields> read_fields(const Node& node, const Key& key, Report& report) {
  if (node.is(Node::Kind::kMap)) {
    draft::Fields fields;
    for (const auto& [name, value] : node.entries) {
      fields.push_back({{name->text, name->id}, read_code(*value, report)});
    }
    return fields;
  }
  if (key.takes == Takes::kFields) {
    report_mismatch(node, "a map of names to expressions", report);
    return std::nullopt;
  }
  return read_field_list(node.is(Node::Kind::kList) ? node.items : std::vector{&node}, report);
}

}  // namespace weir::config
