// Tumbling, sliding and calendar windows: those whose bounds are known before any record comes.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "window/grid.h"
#include "window/window.h"

namespace weir::window {

class AlignedWindow final : public Window {
 public:
  explicit AlignedWindow(const Grid& grid) : grid_(grid), next_(grid.lowest()) {}

  Admission judge(Moment moment, const KeyView& view) const override;
  void enter(const Input& input, bool on_time, KeyView& view) override;
  Span cell(Moment moment, KeyView& view) override;
  WindowNeeds needs(KeyView& view) override;
  void fire(KeyView& view) override;
  void preview(Moment tick, KeyView& view) override;
  bool is_too_far_behind(Time wall, const KeyView& view) const override;
  void flush(Time wall, KeyView& view) override;
  Moment held_until(KeyView& view) const override;
  void show(KeyView& view) const override;
  bool park(Bookmark& bookmark) const override;
  void unpark(const Bookmark& bookmark, const KeyView& view) override;
  void save(ByteWriter& out) const override;
  void restore(ByteReader& in, const KeyView& view) override;
  std::size_t bytes() const override;

 private:
  static constexpr WindowId kNone = std::numeric_limits<WindowId>::max();

  struct Reopened {
    WindowId id = 0;
    Emission emission;
  };

  // What only late records, `empty` and `hold` need.
  struct Revisions {
    std::vector<Reopened> reopened;  // Windows before `next_` that took a record; in order.
    std::size_t owed = 0;            // How many of those are to be emitted.
    // The next window that the data clock may find without a record, and the first from which all
    // such have been emitted.
    WindowId vacant = kNone;
    WindowId vacant_since = kNone;
    // How many of them were emitted with the data clock at `jump`.
    Moment jump = Moment::dawn();
    std::int64_t jumped_empty = 0;
    std::int64_t jumped_held = 0;
  };

  // These four take and give inner times, whereas the grid has the wall's.
  Time start(WindowId id, const KeyView& view) const {
    return view.wall_map().inner(grid_.start(id));
  }
  Time end(WindowId id, const KeyView& view) const { return view.wall_map().inner(grid_.end(id)); }
  WindowId first_ending_after(Time time, const KeyView& view) const {
    return grid_.first_ending_after(view.wall_map().wall(time), next_);
  }
  WindowId last_starting_by(Time time, const KeyView& view) const {
    return grid_.last_starting_by(view.wall_map().wall(time));
  }

  Pane pane(WindowId id, const KeyView& view) const;
  // The first window from `id` on that has a record, or kNone. `slice` gets its first.
  WindowId first_filled(WindowId id, const KeyView& view, SliceId& slice) const;
  WindowId first_filled(WindowId id, const KeyView& view) const {
    SliceId slice = 0;
    return first_filled(id, view, slice);
  }
  // The first window from `id` on that a step of the clock has not skipped whole.
  WindowId first_lasting(WindowId id, const KeyView& view) const;
  WindowId vacant(const KeyView& view) const;
  Revisions& revisions();

  void reopen(WindowId id, const KeyView& view);
  void emit_reopened(WindowId before, KeyView& view);
  void expect_vacancies(WindowId from, const KeyView& view);
  void emit_vacant(KeyView& view);
  void emit_clearing(KeyView& view);
  void passed(WindowId id, bool had_values, const KeyView& view);

  const Grid& grid_;
  WindowId next_;              // The windows before it have been emitted, or had nothing to emit.
  WindowId filled_ = kNone;    // The first from there on with a record; worked out by `needs`.
  WindowId clearing_ = kNone;  // Gets a result for the alert even if it stays empty.
  std::unique_ptr<Fold> fold_;
  std::unique_ptr<Revisions> revisions_;
};

}  // namespace weir::window
