#include "control/streams.h"

#include <fmt/core.h>

#include <utility>

#include "base/suggest.h"
#include "base/text.h"
#include "control/recording.h"

namespace weir::control {
namespace {

Failure nothing_to_tap(std::string_view name, const plan::Plan& plan) {
  std::vector<std::string_view> names;
  names.reserve(plan.sources.size() + plan.pipelines.size());
  for (const plan::Source& source : plan.sources) {
    names.push_back(source.name);
  }
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    names.push_back(pipeline.name);
  }
  const std::optional<std::string_view> near = closest_word(name, names);
  return {Failure::Code::kRefused,
          fmt::format("there is no source or pipeline named '{}'{}", printable(name),
                      near ? fmt::format("; did you mean '{}'?", *near) : "")};
}

}  // namespace

void Streams::add(service::Core& core, std::optional<std::string> tap,
                  std::shared_ptr<Reply> reply) {
  if (streams_.size() >= kMostStreams) {
    reply->finish(Failure{
        Failure::Code::kUnavailable,
        fmt::format("the daemon serves at most {} taps and recordings at once", kMostStreams)});
  } else if (tap && !core.set_tapped(*tap, true)) {
    reply->finish(nothing_to_tap(*tap, core.plan()));
  } else {
    reply->begin_stream("{}");
    streams_.push_back({std::move(tap), std::move(reply)});
    core.observe(shared_from_this());
  }
}

void Streams::review(service::Core& core) {
  for (const Stream& stream : streams_) {
    if (stream.tap && !core.set_tapped(*stream.tap, false)) {
      stream.reply->finish(
          Failure{Failure::Code::kRefused, "a reload has removed '" + *stream.tap + "'"});
    }
  }
  std::erase_if(streams_, [](const Stream& stream) {
    return stream.reply->phase() == Reply::Phase::kFinished;
  });
  for (const Stream& stream : streams_) {
    if (stream.tap) {
      core.set_tapped(*stream.tap, true);
    }
  }
  if (streams_.empty()) {
    core.observe(nullptr);
  }
}

void Streams::tapped(std::string_view name, std::string_view json) {
  for (const Stream& stream : streams_) {
    if (stream.tap == name) {
      stream.reply->offer(json);
    }
  }
}

void Streams::received(Stamp now, const input::MessageInput& message) {
  std::string line;
  for (const Stream& stream : streams_) {
    if (!stream.tap) {
      if (line.empty()) {
        line = capture_line(now, message);
      }
      stream.reply->offer(line);
    }
  }
}

}  // namespace weir::control
