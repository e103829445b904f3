// The only file that sees simdjson. Its DOM parser checks the whole text; On-Demand would not.
#include "base/json_parser.h"

#include <simdjson.h>

#include <algorithm>

#include "base/json_text.h"
#include "base/map_builder.h"

namespace weir {
namespace {

namespace dom = simdjson::dom;

constexpr std::size_t kFirstJsonCapacity = 1024;

// simdjson stops counting a container's size at 2^24 - 1.
template <typename Container>
std::size_t true_size(const Container& container) {
  std::size_t size = container.size();
  if (size >= simdjson::internal::JSON_COUNT_MASK) [[unlikely]] {
    size = 0;
    for (auto item = container.begin(); item != container.end(); ++item) {
      ++size;
    }
  }
  return size;
}

Value value_of(dom::element element, Arena& arena);

Value list_of(dom::array array, Arena& arena) {
  const std::span<Value> items = arena.allocate<Value>(true_size(array));
  std::size_t position = 0;
  for (const dom::element item : array) {
    items[position++] = value_of(item, arena);
  }
  return Value::list(items);
}

Value map_of(dom::object object, Arena& arena) {
  MapBuilder members(true_size(object), arena);
  for (const dom::key_value_pair member : object) {
    members.put(arena.copy(member.key), value_of(member.value, arena));
  }
  return members.map();
}

Value value_of(dom::element element, Arena& arena) {
  switch (element.type()) {
    case dom::element_type::INT64:
      return Value::integer(element.get_int64().value_unsafe());
    case dom::element_type::UINT64:
    case dom::element_type::DOUBLE:
      return Value::real(element.get_double().value_unsafe());
    case dom::element_type::STRING:
      return Value::text(arena.copy(element.get_string().value_unsafe()));
    case dom::element_type::BOOL:
      return Value::boolean(element.get_bool().value_unsafe());
    case dom::element_type::ARRAY:
      return list_of(element.get_array().value_unsafe(), arena);
    case dom::element_type::OBJECT:
      return map_of(element.get_object().value_unsafe(), arena);
    default:
      return {};
  }
}

// Names are short and mostly differ at once, so a loop beats a call to memcmp.
bool same_name(std::string_view left, std::string_view right) {
  return left.size() == right.size() && std::ranges::mismatch(left, right).in1 == left.end();
}

std::string_view json_flaw(simdjson::error_code error) {
  switch (error) {
    case simdjson::UTF8_ERROR:
      return "it is not UTF-8";
    case simdjson::EMPTY:
      return "it is blank";
    case simdjson::NUMBER_ERROR:
      return "a number is malformed";
    case simdjson::UNCLOSED_STRING:
      return "a string has no end";
    case simdjson::STRING_ERROR:
      return "a string has a bad escape";
    case simdjson::UNESCAPED_CHARS:
      return "a string holds a raw control character";
    default:
      return "a bracket, comma, quote or value is missing or misplaced";
  }
}

}  // namespace

struct JsonParser::Parts {
  dom::parser parser;
  std::size_t max_depth = 0;
  std::string mended;

  // Leaves the document in `parser`, and in `text` what it was made from.
  simdjson::error_code load(std::string_view& text, Arena& arena) {
    const simdjson::error_code error = parser.parse(text.data(), text.size()).error();
    return error == simdjson::SUCCESS ? error : load_mended(text, error, arena);
  }

  simdjson::error_code load_mended(std::string_view& text, simdjson::error_code error,
                                   Arena& arena) {
    if (!mend_numbers(text, mended)) {
      return error;
    }
    text = arena.copy(mended);
    return parser.parse(text.data(), text.size()).error();
  }

  Unreadable explain(simdjson::error_code error) const {
    if (error == simdjson::DEPTH_ERROR) {
      return {Drop::kTooDeep, "it is nested deeper than " + std::to_string(max_depth) + " levels"};
    }
    if (error == simdjson::CAPACITY || error == simdjson::MEMALLOC) {
      return {Drop::kTooLarge, "it is too large to parse"};
    }
    return {Drop::kUnreadable, "invalid JSON: " + std::string(json_flaw(error))};
  }
};

JsonParser::JsonParser(std::size_t max_depth) : parts_(std::make_unique<Parts>()) {
  parts_->max_depth = max_depth;
  // simdjson counts the document itself as a level.
  check(parts_->parser.allocate(kFirstJsonCapacity, max_depth + 1) == simdjson::SUCCESS,
        "no memory for a JSON parser");
}

JsonParser::~JsonParser() = default;

std::size_t JsonParser::max_depth() const { return parts_->max_depth; }

Result<Value, Unreadable> JsonParser::parse(std::string_view text, Arena& arena) {
  text = text.empty() ? " " : without_byte_order_mark(text);
  if (const simdjson::error_code error = parts_->load(text, arena); error != simdjson::SUCCESS) {
    return parts_->explain(error);
  }
  return value_of(parts_->parser.doc.root(), arena);
}

Result<std::string_view, Unreadable> JsonParser::pick(std::string_view object,
                                                      std::span<const Pick> picks,
                                                      std::span<Value> slots, Arena& arena) {
  if (const simdjson::error_code error = parts_->load(object, arena); error != simdjson::SUCCESS) {
    return parts_->explain(error);
  }
  const dom::object members = parts_->parser.doc.root().get_object().value_unsafe();
  for (auto member = members.begin(), end = members.end(); member != end; ++member) {
    const std::string_view name = member.key();
    for (const Pick& wanted : picks) {
      if (same_name(name, wanted.name)) {
        slots[wanted.slot] = value_of(member.value(), arena);
        break;
      }
    }
  }
  return object;
}

}  // namespace weir
