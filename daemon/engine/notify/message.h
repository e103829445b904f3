// What a message says: its lists of alarms, and the record that a contact's outputs render.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "notify/group.h"
#include "plan/plan.h"

namespace weir::notify {

// Each list has the most severe first, and among those the oldest.
struct Contents {
  static constexpr std::size_t kMostListed = 100;

  std::size_t addressee = 0;
  std::uint32_t reminder = 0;  // 0 unless it has no news.
  std::vector<const Occurrence*> fresh;
  std::vector<const Occurrence*> cleared;
  std::vector<const Occurrence*> open;

  // What the contact is to hear of the group at present.
  Contents(const Group& group, std::size_t for_addressee);

  // The highest in `open`, or else in `cleared`.
  plan::Severity severity() const;
  // The highest in any list.
  plan::Severity highest() const;
};

// It borrows from the plan, the group and the arena.
Message make_message(const plan::Plan& plan, const plan::Policy& policy, const Group& group,
                     const Contents& contents, Time wall, Arena& arena);

// A message about a made-up alarm, for trying a contact's outputs. It borrows from the arena.
Record sample_message(std::string_view contact, Time wall, Arena& arena);

}  // namespace weir::notify
