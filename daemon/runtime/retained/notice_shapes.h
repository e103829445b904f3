// What the retained notices of a plan look like on one broker: the filters that take their topics,
// and whether a message could be one of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.h"

namespace re2 {
class RE2;
}

namespace weir::retained {

// No topic matches two of them.
std::vector<std::string> notice_filters(const plan::Plan& plan, std::size_t broker);

class NoticeShapes {
 public:
  struct Likeness {
    enum class Kind : std::uint8_t { kNoNotice, kCleared, kMayBeRaised };

    Kind kind = Kind::kNoNotice;
    std::string alert_id;  // Empty if it does not say.
  };

  NoticeShapes(const plan::Plan& plan, std::size_t broker);

  Likeness likeness(std::string_view topic, std::string_view payload) const;

 private:
  using Pattern = std::shared_ptr<const re2::RE2>;

  struct Shape {
    Pattern topic;
    Pattern payload;                  // Null for JSON.
    std::vector<std::string> alerts;  // One of which that JSON names; none if it has no `alert`.
  };

  static Likeness read_json(const Shape& shape, std::string_view payload);
  static Likeness read_text(const Shape& shape, std::string_view payload);

  std::vector<Shape> shapes_;
  std::vector<Pattern> other_topics_;  // Of what else Weir retains.
};

}  // namespace weir::retained
