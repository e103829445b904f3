// A window for as long as a condition holds. An unknown condition neither opens nor closes one.
#include <algorithm>

#include "window/window.h"

namespace weir::window {
namespace {

class StateWindow final : public Window {
 public:
  explicit StateWindow(std::size_t condition) : condition_(condition) {}

  bool absorb(const Value* arguments) override { return !flips(arguments); }

  void enter(const Input& input, bool /*on_time*/, KeyView& view) override {
    if (!flips(input.arguments)) {
      return;
    }
    view.slices.close_last();
    if (open_) {
      view.emit(pane(input.moment.time(), view));
    }
    open_ = !open_;
    first_ = view.slices.end();
    start_ = input.moment.time();
    view.replan = true;
  }

  WindowNeeds needs(KeyView& view) override {
    if (!open_) {
      return {.keep = view.slices.end(), .apart = view.slices.end()};
    }
    const bool ending = view.extra.input_end != kNever;
    return {{.clock = ending ? finish(view) : Moment::never()}, first(view), view.slices.end()};
  }

  void fire(KeyView& view) override {
    if (open_ && view.extra.input_end != kNever && finish(view) <= view.clock) {
      open_ = false;
      view.emit(pane(last_time(view), view));
    }
  }

  void preview(Moment tick, KeyView& view) override {
    Pane partial = pane(tick.time(), view);
    if (open_ && view.has_news(partial.slices, tick)) {
      partial.moment = tick;
      partial.flags = kPartial;
      view.emit(partial);
    }
  }

  Moment finish(KeyView& view) const override {
    return open_ ? Moment::before(last_time(view)) : Moment::dawn();
  }

  Moment held_until(KeyView& /*view*/) const override {
    return open_ ? Moment::never() : Moment::dawn();
  }

  void show(KeyView& view) const override {
    if (open_) {
      view.emit(pane(std::max(view.newest, view.clock).time(), view));
    }
  }

  void save(ByteWriter& out) const override {
    out.flag(open_);
    out.i64(first_);
    out.i64(start_);
  }

  void restore(ByteReader& in, const KeyView& view) override {
    open_ = in.flag();
    first_ = read_slice_id(in);
    start_ = read_finite_time(in);
    if (open_ && first(view) >= view.slices.end()) {
      in.fail();
    }
  }

  std::size_t bytes() const override { return sizeof(*this); }

 private:
  bool flips(const Value* arguments) const {
    const Value condition = arguments[condition_];
    return condition.is(Type::kBool) && condition.as_bool() != open_;
  }

  // Its first slice may have been merged into a later one.
  SliceId first(const KeyView& view) const { return std::max(first_, view.slices.first()); }

  static Time last_time(const KeyView& view) {
    return std::max(view.extra.input_end, view.newest.time());
  }

  Pane pane(Time end, const KeyView& view) const {
    return {.slices = {first(view), view.slices.end()},
            .start = start_,
            .end = end,
            .moment = Moment::before(end)};
  }

  std::size_t condition_;
  bool open_ = false;
  SliceId first_ = 0;
  Time start_ = 0;
};

class StateKind final : public Kind {
 public:
  explicit StateKind(std::size_t condition) : condition_(condition) {}

  KindTraits traits() const override {
    return {.ordered = true, .watches = true, .endless = true, .previews = true, .slices = 2};
  }

  std::unique_ptr<Window> make_window() const override {
    return std::make_unique<StateWindow>(condition_);
  }

 private:
  std::size_t condition_;
};

}  // namespace

KindPtr state_kind(std::size_t condition) { return std::make_shared<StateKind>(condition); }

}  // namespace weir::window
