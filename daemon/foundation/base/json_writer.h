// Appends compact JSON to a string. Broken UTF-8 becomes U+FFFD, so the result is always valid.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/value.h"

namespace weir {

class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  void begin_object() { open('{'); }
  void end_object() { close('}'); }
  void begin_list() { open('['); }
  void end_list() { close(']'); }

  // Names the member that the next call writes: `json.key("n").integer(1)`.
  JsonWriter& key(std::string_view name);

  // A time becomes RFC 3339 text, and a map's absent members are left out.
  void value(Value value);
  void text(std::string_view text) { value(Value::text(text)); }
  void integer(std::int64_t number) { value(Value::integer(number)); }
  void real(double number) { value(Value::real(number)); }
  void boolean(bool truth) { value(Value::boolean(truth)); }
  void time(Time time) { value(Value::time(time)); }
  // `json` must be one valid JSON value.
  void raw(std::string_view json);

 private:
  void open(char bracket);
  void close(char bracket);
  void separate();
  void quote(std::string_view text);

  std::string& out_;
  bool follows_value_ = false;
};

std::string to_json(Value value);

}  // namespace weir
