#include "config/schema.h"

#include <fmt/format.h>

#include <array>

#include "base/json_writer.h"
#include "base/value_text.h"
#include "config/readers.h"

namespace weir::config {
namespace {

// The schemas that keys are made from. `variable` is text that reads the environment.
constexpr auto kValueSchemas = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"scalar", R"({"type":["string","number","boolean"]})"},
    {"scalars", R"({"type":["string","number","boolean","array"],)"
                R"("items":{"$ref":"#/definitions/scalar"}})"},
    {"variable", R"({"type":"string","pattern":"\\$\\{"})"},
    {"duration", R"({"anyOf":[{"type":"integer","minimum":0},)"
                 R"({"type":"string","pattern":"^ *([0-9]+|([0-9.]+ *[^0-9. ]+ *)+)$"}]})"},
    {"size", R"({"type":["string","integer"],"minimum":1,)"
             R"("pattern":"^[0-9.]+ *(([KkMmGgTt][Ii]?)?[Bb])?$"})"},
    {"count", R"({"type":["integer","string"],"minimum":1,"pattern":"^[0-9]+$"})"},
    {"rate", R"({"type":["number","string"],"exclusiveMinimum":0,"pattern":"^[0-9.]+$"})"},
    {"boolean", R"({"enum":[true,false,1,0,"true","false"]})"},
    {"fields", R"({"type":"object",)"
               R"("additionalProperties":{"type":["string","number","boolean","null"]}})"},
    {"topic_or_table", R"({"anyOf":[{"required":["topic"]},{"required":["table"]}]})"},
    // Which kinds and options there are depends on the plugins, so any one other key will do.
    {"plugin_output",
     R"({"type":"object","propertyNames":{"not":{"enum":["broker","qos","retain",)"
     R"("discovery","discovery_prefix","units","table","keep"]}},)"
     R"("not":{"propertyNames":{"enum":["name","topic","payload","format","expire","<<"]}},)"
     R"("additionalProperties":{"type":["string","object","array","null"]}})"},
});

std::string reference(std::string_view name) {
  return fmt::format(R"({{"$ref":"#/definitions/{}"}})", name);
}

// As YAML reads the word when it has no quotes.
Value word_value(std::string_view word) {
  if (word == "true" || word == "false") {
    return Value::boolean(word == "true");
  }
  const Value number = parse_number(word);
  return number.is_number() ? number : Value::text(word);
}

std::string one_of_words(std::string_view words) {
  std::vector<Value> values;
  for (const std::string_view word : split_words(words)) {
    values.push_back(word_value(word));
    if (!values.back().is(Type::kText)) {
      values.push_back(Value::text(word));
    }
  }
  return fmt::format(R"({{"enum":{}}})", to_json(Value::list(values)));
}

// A value of the key fits any one of these.
std::vector<std::string> forms_of(const Key& key) {
  const std::string variable = reference("variable");
  std::string section = key.section != nullptr ? reference(key.section->name) : "";
  if (key.section == &kOutputSection) {
    section = fmt::format(R"({{"anyOf":[{{"allOf":[{},{}]}},{}]}})", section,
                          reference("topic_or_table"), reference("plugin_output"));
  }
  if (key.or_expression) {
    // Any text but a word or number by itself, which is a slip unless it is of the key's kind.
    std::string expression = R"({"type":"string","not":{"pattern":"^([A-Za-z0-9_-]*|[0-9.-]+)$"}})";
    if (key.takes == Takes::kChoice) {
      return {std::move(expression)};
    }
    return {reference("duration"), std::move(expression)};
  }
  switch (key.takes) {
    case Takes::kTexts:
      return {reference("scalars")};
    case Takes::kDuration:
    case Takes::kPeriod:
      return {reference("duration"), variable};
    case Takes::kSize:
      return {reference("size"), variable};
    case Takes::kCount:
      return {reference("count"), variable};
    case Takes::kRate:
      return {reference("rate"), variable};
    case Takes::kBoolean:
      return {reference("boolean"), variable};
    case Takes::kChoice:
      return {variable};
    case Takes::kFields:
      return {reference("fields")};
    case Takes::kFieldList:
      return {reference("fields"), reference("scalars")};
    case Takes::kSection:
      return {section};
    case Takes::kSections:
      return {section, fmt::format(R"({{"type":"array","items":{}}})", section)};
    case Takes::kList:
      return {fmt::format(R"({{"type":["array","null"],"items":{}}})", section)};
    case Takes::kNamed:
      if (key.section == &kOutputSection) {
        section = fmt::format(R"({{"anyOf":[{0},{{"type":"array","items":{0}}}]}})", section);
      }
      return {fmt::format(R"({{"type":["object","null"],"additionalProperties":{}}})", section)};
    case Takes::kAnything:
      return {"{}"};
    default:
      return {reference("scalar")};
  }
}

// Writes members into an object that is open.
void write_key(const Key& key, JsonWriter& json) {
  json.key("description").text(key.help);
  if (!key.fallback.empty()) {
    json.key("default").value(word_value(key.fallback));
  }
  json.key("anyOf").begin_list();
  if (!key.words.empty()) {
    json.raw(one_of_words(key.words));
  }
  for (const std::string& form : forms_of(key)) {
    json.raw(form);
  }
  json.end_list();
}

void write_required(std::string_view names, JsonWriter& json) {
  json.key("required").begin_list();
  for (const std::string_view name : split_words(names)) {
    json.text(name);
  }
  json.end_list();
}

// Which inputs there are depends on the plugins, so any one other key may stand in for `topic`.
void write_topic_or_input(const Keys& keys, JsonWriter& json) {
  std::vector<Value> names{Value::text("<<")};
  for (const Key& key : keys.keys) {
    names.push_back(Value::text(key.name));
  }
  json.key("additionalProperties")
      .raw(R"({"anyOf":[{"type":"object"},{"type":"string","pattern":":|[$][{]"}]})");
  json.key("if").raw(
      fmt::format(R"({{"propertyNames":{{"enum":{}}}}})", to_json(Value::list(names))));
  json.key("then").raw(R"({"required":["topic"]})");
  json.key("else").raw(R"({"not":{"required":["topic"]}})");
}

// Writes members into an object that is open. A shorthand is text, so `required` does not bind it.
void write_keys(const Keys& keys, JsonWriter& json) {
  json.key("type").begin_list();
  json.text("object");
  if (!keys.shorthand.empty()) {
    json.text("string");
  } else if (keys.required.empty()) {
    json.text("null");
  }
  json.end_list();
  json.key("properties").begin_object();
  for (const Key& key : keys.keys) {
    json.key(key.name).begin_object();
    write_key(key, json);
    json.end_object();
  }
  json.end_object();
  json.key("patternProperties").begin_object();
  json.key("^<<$").raw("{}");
  if (!keys.spare_prefix.empty()) {
    json.key(fmt::format("^{}", keys.spare_prefix)).raw("{}");
  }
  json.end_object();
  if (&keys == &kSourceSection) {
    write_topic_or_input(keys, json);
    return;
  }
  json.key("additionalProperties").boolean(false);
  if (keys.instead.empty()) {
    write_required(keys.required, json);
    return;
  }
  json.key("oneOf").begin_list();
  for (const std::string_view names : {keys.required, keys.instead}) {
    json.begin_object();
    write_required(names, json);
    json.end_object();
  }
  json.end_list();
}

}  // namespace

std::string json_schema() {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("$schema").text("http://json-schema.org/draft-07/schema#");
  json.key("title").text("Weir configuration");
  write_keys(kFileSection, json);
  json.key("definitions").begin_object();
  for (const auto& [name, schema] : kValueSchemas) {
    json.key(name).raw(schema);
  }
  for (const Keys* section : all_sections()) {
    json.key(section->name).begin_object();
    write_keys(*section, json);
    json.end_object();
  }
  json.end_object();
  json.end_object();
  return text;
}

}  // namespace weir::config
