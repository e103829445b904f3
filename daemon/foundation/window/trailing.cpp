// A window behind every record that reaches back by a count of records, or to the key's first.
// With a count a slice is one record; without, all records share one slice.
#include <algorithm>

#include "window/window.h"

namespace weir::window {
namespace {

class TrailingWindow final : public Window {
 public:
  explicit TrailingWindow(std::int64_t count) : count_(count) {}

  void enter(const Input& /*input*/, bool /*on_time*/, KeyView& view) override {
    if (count_ > 0) {
      view.slices.close_last();
    }
    arrived_ = true;
    view.replan = true;
  }

  WindowNeeds needs(KeyView& view) override {
    const SliceId keep = oldest(view);
    if (fold_) {
      fold_->release(view.slices, keep);
    }
    return {{.clock = arrived_ ? Moment::dawn() : Moment::never()}, keep, keep};
  }

  void fire(KeyView& view) override {
    if (arrived_) {
      arrived_ = false;
      view.emit(pane(true, view), &fold_);
    }
  }

  Moment finish(KeyView& /*view*/) const override { return Moment::dawn(); }

  // Like `total`, a sum from the start outlives any silence.
  Moment held_until(KeyView& view) const override {
    return count_ > 0 || view.slices.empty() ? Moment::dawn() : Moment::never();
  }

  void show(KeyView& view) const override {
    if (!view.slices.empty()) {
      view.emit(pane(false, view));
    }
  }

  void save(ByteWriter& /*out*/) const override {}
  void restore(ByteReader& /*in*/, const KeyView& /*view*/) override {}
  std::size_t bytes() const override { return sizeof(*this); }

 private:
  SliceId oldest(const KeyView& view) const {
    const Slices& slices = view.slices;
    return count_ > 0 ? std::max(slices.first(), slices.end() - count_) : slices.first();
  }

  Pane pane(bool of_record, const KeyView& view) const {
    return {.slices = {oldest(view), view.slices.end()},
            .start = view.slices.start(oldest(view)).time(),
            .end = view.newest.time(),
            .moment = view.newest,
            .of_record = of_record};
  }

  std::int64_t count_;
  bool arrived_ = false;  // A record is being taken.
  std::unique_ptr<Fold> fold_;
};

class TrailingKind final : public Kind {
 public:
  explicit TrailingKind(std::int64_t count) : count_(count) {}

  KindTraits traits() const override {
    return {.ordered = true,
            .watches = true,
            .overlaps = count_ > 1,
            .slices = static_cast<double>(count_ + 1)};
  }

  std::unique_ptr<Window> make_window() const override {
    return std::make_unique<TrailingWindow>(count_);
  }

 private:
  std::int64_t count_;
};

}  // namespace

KindPtr trailing_kind(std::int64_t count) { return std::make_shared<TrailingKind>(count); }

}  // namespace weir::window
