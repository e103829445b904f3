// Captures: one MQTT message a line, in the JSON that `mosquitto_sub -F %j` or `%J` writes.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time_text.h"

namespace weir::codec {

struct Captured {
  Time time = 0;
  std::string_view topic;
  std::string_view payload;
  bool retain = false;
};

// Whether `line` is meant as a capture's, as opposed to a row of data.
bool looks_like_capture(std::string_view line);

class CaptureReader {
 public:
  explicit CaptureReader(DateOrder date_order = DateOrder::kAuto) : date_order_(date_order) {}

  // The result borrows from `line`, and from the reader until its next call.
  Result<Captured> read(std::string_view line);

 private:
  DateOrder date_order_;
  std::string time_;
  std::string topic_;
  std::string payload_;
};

struct CaptureExtras {
  int qos = 0;
  std::string_view pipeline;     // Left out if empty.
  bool payload_is_json = false;  // It is an object on one line, to be embedded and not quoted.
};

// Appends one line and its newline. A CaptureReader gives back the same bytes.
void append_capture(std::string& out, const Captured& message, const CaptureExtras& extras = {});

}  // namespace weir::codec
