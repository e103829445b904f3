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

bool emits_vacant(const Scene& scene) {
  return scene.options().empty || scene.design().format().holds();
}

}  // namespace

KindPtr time_kind(Duration size, Duration every, Duration offset) {
  return std::make_shared<AlignedKind>(Grid(size, every, offset));
}

KindPtr calendar_kind(CalendarUnit unit, TimeZone zone, Duration offset) {
  return std::make_shared<AlignedKind>(Grid(unit, zone, offset));
}

Pane AlignedWindow::pane(WindowId id, const Scene& scene) const {
  Pane pane{.labelled = true, .wall_start = grid_.start(id), .wall_end = grid_.end(id)};
  pane.start = scene.timeline().inner(pane.wall_start);
  pane.end = scene.timeline().inner(pane.wall_end);
  pane.moment = Moment::before(pane.end);
  pane.slices = scene.slices.within({Moment::at(pane.start), Moment::at(pane.end)});
  return pane;
}

WindowId AlignedWindow::first_filled(WindowId id, const Scene& scene) const {
  while (true) {
    const SliceId slice = scene.slices.find(Moment::at(start(id, scene)));
    if (slice == scene.slices.end()) {
      return kNone;
    }
    const Time time = time_within(scene.slices.start(slice));
    if (time < end(id, scene)) {
      return id;
    }
    id = std::max(id + 1, first_ending_after(time, scene));
  }
}

WindowId AlignedWindow::first_lasting(WindowId id, const Scene& scene) const {
  const Time from = start(id, scene);
  return from < end(id, scene) ? id : std::max(id + 1, first_ending_after(from, scene));
}

WindowId AlignedWindow::vacant(const Scene& scene) const {
  return ledger_ && emits_vacant(scene) ? ledger_->vacant : kNone;
}

AlignedWindow::Ledger& AlignedWindow::ledger() {
  if (!ledger_) {
    ledger_ = std::make_unique<Ledger>();
  }
  return *ledger_;
}

Fate AlignedWindow::judge(Moment moment, const Scene& scene) const {
  const WindowId first = first_ending_after(time_within(moment), scene);
  const WindowId last = last_starting_by(time_within(moment), scene);
  const WindowId open = first_ending_after(scene.horizon, scene);
  if (first > last) {
    return Fate::kOutside;
  }
  if (last < open) {
    return Fate::kLate;
  }
  return first < open ? Fate::kPartlyLate : Fate::kTaken;
}

void AlignedWindow::enter(const Input& input, bool calm, Scene& scene) {
  if (calm) {
    return;
  }
  const WindowId first = first_ending_after(time_within(input.moment), scene);
  const WindowId last = last_starting_by(time_within(input.moment), scene);
  const WindowId open = first_ending_after(scene.horizon, scene);
  if (ledger_) {
    // A closed window that still owes a revision must give it before its slices change.
    for (Reopened& each : ledger_->reopened) {
      if (each.id >= open) {
        break;
      }
      if (each.emission.owed && each.id >= first && each.id <= last) {
        each.emission.emit(pane(each.id, scene), scene, &fold_);
        --ledger_->owed;
      }
    }
  }
  next_ = std::max(next_, open);
  for (WindowId id = std::max(first, open); id <= last && id < next_; ++id) {
    reopen(id, scene);
  }
  expect_vacancies(first, scene);
  if (fold_) {
    fold_->forget();
  }
  scene.replan = true;
}

void AlignedWindow::reopen(WindowId id, const Scene& scene) {
  std::vector<Reopened>& reopened = ledger().reopened;
  auto entry = std::ranges::lower_bound(reopened, id, {}, &Reopened::id);
  if (entry == reopened.end() || entry->id != id) {
    const bool emitted =
        !pane(id, scene).slices.empty() || (id >= ledger_->vacant_since && id < ledger_->vacant);
    entry = reopened.insert(entry, {id, {.count = emitted ? 1U : 0U}});
  }
  ledger_->owed += entry->emission.owed ? 0 : 1;
  entry->emission.owed = true;
}

Span AlignedWindow::cell(Moment moment, Scene& scene) {
  const Time wall = scene.timeline().wall(time_within(moment));
  const WindowId first = grid_.first_ending_after(wall, next_);
  const WindowId last = grid_.last_starting_by(wall, first);
  if (first < filled_ || emits_vacant(scene)) {
    expect_vacancies(first, scene);
    scene.replan = true;
  }
  return {Moment::at(std::max(start(last, scene), end(first - 1, scene))),
          Moment::at(std::min(start(last + 1, scene), end(first, scene)))};
}

void AlignedWindow::expect_vacancies(WindowId from, const Scene& scene) {
  if (!emits_vacant(scene)) {
    return;
  }
  if (scene.data.finite()) {
    from = std::max(from, first_ending_after(scene.data.time(), scene));
  }
  if (scene.options().on_arrival) {
    from = std::max(from, next_);  // The clock has passed these, and may have fallen back since.
  }
  if (from < ledger().vacant) {
    ledger_->vacant = from;
    ledger_->vacant_since = from;
  }
}

Agenda AlignedWindow::agenda(Scene& scene) {
  Agenda agenda;
  filled_ = first_filled(next_, scene);
  WindowId needed = std::min(filled_, first_ending_after(scene.horizon, scene));
  if (const WindowId due = std::min(filled_, clearing_); due != kNone) {
    agenda.due.clock = Moment::before(end(due, scene));
  }
  if (const WindowId due = vacant(scene); due != kNone) {
    Moment& deadline = scene.options().on_arrival ? agenda.due.clock : agenda.due.data;
    deadline = std::min(deadline, Moment::before(end(due, scene)));
    needed = std::min(needed, due);
  }
  if (ledger_ && ledger_->owed > 0) {
    for (const Reopened& each : ledger_->reopened) {
      if (each.emission.owed) {
        each.emission.schedule(end(each.id, scene), scene, agenda.due);
        needed = std::min(needed, each.id);
      }
    }
  }
  agenda.keep = scene.slices.find(Moment::at(start(needed, scene)));
  agenda.apart = agenda.keep;
  if (fold_) {
    fold_->release(scene.slices, agenda.keep);
  }
  return agenda;
}

void AlignedWindow::fire(Scene& scene) {
  const auto reached = [&](WindowId id, Moment clock) {
    return id != kNone && Moment::before(end(id, scene)) <= clock ? id : kNone;
  };
  const WindowId filled = reached(filled_, scene.clock);
  const WindowId unfilled = reached(vacant(scene), scene.vacancy_clock());
  const WindowId clearing = reached(clearing_, scene.clock);
  const WindowId first = std::min({filled, unfilled, clearing});
  if (ledger_) {
    emit_reopened(first, scene);
  }
  if (first == kNone) {
    return;
  }
  if (first == filled) {
    scene.emit(pane(first, scene), &fold_);
    passed(first, true, scene);
  } else if (first == unfilled) {
    emit_vacant(scene);
  } else {
    emit_clearing(scene);
  }
}

void AlignedWindow::emit_clearing(Scene& scene) {
  const WindowId id = std::exchange(clearing_, kNone);
  Pane empty = pane(id, scene);
  if (!scene.options().feeds_alert || !empty.slices.empty()) {
    return;
  }
  empty.flags = kAlertOnly;
  scene.emit(empty);
  // Held windows wait for the data clock, but an alert must see the value hold on, and run out.
  if (empty.moment > scene.vacancy_clock() && scene.holds_into(empty.slices, empty.start)) {
    clearing_ = first_lasting(id + 1, scene);
  }
}

void AlignedWindow::passed(WindowId id, bool had_values, const Scene& scene) {
  if (id < next_) {
    return;
  }
  next_ = id + 1;
  clearing_ = had_values && scene.options().feeds_alert ? first_lasting(next_, scene) : kNone;
}

void AlignedWindow::emit_reopened(WindowId before, Scene& scene) {
  std::vector<Reopened>& reopened = ledger_->reopened;
  for (auto each = reopened.begin(); ledger_->owed > 0 && each != reopened.end(); ++each) {
    if (each->id <= before && each->emission.ready(end(each->id, scene), scene)) {
      each->emission.emit(pane(each->id, scene), scene, &fold_);
      --ledger_->owed;
    }
  }
  reopened.erase(reopened.begin(), std::ranges::find_if(reopened, [&](const Reopened& each) {
                   return each.emission.owed || end(each.id, scene) > scene.horizon;
                 }));
}

void AlignedWindow::emit_vacant(Scene& scene) {
  Ledger& book = *ledger_;
  const WindowId id = book.vacant;
  if (const WindowId lasting = first_lasting(id, scene); lasting != id) {
    book.vacant = lasting;
    return;
  }
  const Pane vacant = pane(id, scene);
  if (!vacant.slices.empty()) {
    ++book.vacant;
    return;
  }
  const bool held = scene.holds_into(vacant.slices, vacant.start);
  if (!held && !scene.options().empty) {
    // A record between windows may bring a value too, so this goes by slices.
    book.vacant =
        vacant.slices.end == scene.slices.end()
            ? kNone
            : std::max(id + 1, first_ending_after(
                                   time_within(scene.slices.start(vacant.slices.end)), scene));
    book.vacant_since = book.vacant;
    return;
  }
  if (book.jump != scene.vacancy_clock()) {
    book.jump = scene.vacancy_clock();
    book.jumped_empty = 0;
    book.jumped_held = 0;
  }
  std::int64_t& emitted = held ? book.jumped_held : book.jumped_empty;
  if (emitted++ >= (held ? kMostHeldWindows : kMostEmptyWindows)) {
    const WindowId current = first_ending_after(book.jump.time(), scene);
    book.vacant = std::max(id + 1, std::min(first_filled(id, scene), current));
    book.vacant_since = book.vacant;
    return;
  }
  ++book.vacant;
  scene.emit(vacant);
  passed(id, held, scene);
}

void AlignedWindow::preview(Moment tick, Scene& scene) {
  const WindowId last = last_starting_by(tick.time() - 1, scene);
  for (WindowId id = std::max(next_, first_ending_after(tick.time(), scene)); id <= last; ++id) {
    Pane partial = pane(id, scene);
    if (scene.has_news(partial.slices, tick)) {
      partial.moment = tick;
      partial.flags = kPartial;
      scene.emit(partial, &fold_);
    }
  }
  if (fold_) {
    fold_->forget();
  }
}

bool AlignedWindow::outrun(Time wall, const Scene& scene) const {
  // A step that shares its instant with a record lies just after it.
  const Time now =
      std::max(std::max(scene.clock, scene.newest).time(), scene.timeline().last_step());
  return wall < grid_.start(last_starting_by(now, scene)) - kLongestStandstill;
}

void AlignedWindow::flush(Time wall, Scene& scene) {
  const auto cut_short = [&](WindowId id) {
    Pane open = pane(id, scene);
    open.moment = std::min(open.moment, scene.clock);
    open.end = std::min(open.end, std::max(scene.clock, scene.newest).time());
    return open;
  };
  if (ledger_) {
    for (Reopened& each : ledger_->reopened) {
      if (each.emission.owed) {
        each.emission.emit(cut_short(each.id), scene, &fold_);
      }
    }
  }
  const WindowId last = last_starting_by(std::max(scene.clock, scene.newest).time(), scene);
  bool had_values = clearing_ != kNone;
  for (WindowId id = std::min(first_filled(next_, scene), vacant(scene)); id <= last;
       id = vacant(scene) == kNone ? first_filled(id + 1, scene) : id + 1) {
    const Pane open = cut_short(id);
    if (id >= next_ && (!open.slices.empty() || scene.holds_into(open.slices, open.start))) {
      scene.emit(open, &fold_);
      had_values = true;
    }
  }
  next_ = grid_.first_ending_after(wall);
  clearing_ = had_values && scene.options().feeds_alert ? next_ : kNone;
  if (ledger_) {
    const WindowId vacant = ledger_->vacant == kNone ? kNone : next_;
    *ledger_ = {.vacant = vacant, .vacant_since = vacant};
  }
}

Moment AlignedWindow::held_until(Scene& scene) const {
  if (filled_ != kNone) {
    const Moment newest = scene.slices.start(scene.slices.end() - 1);
    return Moment::before(end(last_starting_by(time_within(newest), scene), scene));
  }
  Moment until = Moment::dawn();
  if (ledger_) {
    for (const Reopened& each : ledger_->reopened) {
      until = each.emission.owed ? Moment::before(end(each.id, scene)) : until;
    }
  }
  return until;
}

void AlignedWindow::show(Scene& scene) const {
  if (filled_ != kNone) {
    scene.emit(pane(filled_, scene));
  } else if (vacant(scene) != kNone) {
    const Pane open = pane(std::max(next_, first_ending_after(scene.present, scene)), scene);
    if (open.start <= scene.present && scene.holds_into(open.slices, open.start)) {
      scene.emit(open);
    }
  }
}

std::size_t AlignedWindow::bytes() const {
  return sizeof(*this) +
         (ledger_ ? sizeof(Ledger) + (ledger_->reopened.size() * sizeof(Reopened)) : 0);
}

}  // namespace weir::window
