#include "host/sender.h"

#include <pthread.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace weir::host {

namespace {

// What a sender shares with its thread, which may outlive it.
struct Mailbox {
  void serve(Sender::Open open) {
    {
      const Sender::Deliver deliver = std::exchange(open, nullptr)();
      while (const std::optional<std::vector<plugin::Message>> messages = next_batch()) {
        plugin::Sent sent = deliver(*messages);
        announce([&] { outcome = std::move(sent); });
      }
    }
    announce([&] { ended = true; });
  }

  std::optional<std::vector<plugin::Message>> next_batch() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return batch || dismissed; });
    return std::exchange(batch, std::nullopt);
  }

  template <typename Change>
  void announce(const Change& change) {
    const std::scoped_lock lock(mutex);
    change();
    changed.notify_all();
    if (notify) {
      notify();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::function<void()> notify;
  std::optional<std::vector<plugin::Message>> batch;
  std::optional<plugin::Sent> outcome;
  bool dismissed = false;
  bool ended = false;
};

class ThreadSender final : public Sender {
 public:
  ThreadSender(Open open, std::function<void()> notify) {
    mailbox_->notify = std::move(notify);
    thread_ = std::thread(&Mailbox::serve, mailbox_, std::move(open));
    pthread_setname_np(thread_.native_handle(), "weir-output");
  }

  ~ThreadSender() override {
    mailbox_->announce([&] {
      mailbox_->notify = nullptr;
      mailbox_->dismissed = true;
    });
    if (has_ended()) {
      thread_.join();
    } else {
      thread_.detach();
    }
  }

  void hand_over(std::vector<plugin::Message> batch) override {
    const std::scoped_lock lock(mailbox_->mutex);
    mailbox_->batch = std::move(batch);
    mailbox_->changed.notify_all();
  }

  std::optional<plugin::Sent> collect() override {
    const std::scoped_lock lock(mailbox_->mutex);
    return std::exchange(mailbox_->outcome, std::nullopt);
  }

  void dismiss() override {
    const std::scoped_lock lock(mailbox_->mutex);
    mailbox_->dismissed = true;
    mailbox_->changed.notify_all();
  }

  bool has_ended() const override {
    const std::scoped_lock lock(mailbox_->mutex);
    return mailbox_->ended;
  }

  void wait_for_end(std::chrono::steady_clock::time_point deadline) override {
    std::unique_lock lock(mailbox_->mutex);
    mailbox_->changed.wait_until(lock, deadline, [&] { return mailbox_->ended; });
  }

 private:
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Sender> start_thread_sender(Sender::Open open, std::function<void()> notify) {
  return std::make_unique<ThreadSender>(std::move(open), std::move(notify));
}

}  // namespace weir::host
