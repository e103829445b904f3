#include "window/slicer.h"

namespace weir::window {
namespace {

constexpr Span kNoMoments{Moment::never(), Moment::never()};
// No record can add a flag to a slice that has these, so `take_quickly` need not set any.
constexpr std::uint8_t kMarked = Slice::kChanged | Slice::kBelieved;
// An endless window's slices are merged each time this many have been cut.
constexpr SliceId kCompactEvery = 256;

const ExtraState kNoExtraState;

// The first moment that lies outside all the windows that have ended by `moment`.
Moment on_time_from(Moment moment) { return Moment::at(moment.time()); }

constexpr std::uint8_t kSlicerVersion = 1;

}  // namespace

KeyView Slicer::view_for(Caller& caller) const {
  const bool stepped = skew_ != 0;
  const Moment data = stepped ? caller.data.shifted(-skew_) : caller.data;
  // The time of dawn is far from the limits of 64 bits.
  return {.slices = slices_,
          .extra = extra_ ? *extra_ : kNoExtraState,
          .caller = &caller,
          .clock = stepped ? caller.clock.shifted(-skew_) : caller.clock,
          .data = data,
          .steady = caller.steady,
          .horizon = std::max(horizon_, data.time() - slices_.design().options().lateness),
          .newest = newest_,
          .closed_until = closed_until_};
}

KeyView Slicer::view_without_clocks() const {
  return {.slices = slices_,
          .extra = extra_ ? *extra_ : kNoExtraState,
          .horizon = horizon_,
          .newest = newest_,
          .closed_until = closed_until_};
}

ExtraState& Slicer::extra() {
  if (!extra_) {
    extra_ = std::make_unique<ExtraState>();
  }
  return *extra_;
}

Admission Slicer::take(const Input& given, Caller& caller) {
  const Options& options = slices_.design().options();
  if (options.early > 0) {
    extra();
  }
  KeyView view = view_for(caller);
  const Moment earliest =
      std::max(Moment::at(view.wall_map().last_step()), options.ordered ? newest_ : Moment::dawn());
  const Input input{std::max(given.moment - skew_, earliest), given.arguments, given.believed};

  const bool on_time = input.moment >= on_time_from(std::max(closed_until_, view.data));
  const Admission admission = on_time ? Admission::kTaken : windows_->judge(input.moment, view);
  if (admission == Admission::kLate || (admission == Admission::kOutside && !options.ordered)) {
    return admission;
  }
  if (!on_time || slices_.design().watches()) {
    cached_span_ = on_time ? cached_span_ : kNoMoments;
    view.closed_until = on_time ? closed_until_ : std::max(closed_until_, view.data);
    windows_->enter(input, on_time, view);
    closed_until_ = view.closed_until;
  }

  const SliceId id = slice_for(input.moment, view);
  slices_[id].flags |= input.believed ? kMarked : Slice::kChanged;
  slices_.lift(slices_.row(id), input.arguments, input.moment);
  newest_ = std::max(newest_, input.moment);
  view.newest = newest_;
  if (options.early > 0 && !extra_->ticking) {
    start_ticking(std::max(view.clock.finite() ? view.clock : input.moment, closed_until_).time());
    view.replan = true;
  }

  if (view.replan || view.review) {
    settle(view);
  }
  if (id == slices_.end() - 1 && !slices_.empty()) {
    cache_slice(id);
  }
  return admission;
}

void Slicer::cache_slice(SliceId id) {
  const Slice& slice = slices_[id];
  if (slice.flags == kMarked) {
    cached_span_.start = std::max(slice.start.get(), on_time_from(closed_until_));
    cached_span_.end = slice.end.get();
    cached_row_ = slices_.row(id);
  }
}

bool Slicer::take_behind(Moment moment, const Value* arguments) {
  const Design& design = slices_.design();
  if (design.options().ordered || moment < on_time_from(closed_until_) ||
      (extra_ && moment < Moment::at(extra_->wall_map.last_step()))) {
    return false;
  }
  const SliceId id = slices_.find(just_after(moment)) - 1;
  if (id < slices_.first() || moment >= slices_[id].end.get() || slices_[id].flags != kMarked ||
      (design.watches() && !windows_->absorb(moment, arguments))) {
    return false;
  }
  slices_.lift(slices_.row(id), arguments, moment);
  return true;
}

SliceId Slicer::slice_for(Moment moment, KeyView& view) {
  const SliceId next = moment >= newest_ ? slices_.end() : slices_.find(just_after(moment));
  if (next > slices_.first()) {
    const Slice& slice = slices_[next - 1];
    if (moment < slice.end.get() && !slice.has(Slice::kClosed)) {
      return next - 1;
    }
  }
  return cut(next, moment, view);
}

SliceId Slicer::cut(SliceId next, Moment moment, KeyView& view) {
  view.changed = true;
  cached_span_ = kNoMoments;
  const Span cell = windows_->cell(moment, view);
  Span span = cell;
  if (next < slices_.end()) {
    span.end = std::min(span.end, slices_.start(next));
  }
  if (next > slices_.first()) {
    Slice& previous = slices_[next - 1];
    if (previous.start.get() >= cell.start && !previous.has(Slice::kClosed)) {
      previous.end.set(span.end);
      return next - 1;
    }
    previous.end.set(std::min(previous.end.get(), moment));
    span.start = std::max(span.start, previous.end.get());
  }
  if (view.options().ordered) {
    span.start = moment;
  }
  if (next < slices_.end() && slices_[next].end.get() <= cell.end) {
    slices_[next].start.set(span.start);
    return next;
  }
  slices_.insert(next, span);
  view.review = slices_.design().compacts() && slices_.end() % kCompactEvery == 0;
  return next;
}

void Slicer::advance(Caller& caller) {
  slices_.prefetch_ends();
  KeyView view = view_for(caller);
  // The caller came for a window's deadline, unless partial results may be what is due.
  if (!view.extra.ticking) {
    windows_->fire(view);
  }
  settle(view);
}

void Slicer::settle(KeyView& view) {
  const bool compacting = view.review;
  while (true) {
    const WindowNeeds needs = windows_->needs(view);
    view.review = false;
    if (view.extra.ticking && tick_is_first(needs.due, view)) {
      tick(view);
    } else if (view.reached(needs.due)) {
      windows_->fire(view);
    } else {
      cached_span_ = kNoMoments;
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

void Slicer::compact(const WindowNeeds& needs) {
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
  const bool ticking = extra_ && extra_->ticking;
  const Moment clock = ticking ? std::min(due.clock, extra_->tick) : due.clock;
  due_ = {clock.shifted(skew_), due.data.shifted(skew_), due.steady};
}

void Slicer::review(KeyView& view) {
  view.review = true;
  cached_span_ = kNoMoments;
  set_due(windows_->needs(view).due);
}

void Slicer::start_ticking(Time after) {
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

void Slicer::tick(KeyView& view) {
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

void Slicer::save(ByteWriter& out) const {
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
