// Several windows over the same slices. A tournament tree of their agendas and next edges lets a
// record or a result touch only the windows that it concerns.
#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "window/window.h"

namespace weir::window {
namespace {

Admission joint_admission(Admission left, Admission right) {
  if (left == Admission::kOutside || right == Admission::kOutside) {
    return std::max(left, right);
  }
  return left == right ? left : Admission::kPartlyLate;
}

class WindowList final : public Window {
 public:
  explicit WindowList(const Design& design)
      : leaves_(std::bit_ceil(design.kinds().size())), tree_(2 * leaves_) {
    for (const KindPtr& kind : design.kinds()) {
      const bool watches = kind->traits().watches;
      if (watches) {
        watchers_.push_back(windows_.size());
      }
      windows_.push_back({kind->make_window(), watches});
    }
  }

  Leeway leeway(const KeyView& view) const override {
    Leeway least{Leeway::kMostRecords};
    for (const std::size_t index : watchers_) {
      const Leeway own = windows_[index].window->leeway(view);
      least = {std::min(least.records, own.records), least.span.within(own.span)};
    }
    return least;
  }

  void passed_by(std::uint32_t records, Moment newest) override {
    for (const std::size_t index : watchers_) {
      windows_[index].window->passed_by(records, newest);
    }
  }

  bool absorb(const Value* arguments) override {
    return watchers_.size() == 1 && windows_[watchers_.front()].window->absorb(arguments);
  }

  Admission judge(Moment moment, const KeyView& view) const override {
    Admission admission = Admission::kOutside;
    for (const Member& member : windows_) {
      admission = joint_admission(admission, member.window->judge(moment, view));
    }
    return admission;
  }

  void enter(const Input& input, bool on_time, KeyView& view) override {
    const std::size_t count = on_time ? watchers_.size() : windows_.size();
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t index = on_time ? watchers_[i] : i;
      at(index, view).enter(input, on_time, view);
      if (std::exchange(view.replan, false)) {
        touch(index);
      }
    }
    view.replan = !touched_.empty();
  }

  Span cell(Moment moment, KeyView& view) override {
    Span cell;
    if (view.slices.empty() || moment < view.slices.start(view.slices.end() - 1)) {
      for (std::size_t index = 0; index < windows_.size(); ++index) {
        narrow(cell, index, moment, view);
      }
      return cell;
    }
    // Past the last slice, only a window whose next edge has been reached has anything new to say.
    for (const std::size_t index : watchers_) {
      narrow(cell, index, moment, view);
    }
    while (tree_[1].edge <= moment) {
      const std::size_t index = earliest([](const Node& node) { return node.edge; });
      tree_[leaves_ + index].edge =
          windows_[index].watches ? Moment::never() : narrow(cell, index, moment, view);
      replay(index);
    }
    cell.end = std::min(cell.end, tree_[1].edge);
    return cell;
  }

  WindowNeeds needs(KeyView& view) override {
    if (view.review) {
      for (std::size_t index = 0; index < windows_.size(); ++index) {
        tree_[leaves_ + index].edge = Moment::dawn();
        touch(index);
      }
    }
    for (const std::size_t index : touched_) {
      windows_[index].touched = false;
      tree_[leaves_ + index].needs = at(index, view).needs(view);
      replay(index);
    }
    touched_.clear();
    return tree_[1].needs;
  }

  void fire(KeyView& view) override {
    const Deadline& due = tree_[1].needs.due;
    if (!view.reached(due)) {
      return;
    }
    std::size_t index = 0;
    if (due.steady <= view.steady) {
      index = earliest([](const Node& node) { return node.needs.due.steady; });
    } else {
      index = earliest([&](const Node& node) {
        const Deadline& own = node.needs.due;
        return own.data <= view.data ? std::min(own.clock, own.data) : own.clock;
      });
    }
    at(index, view).fire(view);
    touch(index);
  }

  void preview(Moment tick, KeyView& view) override {
    for_each(view, [&](Window& window) { window.preview(tick, view); });
  }

  bool is_too_far_behind(Time wall, const KeyView& view) const override {
    return std::ranges::any_of(windows_, [&](const Member& member) {
      return member.window->is_too_far_behind(wall, view);
    });
  }

  void flush(Time wall, KeyView& view) override {
    for_each(view, [&](Window& window) { window.flush(wall, view); });
  }

  Moment finish(KeyView& view) const override {
    Moment until = Moment::dawn();
    for_each(view, [&](const Window& window) { until = std::max(until, window.finish(view)); });
    return until;
  }

  Moment held_until(KeyView& view) const override {
    Moment until = Moment::dawn();
    for_each(view, [&](const Window& window) { until = std::max(until, window.held_until(view)); });
    return until;
  }

  void show(KeyView& view) const override {
    for_each(view, [&](const Window& window) { window.show(view); });
  }

  void save(ByteWriter& out) const override {
    for (const Member& member : windows_) {
      member.window->save(out);
    }
  }

  void restore(ByteReader& in, const KeyView& view) override {
    for (const Member& member : windows_) {
      member.window->restore(in, view);
    }
  }

  // Only watchers can hold much, so this stays cheap for a thousand windows.
  std::size_t bytes() const override {
    constexpr std::size_t kTypicalWindow = 64;
    std::size_t bytes = sizeof(*this) + (tree_.size() * sizeof(Node)) +
                        (windows_.size() * (sizeof(Member) + kTypicalWindow));
    for (const std::size_t index : watchers_) {
      bytes += windows_[index].window->bytes();
    }
    return bytes;
  }

 private:
  struct Member {
    std::unique_ptr<Window> window;
    bool watches = false;
    bool touched = false;
  };

  // The least of each part, over the windows below it.
  struct Node {
    WindowNeeds needs;
    Moment edge = Moment::never();  // Where the last slice's cell ends.
  };

  Window& at(std::size_t index, KeyView& view) const {
    view.window = index;
    return *windows_[index].window;
  }

  template <typename Visit>
  void for_each(KeyView& view, const Visit& visit) const {
    for (std::size_t index = 0; index < windows_.size(); ++index) {
      visit(at(index, view));
    }
  }

  void touch(std::size_t index) {
    if (!windows_[index].touched) {
      windows_[index].touched = true;
      touched_.push_back(index);
    }
  }

  // Returns the end of that window's own cell.
  Moment narrow(Span& cell, std::size_t index, Moment moment, KeyView& view) {
    const Span own = at(index, view).cell(moment, view);
    cell = cell.within(own);
    if (view.slices.empty() && !windows_[index].watches) {
      tree_[leaves_ + index].edge = own.end;
    }
    // Even if its deadline stands, it may need fewer slices now.
    touch(index);
    view.replan = true;
    return own.end;
  }

  template <typename Key>
  std::size_t earliest(const Key& key) const {
    std::size_t node = 1;
    while (node < leaves_) {
      node = (2 * node) + (key(tree_[(2 * node) + 1]) < key(tree_[2 * node]) ? 1 : 0);
    }
    return node - leaves_;
  }

  void replay(std::size_t index) {
    for (std::size_t node = (leaves_ + index) / 2; node > 0; node /= 2) {
      const WindowNeeds& left = tree_[2 * node].needs;
      const WindowNeeds& right = tree_[(2 * node) + 1].needs;
      tree_[node] = {
          {{std::min(left.due.clock, right.due.clock), std::min(left.due.data, right.due.data),
            std::min(left.due.steady, right.due.steady)},
           std::min(left.keep, right.keep),
           std::min(left.apart, right.apart)},
          std::min(tree_[2 * node].edge, tree_[(2 * node) + 1].edge)};
    }
  }

  std::vector<Member> windows_;
  std::vector<std::size_t> watchers_;
  std::vector<std::size_t> touched_;  // Those whose needs are out of date.
  std::size_t leaves_;
  std::vector<Node> tree_;  // The root is 1, and the children of n are 2n and 2n + 1.
};

}  // namespace

std::unique_ptr<Window> make_windows(const Design& design) {
  if (design.kinds().size() == 1) {
    return design.kinds().front()->make_window();
  }
  return std::make_unique<WindowList>(design);
}

}  // namespace weir::window
