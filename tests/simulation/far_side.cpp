#include "simulation/far_side.h"

#include <array>
#include <span>

namespace weir::test {

std::string_view name_of(Mood mood) {
  constexpr std::array<std::string_view, kMoods> kNames{"is willing", "is out of reach", "is busy",
                                                        "declines",   "hangs up",        "stalls"};
  return kNames.at(static_cast<std::size_t>(mood));
}

// A repeat that is due needs a confirmation of its own, and may take several tries to get it.
void FarSide::on_sent(const Broker::Publication& publication) {
  if (!confirmed_.contains(publication.id)) {
    return;
  }
  if (may_repeat_.erase(publication.id) > 0) {
    confirmed_.erase(publication.id);
  } else {
    repeated_ = publication.topic;
  }
}

Mood FarSide::meet(const Broker::Publication& publication) {
  const bool is_barred = publication.topic.find("barred/") != std::string::npos;
  const Mood answer = is_barred && mood == Mood::kWilling ? bar : mood;
  if (answer == Mood::kWilling) {
    take(publication);
  } else {
    first_refusal_.try_emplace(publication.id, taken_.size());
    refused_.emplace(publication.topic, publication.payload);
  }
  if ((answer == Mood::kDeclining || answer == Mood::kHangingUp) &&
      first_accusation_.try_emplace(publication.id, taken_.size()).first->second < taken_.size()) {
    blamed_.emplace(publication.topic, publication.payload);
  }
  return answer;
}

// A notice that arrives after later ones of its alarm would have the last word, unless the daemon
// sends those again.
void FarSide::take(const Broker::Publication& publication) {
  const auto refusal = first_refusal_.find(publication.id);
  const bool is_notice = publication.retain || publication.topic.starts_with("$pager/hot/");
  if (is_notice && refusal != first_refusal_.end()) {
    for (const auto& [topic, id] : std::span(taken_).subspan(refusal->second)) {
      if (topic == publication.topic) {
        may_repeat_.insert(id);
      }
    }
  }
  taken_.emplace_back(publication.topic, publication.id);
}

}  // namespace weir::test
