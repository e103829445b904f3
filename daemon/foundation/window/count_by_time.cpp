// The last so many records, emitted at the first tick after each new one. A slice is one record.
#include <algorithm>

#include "window/window.h"

namespace weir::window {
namespace {

struct CountByTimeShape {
  std::int64_t count = 0;
  Duration every = 0;
  Duration offset = 0;
};

class CountByTimeWindow final : public Window {
 public:
  explicit CountByTimeWindow(const CountByTimeShape& shape) : shape_(shape) {}

  void enter(const Input& input, bool /*on_time*/, KeyView& view) override {
    if (input.moment >= Moment::at(tick_)) {
      if (emission_.owed) {
        emission_.emit(pane(view), view, &fold_);
      }
      tick_ = next_multiple(time_within(input.moment), shape_.every,
                            shape_.offset - view.wall_map().skew());
      emission_ = {};
    }
    emission_.owed = true;
    view.slices.close_last();
    view.replan = true;
  }

  WindowNeeds needs(KeyView& view) override {
    WindowNeeds needs{.keep = oldest(view), .apart = oldest(view)};
    emission_.schedule(tick_, view, needs.due);
    if (fold_) {
      fold_->release(view.slices, needs.keep);
    }
    return needs;
  }

  void fire(KeyView& view) override {
    if (emission_.ready(tick_, view)) {
      emission_.emit(pane(view), view, &fold_);
    }
  }

  Moment held_until(KeyView& /*view*/) const override {
    return emission_.owed ? Moment::before(tick_) : Moment::dawn();
  }

  void show(KeyView& view) const override {
    if (!view.slices.empty()) {
      view.emit(pane(view));
    }
  }

  void save(ByteWriter& out) const override {
    out.i64(tick_);
    emission_.save(out);
  }

  void restore(ByteReader& in, const KeyView& view) override {
    tick_ = read_finite_time(in);
    emission_.restore(in);
    if (emission_.owed && view.slices.empty()) {
      in.fail();
    }
  }

  std::size_t bytes() const override { return sizeof(*this); }

 private:
  SliceId oldest(const KeyView& view) const {
    return std::max(view.slices.first(), view.slices.end() - shape_.count);
  }

  Pane pane(const KeyView& view) const {
    return {.slices = {oldest(view), view.slices.end()},
            .start = view.slices.start(oldest(view)).time(),
            .end = tick_,
            .moment = Moment::before(tick_)};
  }

  const CountByTimeShape& shape_;
  Time tick_ = kFirstTime;  // The first after the newest record.
  Emission emission_;
  std::unique_ptr<Fold> fold_;
};

class CountByTimeKind final : public Kind {
 public:
  explicit CountByTimeKind(const CountByTimeShape& shape) : shape_(shape) {}

  KindTraits traits() const override {
    return {.ordered = true,
            .watches = true,
            .overlaps = true,
            .slices = static_cast<double>(shape_.count) + 1};
  }

  std::unique_ptr<Window> make_window() const override {
    return std::make_unique<CountByTimeWindow>(shape_);
  }

 private:
  CountByTimeShape shape_;
};

}  // namespace

KindPtr count_by_time_kind(std::int64_t count, Duration every, Duration offset) {
  return std::make_shared<CountByTimeKind>(CountByTimeShape{count, every, offset});
}

}  // namespace weir::window
