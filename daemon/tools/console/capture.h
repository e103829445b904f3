// A capture that is held in memory, as an upload is.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "engine/sink.h"
#include "engine/stats.h"
#include "plan/plan.h"

namespace weir::console {

struct Arrived {
  Time time = 0;
  std::string topic;
  std::string payload;
  bool retain = false;
};

// The messages whose topic contains `topic_part`, in times that never fall. Fails if there is none.
Result<std::vector<Arrived>> read_capture(std::string_view text, std::string_view topic_part);

// Whether a plugin's output made the payload from a template, which the editor does not show.
bool has_hidden_payload(const engine::Publication& publication);

// Runs them from `start` to `until`, calling `before` ahead of each.
engine::Stats run_capture(const std::shared_ptr<const plan::Plan>& plan,
                          std::span<const Arrived> messages, Time start, Time until,
                          engine::Sink& sink,
                          const std::function<void(const Arrived&)>& before = nullptr);

}  // namespace weir::console
