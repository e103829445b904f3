#include "control/protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/json_parser.h"
#include "base/value_text.h"

namespace weir::control {
namespace {

constexpr auto kFailureCodes = std::to_array<std::string_view>(
    {"bad_request", "version", "refused", "unavailable", "no_daemon"});

// An answer can hold a record as deep as `limits.depth`.
constexpr std::size_t kDeepestDocument = 1024;

}  // namespace

Result<Document> Document::parse(std::string_view text) {
  Document document;
  const auto parsed = JsonParser(kDeepestDocument).parse(text, *document.arena_);
  if (!parsed || !parsed->is(Type::kMap)) {
    return Error{"it is not a JSON object"};
  }
  document.root_ = *parsed;
  return document;
}

std::string request_line(std::string_view command, std::initializer_list<Member> fields) {
  std::vector<Member> members = {{"version", Value::integer(kProtocolVersion)},
                                 {"command", Value::text(command)}};
  members.insert(members.end(), fields);
  return to_json(Value::map(members)) + "\n";
}

Result<Document, Failure> read_request(std::string_view line) {
  Result<Document> request = Document::parse(line);
  if (!request) {
    return Failure{Failure::Code::kBadRequest, "a request is a JSON object on one line"};
  }
  if ((*request)["version"] != Value::integer(kProtocolVersion)) {
    return Failure{
        Failure::Code::kVersion,
        fmt::format("the daemon speaks `version` {} of the protocol; after an upgrade, restart it",
                    kProtocolVersion)};
  }
  if (!(*request)["command"].is(Type::kText)) {
    return Failure{Failure::Code::kBadRequest, "the request has no `command`"};
  }
  return std::move(*request);
}

std::string answer_line(const Outcome& outcome) {
  std::string line;
  JsonWriter json(line);
  json.begin_object();
  json.key("version").integer(kProtocolVersion);
  if (outcome) {
    json.key("result").raw(*outcome);
  } else {
    json.key("error").begin_object();
    json.key("code").text(kFailureCodes.at(static_cast<std::size_t>(outcome.error().code)));
    json.key("message").text(outcome.error().message);
    json.end_object();
  }
  json.end_object();
  line += '\n';
  return line;
}

Failure read_failure(Value error) {
  const auto* known = std::ranges::find(kFailureCodes, to_text(error.member("code")));
  return {known == kFailureCodes.end() ? Failure::Code::kRefused
                                       : static_cast<Failure::Code>(known - kFailureCodes.begin()),
          to_text(error.member("message"))};
}

}  // namespace weir::control
