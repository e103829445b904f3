// What a pipeline keeps for a pause: who asked for it, and the latest of the records that it has
// missed.
//
// A door reports only when it moves. If it opens during a pause and that record is dropped, the
// alarm never comes; if it closes, the alarm never clears. So the latest record of each kind is
// kept, and taken when the pause ends. Records are of one kind if they agree in input, topic, key
// and the fields that they have, so that a heartbeat replaces no reading.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/layout.h"
#include "engine/engine.h"
#include "steps/occurrence.h"

namespace weir::engine {

class Pause {
 public:
  // Beyond this, a record of a new kind is counted and not kept.
  static constexpr std::size_t kMostMissedBytes = std::size_t{8} << 20;

  struct Missed {
    std::uint64_t number = 0;  // Rises with each.
    Time steady = 0;
    std::string input;
    std::string record;  // As steps::KeptRecord stores it, so that it outlasts a reload.
  };

  // None while only the pause of another pipeline, or nothing, stops this one.
  const std::optional<steps::OperatorAction>& order() const { return order_; }
  void set_order(std::optional<steps::OperatorAction> order);

  // `layout` is that of the input.
  void miss(std::string_view input, const Layout& layout, const Record& record,
            std::string_view key_id, Time steady);
  bool has_missed() const { return !missed_.empty(); }
  // In the order in which they came.
  std::vector<Missed> take_missed();
  std::uint64_t not_kept() const { return not_kept_; }

  void save(Save what, const std::string& row, StateSink& rows);
  bool restore(std::string_view bytes);

 private:
  void keep(std::uint64_t kind, Missed missed);

  std::optional<steps::OperatorAction> order_;
  std::map<std::uint64_t, Missed> missed_;  // By a hash of their kind.
  std::size_t bytes_ = 0;
  std::uint64_t numbered_ = 0;
  std::uint64_t not_kept_ = 0;
  bool unsaved_ = false;
};

}  // namespace weir::engine
