// The two kinds of past that an alert can be tuned on.
#include <utility>

#include "explain/past.h"
#include "explain/tune.h"
#include "replay/summary.h"

namespace weir::explain {
namespace {

class RelayingObserver final : public replay::Observer {
 public:
  RelayingObserver(engine::Sink& sink, std::function<void(std::string_view)> warn_with)
      : sink_(sink), warn_(std::move(warn_with)) {}

  void publish(const engine::Publication& publication) override { sink_.publish(publication); }
  void warn(std::string_view message) override {
    if (warn_) {
      warn_(message);
    }
  }
  void reading(const replay::Progress& progress) override { is_pipe_ = !progress.bytes_in_all; }
  bool wants_stop() const override { return is_pipe_; }

 private:
  engine::Sink& sink_;
  std::function<void(std::string_view)> warn_;
  bool is_pipe_ = false;
};

}  // namespace

Recording journal_recording(std::string state_folder, Time since,
                            std::shared_ptr<const plan::Plan> running) {
  // The daemon may write on, so the second pass ends where the first did.
  return [folder = std::move(state_folder), running = std::move(running),
          stretch = Stretch{.since = since}](const std::shared_ptr<const plan::Plan>& plan,
                                             const Focus& focus,
                                             engine::Sink& sink) mutable -> Result<Played> {
    stretch.wanted = [&](const input::MessageInput& message) {
      return focus.concerns(message.topic);
    };
    StandIn stand_in(*plan, *running, sink);
    const Result<Reach> reach = rerun(folder, stretch, {&stand_in});
    if (!reach) {
      return reach.error();
    }
    stretch.until = reach->until;
    return Played{reach->from.value_or(reach->until), reach->until, reach->messages};
  };
}

Recording file_recording(replay::Request request, std::function<void(std::string_view)> warn) {
  request.obeys_only_set = true;  // What operators did about an alarm says nothing of its settings.
  return [request = std::move(request), warn = std::move(warn)](
             const std::shared_ptr<const plan::Plan>& plan, const Focus& /*focus*/,
             engine::Sink& sink) mutable -> Result<Played> {
    RelayingObserver observer(sink, std::exchange(warn, nullptr));
    const Result<replay::Outcome, replay::Failure> outcome =
        replay::replay(plan, request, observer);
    if (!outcome) {
      return Error{outcome.error().message};
    }
    if (observer.wants_stop()) {
      return Error{"the input is read twice, so it cannot be a pipe; save it in a file"};
    }
    if (const std::optional<std::string> loss = replay::heavy_loss(outcome->stats)) {
      return Error{*loss};
    }
    return Played{outcome->began.value_or(0), outcome->ended,
                  outcome->stats.messages - outcome->stats.unmatched};
  };
}

}  // namespace weir::explain
