#include "simulation/far_side.h"

#include <array>

namespace weir::test {

std::string_view name_of(Mood mood) {
  constexpr std::array<std::string_view, kMoods> kNames{"is willing", "is out of reach", "is busy",
                                                        "declines",   "hangs up",        "stalls"};
  return kNames.at(static_cast<std::size_t>(mood));
}

void FarSide::on_sent(const Broker::Publication& publication) {
  if (confirmed_.contains(publication.id)) {
    repeated_ = publication.topic;
  }
}

Mood FarSide::meet(const Broker::Publication& publication) {
  const bool is_barred = publication.topic.find("barred/") != std::string::npos;
  const Mood answer = is_barred && mood == Mood::kWilling ? bar : mood;
  if (answer == Mood::kWilling) {
    ++taken_;
  } else {
    refused_.emplace(publication.topic, publication.payload);
  }
  if ((answer == Mood::kDeclining || answer == Mood::kHangingUp) &&
      taken_at_first_refusal_.try_emplace(publication.id, taken_).first->second < taken_) {
    blamed_.emplace(publication.topic, publication.payload);
  }
  return answer;
}

}  // namespace weir::test
