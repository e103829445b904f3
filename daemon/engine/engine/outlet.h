// How records leave a source or pipeline: published, tapped, or dropped and accounted for.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "base/drop.h"
#include "engine/world.h"
#include "expr/limits.h"

namespace weir::engine {

// A notice can be sent again, or its retained message erased. Both touch only retained outputs.
enum class Resend : std::uint8_t { kNone, kRepeat, kErase };

class Outlet final : public expr::LimitListener {
 public:
  // `kind` is "source" or "pipeline".
  Outlet(World& world, std::string_view kind, std::string_view name,
         std::span<const plan::Output> rejects)
      : world_(world), kind_(kind), name_(name), rejects_(rejects) {}

  void publish(std::span<const plan::Output> outputs, const Record& record, const Layout& layout,
               std::span<const Value> key = {}, Resend resend = Resend::kNone);

  void set_tapped(bool tapped) { tapped_ = tapped; }
  bool tapped() const { return tapped_; }
  void tap(const Record& record, const Layout& layout);

  // Counts it and logs it; and rejects it, unless `is_kept(reason)`. `cause` must be printable.
  void drop(Drop reason, std::string_view topic, std::string_view payload,
            std::string_view cause = {});
  // The reject quotes the payload if that holds this record alone, and else the record as JSON.
  void drop(Drop reason, const Record& record, const Layout& layout, std::string_view cause = {});
  void limit_reached(std::string_view cause) override {
    count(Drop::kTooCostly, world_.topic, cause);
  }
  void warn(std::string_view message);

  const DropCounts& drops() const { return drops_; }
  // Since it was made, for all reasons.
  std::uint64_t drops_counted() const { return drops_counted_; }
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  void count(Drop reason, std::string_view topic, std::string_view cause);
  void reject(Drop reason, std::string_view topic, std::string_view payload);

  World& world_;
  std::string_view kind_;
  std::string_view name_;
  std::span<const plan::Output> rejects_;
  bool tapped_ = false;
  DropCounts drops_;
  std::uint64_t drops_counted_ = 0;
  std::array<std::optional<Time>, kDropNames.size()> logged_at_{};
};

}  // namespace weir::engine
