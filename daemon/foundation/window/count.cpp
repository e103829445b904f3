// Windows of so many records. Each is emitted with its last one.
#include <algorithm>
#include <vector>

#include "window/window.h"

namespace weir::window {
namespace {

struct CountShape {
  std::int64_t count = 0;
  std::int64_t every = 0;
};

class CountWindow final : public Window {
 public:
  explicit CountWindow(const CountShape& shape) : shape_(shape), until_full_(shape.count) {}

  Leeway leeway(const KeyView& /*view*/) const override {
    const std::int64_t records = std::min<std::int64_t>(until_start_, until_full_ - 1);
    return {static_cast<std::uint32_t>(std::min<std::int64_t>(records, Leeway::kMostRecords))};
  }

  void passed_by(std::uint32_t records, Moment /*newest*/) override {
    until_start_ -= records;
    until_full_ -= records;
  }

  void enter(const Input& input, bool /*on_time*/, KeyView& view) override {
    if (until_start_ == 0) {
      view.replan = !is_open();
      view.slices.close_last();
      starts_.push_back({view.slices.end(), input.moment.time()});
      until_start_ = shape_.every;
    }
    --until_start_;
    --until_full_;
    view.replan = view.replan || until_full_ == 0;
  }

  WindowNeeds needs(KeyView& view) override {
    if (until_full_ == 0) {
      return {{.clock = Moment::dawn()}, 0, 0};
    }
    const SliceId keep = is_open() ? starts_[oldest_].slice : view.slices.end();
    if (fold_) {
      fold_->release(view.slices, keep);
    }
    return {.keep = keep, .apart = keep};
  }

  void fire(KeyView& view) override {
    if (until_full_ > 0) {
      return;
    }
    view.slices.close_last();
    view.emit(pane(starts_[oldest_], view), shape_.count > shape_.every ? &fold_ : nullptr);
    until_full_ = shape_.every;
    if (++oldest_ > starts_.size() / 2) {
      starts_.erase(starts_.begin(), starts_.begin() + static_cast<std::ptrdiff_t>(oldest_));
      oldest_ = 0;
    }
  }

  void preview(Moment tick, KeyView& view) override {
    for (const Start& start : open()) {
      Pane partial = pane(start, view);
      if (view.has_news(partial.slices, tick)) {
        partial.moment = tick;
        partial.flags = kPartial;
        view.emit(partial, &fold_);
      }
    }
    if (fold_) {
      fold_->forget();
    }
  }

  // Only a further record can fill a window, so there is nothing to wait for.
  Moment held_until(KeyView& /*view*/) const override { return Moment::dawn(); }

  void show(KeyView& view) const override {
    if (is_open()) {
      view.emit(pane(starts_[oldest_], view));
    }
  }

  void save(ByteWriter& out) const override {
    out.i64(until_start_);
    out.count(open().size());
    for (const Start& start : open()) {
      out.i64(start.slice);
      out.i64(start.time);
    }
  }

  void restore(ByteReader& in, const KeyView& view) override {
    until_start_ = in.i64();
    starts_.resize(in.count(sizeof(Start)));
    SliceId least = view.slices.first();
    for (Start& start : starts_) {
      start = {read_slice_id(in), read_finite_time(in)};
      if (start.slice < least || start.slice >= view.slices.end()) {
        in.fail();
      }
      least = start.slice + 1;
    }
    const auto open = static_cast<std::int64_t>(starts_.size());
    if (until_start_ < 0 || until_start_ >= shape_.every ||
        open > (shape_.count + until_start_ - 1) / shape_.every) {
      in.fail();
      return;
    }
    until_full_ = shape_.count + until_start_ - (open * shape_.every);
  }

  std::size_t bytes() const override { return sizeof(*this) + open().size_bytes(); }

 private:
  struct Start {
    SliceId slice = 0;
    Time time = 0;
  };

  bool is_open() const { return oldest_ < starts_.size(); }
  std::span<const Start> open() const { return std::span(starts_).subspan(oldest_); }

  static Pane pane(const Start& start, const KeyView& view) {
    return {.slices = {start.slice, view.slices.end()},
            .start = start.time,
            .end = view.newest.time(),
            .moment = view.newest};
  }

  const CountShape& shape_;
  std::int64_t until_start_ = 0;  // Records before the one that starts a window.
  std::int64_t until_full_;       // Records that the oldest window lacks.
  std::vector<Start> starts_;     // A queue: those before `oldest_` have been emitted.
  std::size_t oldest_ = 0;
  std::unique_ptr<Fold> fold_;
};

class CountKind final : public Kind {
 public:
  explicit CountKind(const CountShape& shape) : shape_(shape) {}

  KindTraits traits() const override {
    const std::int64_t steps = ((shape_.count - 1) / shape_.every) + 1;
    return {.ordered = true,
            .watches = true,
            .overlaps = shape_.count > shape_.every,
            .previews = true,
            .slices = static_cast<double>(steps) * (shape_.count % shape_.every == 0 ? 1 : 2)};
  }

  std::unique_ptr<Window> make_window() const override {
    return std::make_unique<CountWindow>(shape_);
  }

 private:
  CountShape shape_;
};

}  // namespace

KindPtr count_kind(std::int64_t count, std::int64_t every) {
  return std::make_shared<CountKind>(CountShape{count, every});
}

}  // namespace weir::window
