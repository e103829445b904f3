// What the lines of one input mean.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "engine/engine.h"
#include "replay/simulation.h"
#include "textfile/line_reader.h"
#include "textfile/sheet.h"

namespace weir::replay {

class Arrivals {
 public:
  using Next = Result<std::optional<Arrival>, textfile::Flaw>;

  virtual ~Arrivals() = default;

  // None at the end. The arrival lasts until the next call.
  virtual Next next() = 0;
  // Where the last arrival or flaw began.
  virtual std::uint64_t line() const = 0;
};

struct RowSettings {
  engine::Engine& engine;
  std::size_t source = 0;
  std::optional<std::string> arrival_column;  // Else the source's `time` tells.
  plan::Notation notation;
  std::function<void(std::string_view)> warn;
};

// `lines` must outlive each of these.
std::unique_ptr<Arrivals> captured_arrivals(textfile::LineReader& lines, DateOrder date_order);
std::unique_ptr<Arrivals> json_rows(textfile::LineReader& lines, const RowSettings& settings);
std::unique_ptr<Arrivals> csv_rows(textfile::LineReader& lines, const RowSettings& settings);

}  // namespace weir::replay
