#include "world/senders.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace weir::test {

class Senders::TurnSender final : public host::Sender {
 public:
  TurnSender(Senders& owner, Open open, std::function<void()> notify)
      : owner_(owner), open_(std::move(open)), notify_(std::move(notify)) {
    owner_.running_.push_back(this);
  }
  ~TurnSender() override { std::erase(owner_.running_, this); }

  void hand_over(std::vector<plugin::Message> batch) override { batch_ = std::move(batch); }
  std::optional<plugin::Sent> collect() override { return std::exchange(outcome_, std::nullopt); }
  void dismiss() override { dismissed_ = true; }
  bool has_ended() const override { return ended_; }
  void wait_for_end(std::chrono::steady_clock::time_point /*deadline*/) override {
    while (act()) {
    }
  }

  bool act() {
    if (owner_.stalled_ || owner_.disk_.dead() || ended_ || (!batch_ && !dismissed_)) {
      return false;
    }
    if (batch_) {
      if (!deliver_) {
        deliver_ = open_();
      }
      outcome_ = deliver_(*std::exchange(batch_, std::nullopt));
    } else {
      deliver_ = nullptr;
      ended_ = true;
    }
    notify_();
    return true;
  }

 private:
  Senders& owner_;
  Open open_;
  std::function<void()> notify_;
  host::Sender::Deliver deliver_;
  std::optional<std::vector<plugin::Message>> batch_;
  std::optional<plugin::Sent> outcome_;
  bool dismissed_ = false;
  bool ended_ = false;
};

std::unique_ptr<host::Sender> Senders::start(host::Sender::Open open,
                                             std::function<void()> notify) {
  return std::make_unique<TurnSender>(*this, std::move(open), std::move(notify));
}

bool Senders::act() { return std::ranges::any_of(running_, &TurnSender::act); }

}  // namespace weir::test
