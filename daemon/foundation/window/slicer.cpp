// What runs for each slice and result is flattened into a few functions, and what is rare is kept
// out of them, here and in the files that they call.
#include "window/slicer.h"

#include <cstring>
#include <utility>

namespace weir::window {
namespace {

constexpr Span kNoMoments{Moment::never(), Moment::never()};
// An endless window's slices are merged each time this many have been cut.
constexpr SliceId kCompactEvery = 256;

const ExtraState kNoExtraState;

constexpr std::uint8_t kSlicerVersion = 1;

}  // namespace

KeyView Slicer::view_for(Caller& caller) const {
  report_passed();
  Moment clock = caller.clock;
  Moment data = caller.data;
  if (skew_ != 0) [[unlikely]] {
    clock = clock.shifted(-skew_);
    data = data.shifted(-skew_);
  }
  // The time of dawn is far from the limits of 64 bits.
  return {.slices = slices_,
          .extra = extra_ ? *extra_ : kNoExtraState,
          .caller = &caller,
          .clock = clock,
          .data = data,
          .steady = caller.steady,
          .horizon = std::max(horizon_, data.time() - slices_.design().options().lateness),
          .newest = newest_,
          .closed_until = closed_until_};
}

KeyView Slicer::view_without_clocks() const {
  report_passed();
  return {.slices = slices_,
          .extra = extra_ ? *extra_ : kNoExtraState,
          .horizon = horizon_,
          .newest = newest_,
          .closed_until = closed_until_};
}

[[gnu::noinline]] ExtraState& Slicer::extra() {
  if (!extra_) {
    extra_ = std::make_unique<ExtraState>();
  }
  return *extra_;
}

[[gnu::flatten]] Admission Slicer::take(const Input& given, Caller& caller) {
  const Options& options = slices_.design().options();
  if (options.early > 0) {
    extra();
  }
  KeyView view = view_for(caller);
  Moment earliest = options.ordered ? newest_ : Moment::dawn();
  if (extra_) [[unlikely]] {
    earliest = std::max(earliest, Moment::at(extra_->wall_map.last_step()));
  }
  const Input input{std::max(given.moment - skew_, earliest), given.arguments, given.believed};

  const bool on_time = input.moment >= on_time_from(std::max(closed_until_, view.data));
  const Admission admission = on_time ? Admission::kTaken : windows_->judge(input.moment, view);
  if (admission == Admission::kLate || (admission == Admission::kOutside && !options.ordered)) {
    return admission;
  }
  if (!on_time || slices_.design().watches()) {
    view.closed_until = on_time ? closed_until_ : std::max(closed_until_, view.data);
    windows_->enter(input, on_time, view);
    closed_until_ = view.closed_until;
  }

  std::byte* row = row_for(input.moment, view);
  slices_.header(row).flags |= input.believed ? Slice::kMarked : Slice::kChanged;
  slices_.lift(row, input.arguments, input.moment);
  newest_ = std::max(newest_, input.moment);
  view.newest = newest_;
  if (options.early > 0 && !extra_->ticking) {
    start_ticking(std::max(view.clock.finite() ? view.clock : input.moment, closed_until_).time());
    view.replan = true;
  }

  if (view.replan || view.review) {
    settle(view);
  }
  cache_last_slice(view);
  return admission;
}

inline void Slicer::cache_last_slice(const KeyView& view) {
  if (slices_.empty() || slices_.last().flags != Slice::kMarked) {
    forget_cached_slice();
    return;
  }
  const Slice& slice = slices_.last();
  const Leeway leeway = design().watches() ? windows_->leeway(view) : Leeway{Leeway::kMostRecords};
  const Moment from = std::max(on_time_from(closed_until_), leeway.span.start);
  leeway_ = reported_leeway_ = leeway.records;
  cached_span_ = Span{slice.start.get(), slice.end.get()}.within({from, leeway.span.end});
  cached_row_ = slices_.last_row();
  behind_from_ = design().options().ordered
                     ? Moment::never()
                     : std::max(from, Moment::at(view.wall_map().last_step()));
}

inline void Slicer::forget_cached_slice() {
  cached_span_ = kNoMoments;
  behind_from_ = Moment::never();
}

inline void Slicer::report_passed() const {
  if (reported_leeway_ != leeway_ && design().watches()) {
    windows_->passed_by(std::exchange(reported_leeway_, leeway_) - leeway_, newest_);
  }
}

std::byte* Slicer::row_behind(Moment moment) {
  std::byte* row = slices_.recent_row(moment);
  if (row == nullptr) {
    return nullptr;
  }
  const Slice& slice = slices_.header(row);
  return moment < slice.end.get() && slice.flags == Slice::kMarked ? row : nullptr;
}

std::byte* Slicer::row_for(Moment moment, KeyView& view) {
  const SliceId next = moment >= newest_ ? slices_.end() : slices_.find(just_after(moment));
  std::byte* before = nullptr;
  if (next > slices_.first()) {
    before = next == slices_.end() ? slices_.last_row() : slices_.row(next - 1);
    const Slice& slice = slices_.header(before);
    if (moment < slice.end.get() && !slice.has(Slice::kClosed)) {
      return before;
    }
  }
  return cut(next, before, moment, view);
}

std::byte* Slicer::cut(SliceId next, std::byte* before, Moment moment, KeyView& view) {
  view.changed = true;
  const Span cell = windows_->cell(moment, view);
  const bool is_last = next == slices_.end();
  Span span{cell.start, is_last ? cell.end : std::min(cell.end, slices_.start(next))};
  if (before != nullptr) {
    Slice& previous = slices_.header(before);
    if (previous.start.get() >= cell.start && !previous.has(Slice::kClosed)) {
      previous.end.set(span.end);
      return before;
    }
    previous.end.set(std::min(previous.end.get(), moment));
    span.start = std::max(span.start, previous.end.get());
  }
  if (view.options().ordered) {
    span.start = moment;
  }
  if (!is_last && slices_[next].end.get() <= cell.end) {
    slices_[next].start.set(span.start);
    return slices_.row(next);
  }
  std::byte* added = slices_.insert(next, span);
  view.review = design().compacts() && slices_.end() % kCompactEvery == 0;
  return added;
}

[[gnu::flatten]] void Slicer::advance(Caller& caller) {
  KeyView view = view_for(caller);
  // The caller came for a window's deadline, unless partial results may be what is due.
  if (!view.extra.ticking) {
    windows_->fire(view);
  }
  settle(view);
}

[[gnu::flatten, gnu::noinline]] void Slicer::settle(KeyView& view) {
  const bool compacting = view.review;
  while (true) {
    const WindowNeeds needs = windows_->needs(view);
    view.review = false;
    if (view.extra.ticking && tick_is_first(needs.due, view)) {
      tick(view);
    } else if (view.reached(needs.due)) {
      windows_->fire(view);
    } else {
      forget_cached_slice();
      closed_until_ = view.closed_until;
      set_due(needs.due);
      if (view.changed) {
        evict(needs, view);
      }
      if (compacting) {
        compact(needs);
      }
      return;
    }
  }
}

[[gnu::noinline]] void Slicer::compact(const WindowNeeds& needs) {
  // The last slice stays out of it, since it may still be cut short.
  const SliceId apart = std::min(needs.apart, slices_.end() - 1);
  if (needs.keep + 1 < apart) {
    slices_.evict_before(std::max(needs.keep, slices_.first()));
    slices_.merge_before(apart);
  }
}

// When slices are evicted must change no result, so one that a record could still join is kept
// even if no window needs it: were it cut again, the later ones would have other numbers.
void Slicer::evict(const WindowNeeds& needs, KeyView& view) {
  SliceId keep = std::min(needs.keep, slices_.end());
  if (slices_.design().format().continues()) {
    --keep;
  }
  const Moment on_time = on_time_from(std::max(closed_until_, view.data));
  const auto joinable = [&](SliceId id) {
    if (view.options().ordered) {
      return id == slices_.end() - 1 && !slices_[id].has(Slice::kClosed);
    }
    return slices_[id].end.get() > on_time;
  };
  while (keep > slices_.first() && joinable(keep - 1)) {
    --keep;
  }
  horizon_ = view.horizon;
  if (keep > slices_.first()) {
    slices_.evict_before(keep);
  }
}

void Slicer::set_due(const Deadline& due) {
  due_ = due;
  if (extra_) [[unlikely]] {
    const Moment clock = extra_->ticking ? std::min(due.clock, extra_->tick) : due.clock;
    due_ = {clock.shifted(skew_), due.data.shifted(skew_), due.steady};
  }
}

void Slicer::review(KeyView& view) {
  view.review = true;
  forget_cached_slice();
  set_due(windows_->needs(view).due);
}

[[gnu::noinline]] void Slicer::start_ticking(Time after) {
  if (extra_->tick.finite()) {
    after = std::max(after, extra_->tick.time());
  }
  extra_->tick = Moment::at(next_multiple(after, slices_.design().options().early, -skew_));
  extra_->ticking = true;
}

bool Slicer::tick_is_first(const Deadline& due, const KeyView& view) const {
  const Moment tick = extra_->tick;
  return tick <= view.clock && tick < due.clock && (tick < due.data || view.data < due.data) &&
         view.steady < due.steady;
}

[[gnu::noinline]] void Slicer::tick(KeyView& view) {
  const Moment tick = extra_->tick;
  windows_->preview(tick, view);
  extra_->ticking = false;

  Moment unseen = Moment::never();  // The first change that lies after this tick.
  for (SliceId id = slices_.end() - 1; id >= slices_.first(); --id) {
    if (slices_.start(id) < tick) {
      slices_[id].flags &= static_cast<std::uint8_t>(~Slice::kChanged);
    } else if (slices_[id].has(Slice::kChanged)) {
      unseen = slices_.start(id);
    }
  }
  if (view.holds_into({slices_.end(), slices_.end()}, tick.time())) {
    // Of the ticks that the clock has jumped over, only the last is worth a result.
    start_ticking(view.clock.time() - view.options().early);
  } else if (unseen.finite()) {
    start_ticking(time_within(unseen));
  }
}

void Slicer::shift(Duration step, Caller& caller) {
  WallClockMap& wall_map = extra().wall_map;
  KeyView view = view_for(caller);
  Time at = std::max(wall_map.last_step(), view.clock.finite() ? view.clock.time() : kFirstTime);
  if (newest_.finite()) {
    at = std::max(at, time_within(newest_) + 1);
  }
  slices_.trim(Moment::at(at));

  const Time wall = at + skew_ + step;
  if (step < 0 && view.clock.finite() && windows_->is_too_far_behind(wall, view)) {
    windows_->flush(wall, view);
    wall_map.restart(at, step);
    closed_until_ = std::min(view.closed_until, Moment::before(at));
  } else if (slices_.empty()) {
    wall_map.step(at, step, at, kFirstTime);
  } else {
    wall_map.step(at, step, time_within(slices_.start(slices_.first())),
                  time_within(slices_.start(slices_.end() - 1)));
  }
  skew_ = wall_map.skew();
  review(view);
}

Moment Slicer::finish(Time end, Caller& caller) {
  extra().input_end = end - skew_;
  KeyView view = view_for(caller);
  review(view);
  return windows_->finish(view).shifted(skew_);
}

Moment Slicer::held_until() const {
  KeyView view = view_without_clocks();
  Moment until = windows_->held_until(view);
  if (!slices_.empty()) {
    const Time held = slices_.design().format().held_until(slices_.row(slices_.end() - 1));
    if (held != kFirstTime && held != kNever) {
      until = std::max(until, Moment::at(held));
    }
  }
  return until.shifted(skew_);
}

void Slicer::show(Caller& caller) const {
  KeyView view = view_for(caller);
  view.present = std::max(view.clock, newest_).time();
  windows_->show(view);
}

std::size_t Slicer::bytes() const {
  const std::size_t rare = extra_ ? extra_->wall_map.bytes() : 0;
  return slices_.bytes() + windows_->bytes() + rare;
}

bool Slicer::park(Parked& parked, std::byte* row) const {
  if (extra_ || slice_count() > 1 || !windows_->park(parked.bookmark)) {
    return false;
  }
  parked = {newest_, closed_until_, due_.clock, horizon_, slices_.first(), parked.bookmark};
  if (slices_.empty()) {
    slice_of(row, design().slice_bytes()).flags = Slice::kAbsent;
  } else {
    std::memcpy(row, slices_.row(slices_.first()), design().slice_bytes());
  }
  return true;
}

void Slicer::unpark(const Parked& parked, const std::byte* row) {
  const bool is_absent = slice_of(row, design().slice_bytes()).flags == Slice::kAbsent;
  slices_.assign(parked.first, is_absent ? nullptr : row);
  forget_cached_slice();
  newest_ = parked.newest;
  closed_until_ = parked.closed_until;
  due_ = {.clock = parked.due};
  horizon_ = parked.horizon;
  windows_->unpark(parked.bookmark, view_without_clocks());
}

void Slicer::save(ByteWriter& out) const {
  report_passed();
  out.u8(kSlicerVersion);
  out.moment(newest_);
  out.moment(closed_until_);
  out.i64(horizon_);
  out.flag(extra_ != nullptr);
  if (extra_) {
    extra_->wall_map.save(out);
    out.moment(extra_->tick);
    out.flag(extra_->ticking);
  }
  slices_.save(out);
  windows_->save(out);
}

std::string Slicer::saved() const {
  std::string bytes;
  ByteWriter out(bytes);
  save(out);
  for (std::size_t column = 0; column < design().format().columns().size(); ++column) {
    save_column(column, out);
  }
  return bytes;
}

void Slicer::restore(ByteReader& in) {
  if (in.u8() != kSlicerVersion) {
    in.fail();
  }
  newest_ = in.moment();
  closed_until_ = in.moment();
  horizon_ = read_finite_time(in);
  if (in.flag()) {
    extra().wall_map.restore(in);
    skew_ = extra_->wall_map.skew();
    extra_->tick = in.moment();
    extra_->ticking = in.flag() && extra_->tick.finite() && slices_.design().options().early > 0;
  }
  slices_.restore(in);
  if (newest_ == Moment::never() || closed_until_ == Moment::never() ||
      (!slices_.empty() && newest_ < slices_.start(slices_.end() - 1))) {
    in.fail();
  }
  windows_->restore(in, view_without_clocks());
}

void Slicer::save_column(std::size_t column, ByteWriter& out) const {
  const bool complete = !extra_ || extra_->complete_from.empty();
  out.i64(complete ? ExtraState::kAlways : extra_->complete_from[column]);
  slices_.save_column(slices_.design().format().columns()[column], out);
}

void Slicer::restore_column(std::size_t column, ByteReader& in) {
  if (const Time from = in.i64(); from != ExtraState::kAlways) {
    set_complete_from(column, from);
  }
  slices_.restore_column(slices_.design().format().columns()[column], in);
}

void Slicer::start_column(std::size_t column, Caller& caller) {
  if (newest_.finite()) {
    const Moment data = caller.data.shifted(-skew_);
    set_complete_from(column, std::max(newest_.time() + 1, data.time()));
  }
}

void Slicer::set_complete_from(std::size_t column, Time from) {
  extra().complete_from.resize(slices_.design().format().columns().size(), ExtraState::kAlways);
  extra_->complete_from[column] = from;
}

void Slicer::restored(Caller& caller) {
  KeyView view = view_for(caller);
  review(view);
}

}  // namespace weir::window
