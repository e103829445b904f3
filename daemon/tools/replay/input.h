// One INPUT of a replay, as arrivals that never go back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "replay/arrivals.h"
#include "replay/replay.h"
#include "textfile/line_reader.h"

namespace weir::replay {

class Input {
 public:
  Input(engine::Engine& engine, engine::Sink& sink) : engine_(engine), sink_(sink) {}

  // Opens what `argument` names, tells a capture from rows by its first lines, and advances once.
  std::optional<Failure> open(const std::string& argument, const Request& request,
                              std::function<void()> before_read);
  // Moves `head` to the next arrival, skipping bad lines with a warning.
  std::optional<Failure> advance();

  // None at the end.
  const std::optional<Arrival>& head() const { return head_; }
  const textfile::LineReader& lines() const { return lines_; }
  std::uint64_t bad_lines() const { return bad_lines_; }

 private:
  std::optional<Failure> parse_argument(const std::string& argument);
  std::optional<Failure> choose_format(const Request& request);
  void skip(std::string_view cause);
  void hold(Arrival arrival);
  Failure reading_failure(const Error& error) const;
  std::string name() const;
  // `message`, after the place of what was read last.
  std::string placed(std::string_view message) const;

  engine::Engine& engine_;
  engine::Sink& sink_;
  textfile::LineReader lines_{""};
  std::string path_;
  std::optional<std::size_t> source_;
  std::unique_ptr<Arrivals> arrivals_;  // Null if the input is empty.
  std::optional<Arrival> head_;
  Time latest_ = kFirstTime;
  bool went_back_ = false;
  std::uint64_t bad_lines_ = 0;
};

}  // namespace weir::replay
