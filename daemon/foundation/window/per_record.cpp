// A window behind every record. A slice is one record.
#include <algorithm>

#include "window/window.h"

namespace weir::window {
namespace {

class PerRecordWindow final : public Window {
 public:
  explicit PerRecordWindow(Duration size) : size_(size) {}

  void enter(const Input& /*input*/, bool /*on_time*/, KeyView& view) override {
    view.slices.close_last();
    arrived_ = true;
    view.replan = true;
  }

  // A record may yet come at the newest time, however far the clock has run on, so what its window
  // would need is kept.
  WindowNeeds needs(KeyView& view) override {
    const SliceId keep = view.slices.empty() ? view.slices.end() : oldest(newest(view), view);
    if (fold_) {
      fold_->release(view.slices, keep);
    }
    return {{.clock = arrived_ ? Moment::dawn() : departure(view)}, keep, keep};
  }

  void fire(KeyView& view) override {
    const Moment moment = arrived_ ? view.newest : departure(view);
    if (!arrived_ && moment > view.clock) {
      return;
    }
    Pane behind = pane(moment, view);
    behind.of_record = arrived_;
    behind.flags = arrived_ ? 0 : kAlertOnly | kEmpty;
    arrived_ = false;
    leaving_ = behind.slices.first;
    view.emit(behind, &fold_);
  }

  Moment finish(KeyView& /*view*/) const override { return Moment::dawn(); }

  Moment held_until(KeyView& view) const override {
    return view.slices.empty() ? Moment::dawn() : Moment::after(newest(view) + size_);
  }

  void show(KeyView& view) const override {
    if (!view.slices.empty()) {
      view.emit(pane(std::max(view.newest, view.clock), view));
    }
  }

  void save(ByteWriter& out) const override { out.i64(leaving_); }

  void restore(ByteReader& in, const KeyView& view) override {
    leaving_ = read_slice_id(in);
    if (leaving_ < view.slices.first() || leaving_ > view.slices.end()) {
      in.fail();
    }
  }

  std::size_t bytes() const override { return sizeof(*this); }

 private:
  static Time newest(const KeyView& view) {
    return view.slices.start(view.slices.end() - 1).time();
  }

  SliceId oldest(Time end, const KeyView& view) const {
    return view.slices.find(Moment::before(end - size_ + 1));
  }

  // When the next record leaves, if an alert must hear of that.
  Moment departure(const KeyView& view) const {
    if (!view.options().feeds_alert || leaving_ == view.slices.end()) {
      return Moment::never();
    }
    return Moment::after(view.slices.start(leaving_).time() + size_);
  }

  Pane pane(Moment moment, const KeyView& view) const {
    return {.slices = {oldest(moment.time(), view), view.slices.end()},
            .start = moment.time() - size_,
            .end = moment.time(),
            .moment = moment};
  }

  Duration size_;
  bool arrived_ = false;  // A record is being taken.
  SliceId leaving_ = 0;   // The oldest record of the last result.
  std::unique_ptr<Fold> fold_;
};

class PerRecordKind final : public Kind {
 public:
  explicit PerRecordKind(Duration size) : size_(size) {}

  KindTraits traits() const override {
    return {.ordered = true, .watches = true, .overlaps = true, .span = size_, .slices = 1};
  }

  std::unique_ptr<Window> make_window() const override {
    return std::make_unique<PerRecordWindow>(size_);
  }

 private:
  Duration size_;
};

}  // namespace

KindPtr per_record_kind(Duration size) { return std::make_shared<PerRecordKind>(size); }

}  // namespace weir::window
