#include "host/sender.h"

#include <pthread.h>

#include <condition_variable>
#include <thread>
#include <utility>

#include "base/mutex.h"

namespace weir::host {

namespace {

// What a sender shares with its thread, which may outlive it.
struct Mailbox {
  void serve(Sender::Open open) {
    {
      const Sender::Deliver deliver = std::exchange(open, nullptr)();
      while (const std::optional<std::vector<plugin::Message>> messages = next_batch()) {
        plugin::Sent sent = deliver(*messages);
        const MutexLock lock(mutex);
        outcome = std::move(sent);
        announce();
      }
    }
    const MutexLock lock(mutex);
    ended = true;
    announce();
  }

  std::optional<std::vector<plugin::Message>> next_batch() {
    MutexLock lock(mutex);
    while (!batch && !dismissed) {
      changed.wait(lock.native());
    }
    return std::exchange(batch, std::nullopt);
  }

  void announce() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    changed.notify_all();
    if (notify) {
      notify();
    }
  }

  Mutex mutex;
  std::condition_variable changed;
  std::function<void()> notify ABSL_GUARDED_BY(mutex);
  std::optional<std::vector<plugin::Message>> batch ABSL_GUARDED_BY(mutex);
  std::optional<plugin::Sent> outcome ABSL_GUARDED_BY(mutex);
  bool dismissed ABSL_GUARDED_BY(mutex) = false;
  bool ended ABSL_GUARDED_BY(mutex) = false;
};

class ThreadSender final : public Sender {
 public:
  ThreadSender(Open open, std::function<void()> notify) {
    mailbox_->notify = std::move(notify);
    thread_ = std::thread(&Mailbox::serve, mailbox_, std::move(open));
    pthread_setname_np(thread_.native_handle(), "weir-output");
  }

  ~ThreadSender() override {
    MutexLock lock(mailbox_->mutex);
    mailbox_->notify = nullptr;
    lock.unlock();
    dismiss();
    if (has_ended()) {
      thread_.join();
    } else {
      thread_.detach();
    }
  }

  void hand_over(std::vector<plugin::Message> batch) override {
    const MutexLock lock(mailbox_->mutex);
    mailbox_->batch = std::move(batch);
    mailbox_->changed.notify_all();
  }

  std::optional<plugin::Sent> collect() override {
    const MutexLock lock(mailbox_->mutex);
    return std::exchange(mailbox_->outcome, std::nullopt);
  }

  void dismiss() override {
    const MutexLock lock(mailbox_->mutex);
    mailbox_->dismissed = true;
    mailbox_->changed.notify_all();
  }

  bool has_ended() const override {
    const MutexLock lock(mailbox_->mutex);
    return mailbox_->ended;
  }

  void wait_for_end(std::chrono::steady_clock::time_point deadline) override {
    MutexLock lock(mailbox_->mutex);
    while (!mailbox_->ended &&
           mailbox_->changed.wait_until(lock.native(), deadline) != std::cv_status::timeout) {
    }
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
