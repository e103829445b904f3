// The control protocol: a client sends one line of JSON, and reads lines of JSON until the daemon
// closes the connection. The manual describes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/json_writer.h"
#include "base/result.h"
#include "base/value.h"

namespace weir::control {

// Raise it only for a change that an older peer would misread. New commands and fields are none.
inline constexpr std::int64_t kProtocolVersion = 1;
inline constexpr std::size_t kLongestRequest = std::size_t{16} << 10;

struct Failure {
  enum class Code : std::uint8_t {
    kBadRequest,
    kVersion,
    kRefused,      // Understood, but it cannot be done.
    kUnavailable,  // Worth trying again.
    kNoDaemon,     // Only ever made by the client.
  };

  Code code = Code::kRefused;
  std::string message;
};

// A result is the text of a JSON object.
using Outcome = Result<std::string, Failure>;

// A JSON object that owns its content.
class Document {
 public:
  static Result<Document> parse(std::string_view text);

  Value root() const { return root_; }
  Value operator[](std::string_view name) const { return root_.member(name); }

 private:
  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>();
  Value root_;
};

// Leaves out absent values.
std::string request_line(std::string_view command, std::initializer_list<Member> fields = {});
// Checks the version, and that `command` is text.
Result<Document, Failure> read_request(std::string_view line);

std::string answer_line(const Outcome& outcome);
// The `error` of an answer.
Failure read_failure(Value error);

// What follows the answer in a stream: `{"item":ITEM}` and `{"lost":COUNT}`.
inline constexpr std::string_view kItemPrefix = R"({"item":)";
inline constexpr std::string_view kLostPrefix = R"({"lost":)";

inline void write_count(JsonWriter& json, std::string_view name, std::uint64_t count) {
  json.key(name).integer(static_cast<std::int64_t>(count));
}

inline std::string object_of(std::initializer_list<Member> members) {
  return to_json(Value::map({members.begin(), members.size()}));
}

}  // namespace weir::control
