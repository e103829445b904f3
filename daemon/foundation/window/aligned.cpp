#include "window/aligned.h"

#include <algorithm>
#include <utility>

namespace weir::window {
namespace {

// The most windows without a record that one jump of the clock yields. Those with a held value
// carry data, so only the need to bound the work limits them.
constexpr std::int64_t kMostEmptyWindows = 1000;
constexpr std::int64_t kMostHeldWindows = 100'000;

// How far behind its newest window's start the wall clock may be stepped, and be waited for.
constexpr Duration kLongestStandstill = kMinute;

class AlignedKind final : public Kind {
 public:
  explicit AlignedKind(const Grid& grid) : grid_(grid) {}

  KindTraits traits() const override {
    return {.aligned = true,
            .overlaps = grid_.size() > grid_.every(),
            .previews = true,
            .span = grid_.size(),
            .step = grid_.every(),
            .edges_a_step = grid_.size() % grid_.every() == 0 ? 1.0 : 2.0};
  }

  std::unique_ptr<Window> make_window() const override {
    return std::make_unique<AlignedWindow>(grid_);
  }

 private:
  Grid grid_;
};

bool emits_vacant(const KeyView& view) {
  return view.options().empty || view.design().format().holds();
}

}  // namespace

KindPtr time_kind(Duration size, Duration every, Duration offset) {
  return std::make_shared<AlignedKind>(Grid(size, every, offset));
}

KindPtr calendar_kind(CalendarUnit unit, TimeZone zone, Duration offset, CalendarStart starts) {
  return std::make_shared<AlignedKind>(Grid(unit, zone, offset, starts));
}

Pane AlignedWindow::pane(WindowId id, const KeyView& view) const {
  Pane pane{.labelled = true, .wall_start = grid_.start(id), .wall_end = grid_.end(id)};
  pane.start = view.wall_map().inner(pane.wall_start);
  pane.end = view.wall_map().inner(pane.wall_end);
  pane.moment = Moment::before(pane.end);
  pane.slices = view.slices.within({Moment::at(pane.start), Moment::at(pane.end)});
  return pane;
}

WindowId AlignedWindow::first_filled(WindowId id, const KeyView& view, SliceId& slice) const {
  while (true) {
    slice = view.slices.find(Moment::at(start(id, view)));
    if (slice == view.slices.end()) {
      return kNone;
    }
    const Time time = time_within(view.slices.start(slice));
    if (time < end(id, view)) {
      return id;
    }
    id = std::max(id + 1, first_ending_after(time, view));
  }
}

WindowId AlignedWindow::first_lasting(WindowId id, const KeyView& view) const {
  const Time from = start(id, view);
  return from < end(id, view) ? id : std::max(id + 1, first_ending_after(from, view));
}

WindowId AlignedWindow::vacant(const KeyView& view) const {
  return revisions_ && emits_vacant(view) ? revisions_->vacant : kNone;
}

AlignedWindow::Revisions& AlignedWindow::revisions() {
  if (!revisions_) {
    revisions_ = std::make_unique<Revisions>();
  }
  return *revisions_;
}

Admission AlignedWindow::judge(Moment moment, const KeyView& view) const {
  const WindowId first = first_ending_after(time_within(moment), view);
  const WindowId last = last_starting_by(time_within(moment), view);
  const WindowId open = first_ending_after(view.horizon, view);
  if (first > last) {
    return Admission::kOutside;
  }
  if (last < open) {
    return Admission::kLate;
  }
  return first < open ? Admission::kPartlyLate : Admission::kTaken;
}

void AlignedWindow::enter(const Input& input, bool on_time, KeyView& view) {
  if (on_time) {
    return;
  }
  const WindowId first = first_ending_after(time_within(input.moment), view);
  const WindowId last = last_starting_by(time_within(input.moment), view);
  const WindowId open = first_ending_after(view.horizon, view);
  if (revisions_) {
    // A closed window that still owes a revision must give it before its slices change.
    for (Reopened& each : revisions_->reopened) {
      if (each.id >= open) {
        break;
      }
      if (each.emission.owed && each.id >= first && each.id <= last) {
        each.emission.emit(pane(each.id, view), view, &fold_);
        --revisions_->owed;
      }
    }
  }
  next_ = std::max(next_, open);
  for (WindowId id = std::max(first, open); id <= last && id < next_; ++id) {
    reopen(id, view);
  }
  expect_vacancies(first, view);
  if (fold_) {
    fold_->forget();
  }
  view.replan = true;
}

void AlignedWindow::reopen(WindowId id, const KeyView& view) {
  std::vector<Reopened>& reopened = revisions().reopened;
  auto entry = std::ranges::lower_bound(reopened, id, {}, &Reopened::id);
  if (entry == reopened.end() || entry->id != id) {
    const bool emitted = !pane(id, view).slices.empty() ||
                         (id >= revisions_->vacant_since && id < revisions_->vacant);
    entry = reopened.insert(entry, {id, {.count = emitted ? 1U : 0U}});
  }
  revisions_->owed += entry->emission.owed ? 0 : 1;
  entry->emission.owed = true;
}

[[gnu::flatten]] Span AlignedWindow::cell(Moment moment, KeyView& view) {
  const Time wall = view.wall_map().wall(time_within(moment));
  const WindowId first = grid_.first_ending_after(wall, next_);
  const WindowId last = grid_.last_starting_by(wall, first);
  if (first < filled_ || emits_vacant(view)) {
    expect_vacancies(first, view);
    view.replan = true;
  }
  return {Moment::at(std::max(start(last, view), end(first - 1, view))),
          Moment::at(std::min(start(last + 1, view), end(first, view)))};
}

[[gnu::noinline]] void AlignedWindow::expect_vacancies(WindowId from, const KeyView& view) {
  if (!emits_vacant(view)) {
    return;
  }
  if (view.data.finite()) {
    from = std::max(from, first_ending_after(view.data.time(), view));
  }
  if (view.options().on_arrival) {
    from = std::max(from, next_);  // The clock has passed these, and may have fallen back since.
  }
  if (from < revisions().vacant) {
    revisions_->vacant = from;
    revisions_->vacant_since = from;
  }
}

[[gnu::flatten]] WindowNeeds AlignedWindow::needs(KeyView& view) {
  WindowNeeds needs;
  filled_ = first_filled(next_, view, needs.keep);
  WindowId needed = std::min(filled_, first_ending_after(view.horizon, view));
  if (const WindowId due = std::min(filled_, clearing_); due != kNone) {
    needs.due.clock = Moment::before(end(due, view));
  }
  if (const WindowId due = vacant(view); due != kNone) {
    Moment& deadline = view.options().on_arrival ? needs.due.clock : needs.due.data;
    deadline = std::min(deadline, Moment::before(end(due, view)));
    needed = std::min(needed, due);
  }
  if (revisions_ && revisions_->owed > 0) {
    for (const Reopened& each : revisions_->reopened) {
      if (each.emission.owed) {
        each.emission.schedule(end(each.id, view), view, needs.due);
        needed = std::min(needed, each.id);
      }
    }
  }
  if (needed != filled_) {
    needs.keep = view.slices.find(Moment::at(start(needed, view)));
  }
  needs.apart = needs.keep;
  if (fold_) {
    fold_->release(view.slices, needs.keep);
  }
  return needs;
}

[[gnu::flatten]] void AlignedWindow::fire(KeyView& view) {
  const auto reached = [&](WindowId id, Moment clock) {
    return id != kNone && Moment::before(end(id, view)) <= clock ? id : kNone;
  };
  const WindowId filled = reached(filled_, view.clock);
  const WindowId unfilled = reached(vacant(view), view.vacancy_clock());
  const WindowId clearing = reached(clearing_, view.clock);
  const WindowId first = std::min({filled, unfilled, clearing});
  if (revisions_) {
    emit_reopened(first, view);
  }
  if (first == kNone) {
    return;
  }
  if (first == filled) {
    view.emit(pane(first, view), &fold_);
    passed(first, true, view);
  } else if (first == unfilled) {
    emit_vacant(view);
  } else {
    emit_clearing(view);
  }
}

[[gnu::noinline]] void AlignedWindow::emit_clearing(KeyView& view) {
  const WindowId id = std::exchange(clearing_, kNone);
  Pane empty = pane(id, view);
  if (!view.options().feeds_alert || !empty.slices.empty()) {
    return;
  }
  empty.flags = kAlertOnly;
  view.emit(empty);
  // Held windows wait for the data clock, but an alert must see the value hold on, and run out.
  if (empty.moment > view.vacancy_clock() && view.holds_into(empty.slices, empty.start)) {
    clearing_ = first_lasting(id + 1, view);
  }
}

void AlignedWindow::passed(WindowId id, bool had_values, const KeyView& view) {
  if (id < next_) {
    return;
  }
  next_ = id + 1;
  clearing_ = had_values && view.options().feeds_alert ? first_lasting(next_, view) : kNone;
}

[[gnu::noinline]] void AlignedWindow::emit_reopened(WindowId before, KeyView& view) {
  std::vector<Reopened>& reopened = revisions_->reopened;
  for (auto each = reopened.begin(); revisions_->owed > 0 && each != reopened.end(); ++each) {
    if (each->id <= before && each->emission.ready(end(each->id, view), view)) {
      each->emission.emit(pane(each->id, view), view, &fold_);
      --revisions_->owed;
    }
  }
  reopened.erase(reopened.begin(), std::ranges::find_if(reopened, [&](const Reopened& each) {
                   return each.emission.owed || end(each.id, view) > view.horizon;
                 }));
}

[[gnu::noinline]] void AlignedWindow::emit_vacant(KeyView& view) {
  Revisions& book = *revisions_;
  const WindowId id = book.vacant;
  if (const WindowId lasting = first_lasting(id, view); lasting != id) {
    book.vacant = lasting;
    return;
  }
  const Pane vacant = pane(id, view);
  if (!vacant.slices.empty()) {
    ++book.vacant;
    return;
  }
  const bool held = view.holds_into(vacant.slices, vacant.start);
  if (!held && !view.options().empty) {
    // A record between windows may bring a value too, so this goes by slices.
    book.vacant =
        vacant.slices.end == view.slices.end()
            ? kNone
            : std::max(id + 1,
                       first_ending_after(time_within(view.slices.start(vacant.slices.end)), view));
    book.vacant_since = book.vacant;
    return;
  }
  if (book.jump != view.vacancy_clock()) {
    book.jump = view.vacancy_clock();
    book.jumped_empty = 0;
    book.jumped_held = 0;
  }
  std::int64_t& emitted = held ? book.jumped_held : book.jumped_empty;
  if (emitted++ >= (held ? kMostHeldWindows : kMostEmptyWindows)) {
    const WindowId current = first_ending_after(book.jump.time(), view);
    book.vacant = std::max(id + 1, std::min(first_filled(id, view), current));
    book.vacant_since = book.vacant;
    return;
  }
  ++book.vacant;
  view.emit(vacant);
  passed(id, held, view);
}

void AlignedWindow::preview(Moment tick, KeyView& view) {
  const WindowId last = last_starting_by(tick.time() - 1, view);
  for (WindowId id = std::max(next_, first_ending_after(tick.time(), view)); id <= last; ++id) {
    Pane partial = pane(id, view);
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

bool AlignedWindow::is_too_far_behind(Time wall, const KeyView& view) const {
  // A step that shares its instant with a record lies just after it.
  const Time now = std::max(std::max(view.clock, view.newest).time(), view.wall_map().last_step());
  return wall < grid_.start(last_starting_by(now, view)) - kLongestStandstill;
}

void AlignedWindow::flush(Time wall, KeyView& view) {
  const auto cut_short = [&](WindowId id) {
    Pane open = pane(id, view);
    open.moment = std::min(open.moment, view.clock);
    open.end = std::min(open.end, std::max(view.clock, view.newest).time());
    return open;
  };
  if (revisions_) {
    for (Reopened& each : revisions_->reopened) {
      if (each.emission.owed) {
        each.emission.emit(cut_short(each.id), view, &fold_);
      }
    }
  }
  const WindowId last = last_starting_by(std::max(view.clock, view.newest).time(), view);
  bool had_values = clearing_ != kNone;
  for (WindowId id = std::min(first_filled(next_, view), vacant(view)); id <= last;
       id = vacant(view) == kNone ? first_filled(id + 1, view) : id + 1) {
    const Pane open = cut_short(id);
    if (id >= next_ && (!open.slices.empty() || view.holds_into(open.slices, open.start))) {
      view.emit(open, &fold_);
      had_values = true;
    }
  }
  next_ = grid_.first_ending_after(wall);
  clearing_ = had_values && view.options().feeds_alert ? next_ : kNone;
  if (revisions_) {
    const WindowId vacant = revisions_->vacant == kNone ? kNone : next_;
    *revisions_ = {.vacant = vacant, .vacant_since = vacant};
  }
}

Moment AlignedWindow::held_until(KeyView& view) const {
  if (filled_ != kNone) {
    const Moment newest = view.slices.start(view.slices.end() - 1);
    return Moment::before(end(last_starting_by(time_within(newest), view), view));
  }
  Moment until = Moment::dawn();
  if (revisions_) {
    for (const Reopened& each : revisions_->reopened) {
      until = each.emission.owed ? Moment::before(end(each.id, view)) : until;
    }
  }
  return until;
}

void AlignedWindow::show(KeyView& view) const {
  if (filled_ != kNone) {
    view.emit(pane(filled_, view));
  } else if (vacant(view) != kNone) {
    const Pane open = pane(std::max(next_, first_ending_after(view.present, view)), view);
    if (open.start <= view.present && view.holds_into(open.slices, open.start)) {
      view.emit(open);
    }
  }
}

std::size_t AlignedWindow::bytes() const {
  return sizeof(*this) +
         (revisions_ ? sizeof(Revisions) + (revisions_->reopened.size() * sizeof(Reopened)) : 0);
}

bool AlignedWindow::park(Bookmark& bookmark) const {
  bookmark = {next_, clearing_};
  return !revisions_ || (revisions_->reopened.empty() && revisions_->vacant == kNone);
}

void AlignedWindow::unpark(const Bookmark& bookmark, const KeyView& view) {
  next_ = bookmark[0];
  clearing_ = bookmark[1];
  filled_ = first_filled(next_, view);
  fold_.reset();
  revisions_.reset();
}

void AlignedWindow::save(ByteWriter& out) const {
  out.i64(next_);
  out.i64(clearing_);
  out.flag(revisions_ != nullptr);
  if (revisions_) {
    out.i64(revisions_->vacant);
    out.i64(revisions_->vacant_since);
    out.count(revisions_->reopened.size());
    for (const Reopened& each : revisions_->reopened) {
      out.i64(each.id);
      each.emission.save(out);
    }
  }
}

void AlignedWindow::restore(ByteReader& in, const KeyView& /*view*/) {
  const auto read_id = [&](bool optional) {
    const WindowId id = in.i64();
    if ((id >= grid_.lowest() && id <= grid_.highest()) || (optional && id == kNone)) {
      return id;
    }
    in.fail();
    return grid_.lowest();
  };
  next_ = read_id(false);
  clearing_ = read_id(true);
  if (!in.flag()) {
    return;
  }
  revisions().vacant = read_id(true);
  revisions_->vacant_since = read_id(true);
  revisions_->reopened.resize(in.count(sizeof(WindowId)));
  for (Reopened& each : revisions_->reopened) {
    each.id = read_id(false);
    each.emission.restore(in);
    revisions_->owed += each.emission.owed ? 1 : 0;
  }
  if (!std::ranges::is_sorted(revisions_->reopened, {}, &Reopened::id)) {
    in.fail();
  }
}

}  // namespace weir::window
