// A plugin's output or the history as a sink. Their calls may block, so it gathers what it is
// offered into batches for a Sender's thread. The publisher's worker drives it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "delivery/loop.h"
#include "delivery/loop_owner.h"
#include "host/sender.h"

namespace weir::delivery {

class ThreadSink final : private Sink {
 public:
  ThreadSink(const SinkContext& context, Recipient recipient);

  const std::string& name() const { return name_; }
  // With other options or another plugin, the old instance closes before the new one opens.
  // Either way, what has failed is tried again at once.
  void update(Recipient recipient);
  // The plan no longer has it. It carries on for a while, to deliver what is queued.
  void retire();
  bool is_gone() const { return is_leaving_ && !sender_; }

  // Returns when it needs its next turn.
  Time pump() { return loop_.pump(*this); }

  // To stop: `wind_up` all sinks, and then `close` each, which settles its last batch.
  void wind_up();
  void close(std::chrono::steady_clock::time_point deadline);

  // Any thread. Leaves out the backlog.
  SinkStatus status() const;

 private:
  void poll(Time now) override;
  Time room_at(Time now) const override;
  bool offer(const store::Output& output, std::uint64_t token, Time now) override;
  Time flush(Time now) override;

  bool is_full(std::uint64_t messages, std::uint64_t bytes) const;
  void collect(Time now);
  void note_opening(const plugin::Sent& sent, Time now);
  void dismiss();
  void drop_sender();

  const SinkContext context_;
  const std::string name_;
  const std::string url_;
  Recipient recipient_;
  LoopOwner owner_;
  DeliveryLoop loop_;

  std::vector<plugin::Message> batch_;  // Until it is handed over.
  std::size_t batch_bytes_ = 0;
  std::vector<std::uint64_t> tokens_;  // Of that batch, or of the one that is under way.
  std::unique_ptr<host::Sender> sender_;
  std::optional<Time> busy_since_;
  std::optional<Time> dismissed_at_;
  bool is_open_ = false;
  int failed_openings_ = 0;
  Time lingers_until_ = kFirstTime;
  // When the output is called even with no messages: to open it, so that a fault shows before it is
  // needed, or for its periodic upkeep.
  Time call_at_ = kFirstTime;
  Time retires_at_ = kNever;
  bool is_leaving_ = false;
};

}  // namespace weir::delivery
