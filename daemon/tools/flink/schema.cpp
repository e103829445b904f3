#include "flink/schema.h"

#include <fmt/core.h>

#include <algorithm>

#include "codec/capture.h"
#include "codec/decoder.h"
#include "steps/fields.h"
#include "textfile/line_reader.h"

namespace weir::flink {
namespace {

// Payloads whose member names are data would never stop adding some.
constexpr std::size_t kMostColumns = 1000;

// Every number is a DOUBLE, as a sample of whole numbers promises nothing of the next one.
SqlType type_of_sample(Value value) {
  if (value.is_null()) {
    return SqlType::kUnknown;
  }
  if (value.is_number()) {
    return SqlType::kDouble;
  }
  return value.is(Type::kBool) ? SqlType::kBool : SqlType::kText;
}

void learn(Value map, const std::string& prefix, Schema& schema) {
  for (const Member& member : map.as_map()) {
    const std::string path = prefix + std::string(member.name);
    if (member.value.is(Type::kList) || member.name.find('.') != std::string_view::npos) {
      schema.left_out.insert(path);
    } else if (member.value.is(Type::kMap)) {
      learn(member.value, path + ".", schema);
    } else if (const SqlType seen = type_of_sample(member.value); seen != SqlType::kUnknown) {
      // A STRING column takes any JSON value, and is converted where it is read.
      SqlType& known = schema.columns[path];
      known = known == SqlType::kUnknown || known == seen ? seen : SqlType::kText;
    }
  }
}

bool wants(const plan::Source& source, std::string_view topic) {
  std::vector<std::string_view> levels;
  const auto matches = [&](const TopicPattern& pattern) { return pattern.match(topic, levels); };
  return std::ranges::any_of(source.topics, matches) &&
         std::ranges::none_of(source.exclude, matches);
}

void learn_from(const codec::Captured& message, const plan::Source& source, JsonParser& json,
                Schema& schema) {
  Arena arena;
  codec::Decoder decoder(source, json);
  if (const auto records = decoder.decode(message.payload, arena)) {
    for (const Record& record : *records) {
      learn(steps::fields_of(record, *source.layout, arena), "", schema);
      schema.sampled = true;
    }
  }
}

}  // namespace

bool Schema::has_members(const std::string& path) const {
  const auto next = columns.lower_bound(path + ".");
  return next != columns.end() && next->first.starts_with(path + ".");
}

Result<std::vector<Schema>> read_sample(const plan::Plan& plan, const std::string& capture,
                                        const std::string& encoding) {
  // A payload may be written in base64, or with every byte escaped.
  auto lines = textfile::LineReader::open(
      capture, static_cast<std::size_t>(8 * plan.limits.payload), {encoding});
  if (const Status is_text = lines ? lines->check_start() : lines.error(); !is_text) {
    return Error{capture + ": " + is_text.error().message};
  }
  std::vector<Schema> schemas(plan.sources.size());
  JsonParser json(plan.limits.depth);
  codec::CaptureReader reader;
  while (const std::optional<textfile::LineReader::Line> line = lines->next()) {
    if (line->text.empty()) {
      continue;
    }
    const Result<codec::Captured> message = reader.read(line->text);
    if (!message) {
      return Error{
          fmt::format("{}:{}: {}", capture, lines->line_number(), message.error().message)};
    }
    for (std::size_t index = 0; index < schemas.size(); ++index) {
      if (wants(plan.sources[index], message->topic)) {
        learn_from(*message, plan.sources[index], json, schemas[index]);
      }
      if (schemas[index].columns.size() + schemas[index].left_out.size() > kMostColumns) {
        return Error{fmt::format("in {} the source `{}` has over {} different fields", capture,
                                 plan.sources[index].name, kMostColumns)};
      }
    }
  }
  if (!lines->status()) {
    return Error{capture + ": " + lines->status().error().message};
  }
  return schemas;
}

}  // namespace weir::flink
