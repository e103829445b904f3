// Sessions. A record extends one, bridges two or starts one. Sessions never overlap and never
// split, so neither do their slices, and no record is kept.
#include <algorithm>
#include <vector>

#include "window/window.h"

namespace weir::window {
namespace {

struct SessionShape {
  Duration gap = 0;
  std::optional<Duration> max;
};

class SessionWindow final : public Window {
 public:
  explicit SessionWindow(const SessionShape& shape) : shape_(shape) {}

  Leeway leeway(const KeyView& view) const override {
    if (sessions_.empty() || sessions_.back().last != view.newest) {
      return {};
    }
    return {Leeway::kMostRecords, sessions_.back().span};
  }

  void passed_by(std::uint32_t /*records*/, Moment newest) override {
    Session& session = sessions_.back();
    session.last = newest;
    session.span.end = reach(session.span.start, newest);
    outgrown_ = true;
  }

  Admission judge(Moment moment, const KeyView& view) const override {
    const std::size_t index = first_ending_after(moment);
    Moment end = reach(moment, moment);
    if (index < sessions_.size()) {
      const Session& next = sessions_[index];
      const bool joins = next.span.contains(moment) || bridges(moment, moment, next);
      end = joins ? next.span.end : std::min(end, next.span.start);
    }
    return moment < floor_ || end.time() <= view.horizon ? Admission::kLate : Admission::kTaken;
  }

  void enter(const Input& input, bool on_time, KeyView& view) override {
    const Moment moment = input.moment;
    const std::size_t index = first_ending_after(moment);
    const bool inside = index < sessions_.size() && sessions_[index].span.contains(moment);
    if (!on_time && judge(moment, view) == Admission::kLate) {
      // Another window takes it, so its slice must stay out of every result still to come.
      if (inside && sessions_[index].emission.owed) {
        emit(sessions_[index], view);
      }
      floor_ = std::max(floor_, just_after(moment));
      view.replan = true;
      return;
    }
    if (!inside) {
      sessions_.insert(sessions_.begin() + static_cast<std::ptrdiff_t>(index),
                       {.span = {moment, moment}, .last = moment});
    } else if (moment <= sessions_[index].last && sessions_[index].emission.owed) {
      return;
    }
    extend(index, moment, view);
    view.replan = true;
  }

  Span cell(Moment moment, KeyView& /*view*/) override {
    const std::size_t index = first_ending_after(moment);
    if (index < sessions_.size() && sessions_[index].span.contains(moment)) {
      return sessions_[index].span;
    }
    return {moment, just_after(moment)};
  }

  WindowNeeds needs(KeyView& view) override {
    WindowNeeds needs{.keep = view.slices.end(), .apart = view.slices.end()};
    outgrown_ = false;
    const auto live = first_live(view);
    if (live != sessions_.end()) {
      const Range slices = view.slices.within(live->span);
      needs.keep = slices.first;
      needs.apart = slices.end;
    }
    for (auto each = live; each != sessions_.end(); ++each) {
      each->emission.schedule(each->span.end.time(), view, needs.due);
    }
    return needs;
  }

  void fire(KeyView& view) override {
    const auto ready = std::ranges::find_if(sessions_, [&](const Session& session) {
      return session.emission.ready(session.span.end.time(), view);
    });
    // A deadline that a session has outgrown is no licence to pass another window's.
    if (ready != sessions_.end() && !outgrown_) {
      emit(*ready, view);
    }
    const auto live = first_live(view);
    if (live != sessions_.begin()) {
      floor_ = std::max(floor_, (live - 1)->span.end);
      sessions_.erase(sessions_.begin(), live);
    }
  }

  void preview(Moment tick, KeyView& view) override {
    for (const Session& session : sessions_) {
      Pane partial = pane(session, view);
      if (session.emission.count == 0 && session.span.contains(tick) &&
          view.has_news(partial.slices, tick)) {
        partial.moment = tick;
        partial.flags = kPartial;
        view.emit(partial);
      }
    }
  }

  Moment held_until(KeyView& /*view*/) const override {
    Moment until = Moment::dawn();
    for (const Session& session : sessions_) {
      until = session.emission.owed ? Moment::before(session.span.end.time()) : until;
    }
    return until;
  }

  void show(KeyView& view) const override {
    const auto open = std::ranges::find_if(
        sessions_, [](const Session& session) { return session.emission.owed; });
    if (open != sessions_.end()) {
      view.emit(pane(*open, view));
    }
  }

  void save(ByteWriter& out) const override {
    out.moment(floor_);
    out.count(sessions_.size());
    for (const Session& session : sessions_) {
      out.moment(session.span.start);
      out.moment(session.last);
      out.moment(session.span.end);
      session.emission.save(out);
    }
  }

  void restore(ByteReader& in, const KeyView& /*view*/) override {
    floor_ = in.moment();
    sessions_.resize(in.count(3 * sizeof(Moment)));
    Moment previous = Moment::dawn();
    for (Session& session : sessions_) {
      session.span.start = read_finite_moment(in);
      session.last = read_finite_moment(in);
      session.span.end = read_finite_moment(in);
      session.emission.restore(in);
      if (session.span.start < previous || !session.span.contains(session.last) ||
          session.span.end > reach(session.span.start, session.last)) {
        in.fail();
      }
      previous = session.span.end;
    }
  }

  std::size_t bytes() const override {
    return sizeof(*this) + (sessions_.size() * sizeof(Session));
  }

 private:
  struct Session {
    Span span;
    Moment last;  // Its last record's.
    Emission emission;
  };

  // Where a session of records from `first` to `last` ends, unless another begins before.
  Moment reach(Moment first, Moment last) const {
    const Time end = last.time() + shape_.gap;
    return Moment::at(shape_.max ? std::min(end, first.time() + *shape_.max) : end);
  }

  bool bridges(Moment first, Moment last, const Session& next) const {
    return next.span.start < reach(last, last) && next.last < reach(first, next.last);
  }

  std::size_t first_ending_after(Moment moment) const {
    const auto found = std::ranges::partition_point(
        sessions_, [&](const Session& session) { return session.span.end <= moment; });
    return static_cast<std::size_t>(found - sessions_.begin());
  }

  std::vector<Session>::iterator first_live(const KeyView& view) {
    return std::ranges::find_if(sessions_, [&](const Session& session) {
      return session.emission.owed || session.span.end.time() > view.horizon;
    });
  }

  void extend(std::size_t index, Moment moment, KeyView& view) {
    Session& session = sessions_[index];
    session.last = std::max(session.last, moment);
    session.emission.owed = true;
    auto next = sessions_.begin() + static_cast<std::ptrdiff_t>(index) + 1;
    while (next != sessions_.end() && bridges(session.span.start, session.last, *next)) {
      session.last = next->last;
      session.emission.count = std::max(session.emission.count, next->emission.count);
      session.emission.not_before =
          std::max(session.emission.not_before, next->emission.not_before);
      // Starting earlier can bring `max` forward, into the unused end of the last slice.
      view.slices.trim(reach(session.span.start, session.last));
      next = sessions_.erase(next);
    }
    session.span.end = reach(session.span.start, session.last);
    if (next != sessions_.end()) {
      session.span.end = std::min(session.span.end, next->span.start);
    }
  }

  static Pane pane(const Session& session, const KeyView& view) {
    return {.slices = view.slices.within(session.span),
            .start = session.span.start.time(),
            .end = session.span.end.time(),
            .moment = Moment::before(session.span.end.time())};
  }

  static void emit(Session& session, KeyView& view) {
    session.emission.emit(pane(session, view), view);
  }

  const SessionShape& shape_;
  std::vector<Session> sessions_;  // In order.
  Moment floor_ = Moment::dawn();  // Records before it belong to what has closed.
  bool outgrown_ = false;          // The last session has been extended since the last needs.
};

class SessionKind final : public Kind {
 public:
  explicit SessionKind(const SessionShape& shape) : shape_(shape) {}

  KindTraits traits() const override {
    return {.watches = true, .endless = true, .previews = true, .step = shape_.gap, .slices = 1};
  }

  std::unique_ptr<Window> make_window() const override {
    return std::make_unique<SessionWindow>(shape_);
  }

 private:
  SessionShape shape_;
};

}  // namespace

KindPtr session_kind(Duration gap, std::optional<Duration> max) {
  return std::make_shared<SessionKind>(SessionShape{gap, max});
}

}  // namespace weir::window
