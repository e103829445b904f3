// What has to be published to put one broker's retained notices right. It is an input of the
// engine, so a recovery or a standby publishes the same without having seen the broker.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::engine {

struct Correction {
  std::string topic;
  // The hash of the notice that belonged there when the broker was read, or 0 for none. If another
  // belongs there by now, that one is on its way, and nothing is corrected.
  std::uint64_t wanted = 0;
  // What is there may be somebody else's, so it is erased only if a known key's alert has the
  // topic.
  bool only_if_known = false;
};

struct Corrections {
  // The numbers are part of the stored format.
  enum class Reading : std::uint8_t {
    kUnfinished,  // More may follow.
    kWhole,       // The broker has shown what it retains.
    kBlind,       // It may retain notices that it has not shown.
  };

  std::vector<Correction> topics;
  Reading reading = Reading::kUnfinished;

  std::string encode() const;
  // Nothing if the bytes are damaged.
  static std::optional<Corrections> decode(std::string_view bytes);
};

}  // namespace weir::engine
