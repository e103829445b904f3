#include "console/capture.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/json_text.h"
#include "base/text.h"
#include "codec/capture.h"
#include "codec/formats.h"
#include "replay/simulation.h"

namespace weir::console {

Result<std::vector<Arrived>> read_capture(std::string_view text, std::string_view topic_part) {
  text = without_byte_order_mark(text);
  std::vector<Arrived> messages;
  codec::CaptureReader reader;
  Time latest = kFirstTime;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = trim(codec::take_line(text));
    if (line.empty()) {
      continue;
    }
    const Result<codec::Captured> read = reader.read(line);
    if (!read) {
      return Error{fmt::format("line {} of the capture: {}; `weir record` writes captures", number,
                               read.error().message)};
    }
    latest = std::max(latest, read->time);
    if (read->topic.find(topic_part) != std::string_view::npos) {
      messages.push_back(
          {latest, std::string(read->topic), std::string(read->payload), read->retain});
    }
  }
  if (messages.empty()) {
    return Error{topic_part.empty() ? "there are no messages to run"
                                    : "no topic in the capture contains that text"};
  }
  return messages;
}

bool has_hidden_payload(const engine::Publication& publication) {
  return publication.output.plugin() != nullptr && publication.output.payload;
}

engine::Stats run_capture(const std::shared_ptr<const plan::Plan>& plan,
                          std::span<const Arrived> messages, Time start, Time until,
                          engine::Sink& sink, const std::function<void(const Arrived&)>& before) {
  replay::Simulation simulation(plan, sink, until);
  simulation.start(start);
  for (const Arrived& message : messages) {
    if (before) {
      before(message);
    }
    simulation.take({message.time, engine::Message{.topic = message.topic,
                                                   .payload = message.payload,
                                                   .retained = message.retain}});
  }
  simulation.end();
  return simulation.engine().stats();
}

}  // namespace weir::console
