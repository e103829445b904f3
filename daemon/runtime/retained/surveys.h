// What the brokers were found to retain, on its way from their connections to the engine's thread.
// A broker has one survey for each connection. Any thread may call.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "engine/corrections.h"
#include "host/host.h"
#include "retained/recent_sends.h"
#include "store/journal.h"

namespace weir::retained {

struct FoundMessage {
  enum class Author : std::uint8_t { kUnknown, kThisDaemon, kAnotherDaemon, kNoDaemon };

  std::string topic;
  std::string payload;
  Author author = Author::kUnknown;
};

struct Findings {
  std::string broker;
  bool are_first = false;  // Of their survey.
  std::vector<FoundMessage> messages;
  engine::Corrections::Reading reading = engine::Corrections::Reading::kUnfinished;
  std::uint64_t left_out = 0;  // For want of room.
};

class Surveys {
 public:
  // With this much waiting for the engine, further messages of a broker are left out.
  static constexpr std::size_t kMostBytes = std::size_t{8} << 20;

  Surveys(host::Host& host, const store::Journal& journal) : host_(host), journal_(journal) {}

  void begin(const std::string& broker);
  void add(const std::string& broker, FoundMessage message);
  // A retained message has left on this connection, so that topic is right whatever was found.
  void note_sent(const std::string& broker, std::uint64_t topic_hash);
  // It was refused, or the connection ended before its answer.
  void note_failed(const std::string& broker, std::uint64_t topic_hash);
  // `hidden` if some filter could not be read. Messages that come later are still passed on.
  void end(const std::string& broker, bool hidden);
  void abandon(const std::string& broker);

  // What has been found since the last call. A survey is held back until the engine has applied
  // every input from before it, as the broker may hold their notices already.
  std::vector<Findings> take(store::Position applied);
  // Whether `take` may give anything, now or after further inputs.
  bool has_news() const { return has_news_; }
  // As in RecentSends.
  bool was_sent(const std::string& broker, std::string_view topic) const;
  bool was_sent_before(const std::string& broker, std::string_view topic) const;
  // The last findings of its survey have been dealt with.
  void close(const std::string& broker);

 private:
  struct Survey {
    store::Position began_at = 0;
    Findings findings;
    std::size_t bytes = 0;
    bool found_any = false;
    bool is_taken = false;  // Its last findings.
  };

  void tell_engine();

  host::Host& host_;
  const store::Journal& journal_;
  std::atomic<bool> has_news_ = false;
  mutable Mutex mutex_;
  std::map<std::string, Survey> surveys_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, RecentSends> sends_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weir::retained
