// One destination of outputs, as the simulator plays it: a broker, or the server behind a plugin's
// output. It answers by its mood, and keeps track of what its answers allow the daemon to do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "world/broker.h"

namespace weir::test {

// A topic and a payload.
using Content = std::pair<std::string, std::string>;

enum class Mood : std::uint8_t {
  kWilling,
  kUnreachable,
  kBusy,       // It refuses with a reason that blames no message, such as a quota.
  kDeclining,  // It refuses with a reason that might, such as "not authorised".
  kHangingUp,
  kStalled,
};
inline constexpr std::size_t kMoods = 6;
std::string_view name_of(Mood mood);

class FarSide {
 public:
  Mood mood = Mood::kWilling;
  // How it meets the topics under `barred/`, for as long as it lives.
  Mood bar = Mood::kDeclining;

  void on_sent(const Broker::Publication& publication);
  // Says in which mood it meets this one, and remembers that.
  Mood meet(const Broker::Publication& publication);
  void on_confirmed(const Broker::Publication& publication) { confirmed_.insert(publication.id); }
  // The daemon may not have noted the last confirmations.
  void on_crash() { confirmed_.clear(); }

  // The topic of an output that was sent again after its confirmation, with no crash between.
  const std::string& repeated() const { return repeated_; }
  // It refused these and may have taken later ones that were already on their way.
  const std::set<Content>& refused() const { return refused_; }
  // It refused each of these, took another, and refused it again. That is evidence against it.
  const std::set<Content>& blamed() const { return blamed_; }

 private:
  void take(const Broker::Publication& publication);

  std::set<std::string> confirmed_;
  std::string repeated_;
  std::vector<std::pair<std::string, std::string>> taken_;  // Topics and ids, in order.
  std::set<std::string> may_repeat_;                        // Ids.
  // By id: how many it had taken when it first refused that one at all, and for its content.
  std::map<std::string, std::size_t> first_refusal_;
  std::map<std::string, std::size_t> first_accusation_;
  std::set<Content> refused_;
  std::set<Content> blamed_;
};

}  // namespace weir::test
