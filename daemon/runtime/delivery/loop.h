// Empties one sink's queue of the outbox: it offers the sink what the schedule picks, settles what
// the sink answers, and says what is wrong.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "delivery/schedule.h"
#include "delivery/sink.h"
#include "delivery/status.h"
#include "store/outbox.h"

namespace weir::delivery {

class DeliveryLoop {
 public:
  // The daemon's side. It is called from the threads that pump and answer.
  class Owner {
   public:
    virtual ~Owner() = default;

    // Steady time.
    virtual Time now() const = 0;
    // Called before a notice is sent, so that the input that caused it can be made durable.
    virtual void secure(store::Position position) = 0;
    virtual void journal(const store::DeliveryMark& mark) = 0;
    // The cause for which outputs wait has changed. It is empty if none waits any more.
    virtual void on_trouble(std::string_view cause) = 0;
    virtual void on_dropped(std::string_view cause) = 0;
  };

  // It is reported when a sink leaves its outputs unanswered for this long.
  static constexpr Duration kAnswerTimeout = 30 * kSecond;
  static constexpr std::string_view kNoAnswer = "it does not answer";

  // `in_order` says that the sink tries nothing that was offered behind a message that fails.
  DeliveryLoop(store::Outbox& outbox, std::string sink, bool in_order, Owner& owner);
  DeliveryLoop(const DeliveryLoop&) = delete;
  DeliveryLoop& operator=(const DeliveryLoop&) = delete;
  // The sink must have stopped answering. Whatever is left waits for the next loop.
  ~DeliveryLoop();

  // Gives the sink one turn, and returns when it needs the next, unless an output or an answer
  // comes first. One thread calls this, `abandon` and `restart`.
  Time pump(Sink& sink);
  // The sink will not answer for what it has been offered.
  void abandon();
  // Tries everything again at once, for when the settings may have been mended.
  void restart();

  // The rest is for any thread.
  // Returns whether the loop should be pumped.
  bool answer(std::uint64_t token, const Answer& answer);
  // Trouble that concerns no output, such as a sink that cannot open. Any answer ends it.
  void report(std::string_view cause);
  Trouble trouble() const;

 private:
  struct Offer {
    store::Output output;
    std::uint64_t token = 0;
  };

  std::optional<Offer> next_offer(Time now, Time& again);
  Time make_offers(Sink& sink);
  Time watch_answers(Time now);
  // Why outputs wait, if that has changed since the last call. A restart forgets the cause without
  // mending it, so only an answer or an empty queue `may_end` it.
  std::optional<std::string> take_new_cause(bool may_end) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void announce(const std::optional<std::string>& cause) ABSL_LOCKS_EXCLUDED(mutex_);

  store::Outbox& outbox_;
  const std::string sink_;
  const bool in_order_;
  Owner& owner_;
  std::string buffer_;  // Of the output that is being offered.

  mutable Mutex mutex_;  // It is taken before the outbox's.
  Schedule schedule_ ABSL_GUARDED_BY(mutex_);
  std::map<std::uint64_t, Attempt> under_way_ ABSL_GUARDED_BY(mutex_);  // By token.
  std::uint64_t last_token_ ABSL_GUARDED_BY(mutex_) = 0;
  Time waits_since_ ABSL_GUARDED_BY(mutex_) = 0;  // For an answer, if any attempt is under way.
  std::string reported_ ABSL_GUARDED_BY(mutex_);
  std::string last_drop_ ABSL_GUARDED_BY(mutex_);
  std::string announced_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weir::delivery
