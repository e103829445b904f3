#include "window/slicer.h"

namespace weir::window {
namespace {

constexpr Span kNoMoments{Moment::never(), Moment::never()};
// A record can leave no new mark on a slice with these flags, and so may take the quick way.
constexpr std::uint8_t kMarked = Slice::kChanged | Slice::kBelieved;
// An endless window's slices are merged each time this many have been cut.
constexpr SliceId kCompactEvery = 256;

const Rarities kNoRarities;

// The first moment that no window contains which has ended by `moment`.
Moment calm_from(Moment moment) { return Moment::at(moment.time()); }

}  // namespace

Scene Slicer::scene_for(Host& host) const {
  const bool stepped = skew_ != 0;
  const Moment data = stepped ? host.data.shifted(-skew_) : host.data;
  // The time of dawn is far from the limits of 64 bits.
  return {.slices = slices_,
          .rarities = rarities_ ? *rarities_ : kNoRarities,
          .host = &host,
          .clock = stepped ? host.clock.shifted(-skew_) : host.clock,
          .data = data,
          .steady = host.steady,
          .horizon = std::max(horizon_, data.time() - slices_.design().options().lateness),
          .newest = newest_,
          .sealed = sealed_};
}

Scene Slicer::scene_at_rest() const {
  return {.slices = slices_,
          .rarities = rarities_ ? *rarities_ : kNoRarities,
          .horizon = horizon_,
          .newest = newest_,
          .sealed = sealed_};
}

Rarities& Slicer::rarities() {
  if (!rarities_) {
    rarities_ = std::make_unique<Rarities>();
  }
  return *rarities_;
}

Fate Slicer::take(const Input& given, Host& host) {
  const Options& options = slices_.design().options();
  if (options.early > 0) {
    rarities();
  }
  Scene scene = scene_for(host);
  const Moment earliest = std::max(Moment::at(scene.timeline().last_step()),
                                   options.ordered ? newest_ : Moment::dawn());
  const Input input{std::max(given.moment - skew_, earliest), given.arguments, given.believed};

  const bool calm = input.moment >= calm_from(std::max(sealed_, scene.data));
  const Fate fate = calm ? Fate::kTaken : windows_->judge(input.moment, scene);
  if (fate == Fate::kLate || (fate == Fate::kOutside && !options.ordered)) {
    return fate;
  }
  if (!calm || slices_.design().watches()) {
    hot_ = calm ? hot_ : kNoMoments;
    scene.sealed = calm ? sealed_ : std::max(sealed_, scene.data);
    windows_->enter(input, calm, scene);
    sealed_ = scene.sealed;
  }

  const SliceId id = slice_for(input.moment, scene);
  slices_[id].flags |= input.believed ? kMarked : Slice::kChanged;
  slices_.lift(slices_.row(id), input.arguments, input.moment);
  newest_ = std::max(newest_, input.moment);
  scene.newest = newest_;
  if (options.early > 0 && !rarities_->ticking) {
    start_ticking(std::max(scene.clock.finite() ? scene.clock : input.moment, sealed_).time());
    scene.replan = true;
  }

  if (scene.replan || scene.review) {
    settle(scene);
  }
  if (id == slices_.end() - 1 && !slices_.empty()) {
    heat(id);
  }
  return fate;
}

void Slicer::heat(SliceId id) {
  const Slice& slice = slices_[id];
  if (slice.flags == kMarked) {
    hot_.start = std::max(slice.start.get(), calm_from(sealed_));
    hot_.end = slice.end.get();
    hot_row_ = slices_.row(id);
  }
}

bool Slicer::take_behind(Moment moment, const Value* arguments) {
  const Design& design = slices_.design();
  if (design.options().ordered || moment < calm_from(sealed_) ||
      (rarities_ && moment < Moment::at(rarities_->timeline.last_step()))) {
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

SliceId Slicer::slice_for(Moment moment, Scene& scene) {
  const SliceId next = moment >= newest_ ? slices_.end() : slices_.find(just_after(moment));
  if (next > slices_.first()) {
    const Slice& slice = slices_[next - 1];
    if (moment < slice.end.get() && !slice.has(Slice::kClosed)) {
      return next - 1;
    }
  }
  return cut(next, moment, scene);
}

SliceId Slicer::cut(SliceId next, Moment moment, Scene& scene) {
  scene.changed = true;
  hot_ = kNoMoments;
  const Span cell = windows_->cell(moment, scene);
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
  if (scene.options().ordered) {
    span.start = moment;
  }
  if (next < slices_.end() && slices_[next].end.get() <= cell.end) {
    slices_[next].start.set(span.start);
    return next;
  }
  slices_.insert(next, span);
  scene.review = slices_.design().compacts() && slices_.end() % kCompactEvery == 0;
  return next;
}

void Slicer::advance(Host& host) {
  slices_.prefetch_ends();
  Scene scene = scene_for(host);
  // The deadline in hand serves to start with, unless a tick is mixed into it.
  if (!scene.rarities.ticking) {
    windows_->fire(scene);
  }
  settle(scene);
}

void Slicer::settle(Scene& scene) {
  const bool compacting = scene.review;
  while (true) {
    const Agenda agenda = windows_->agenda(scene);
    scene.review = false;
    if (scene.rarities.ticking && tick_is_first(agenda.due, scene)) {
      tick(scene);
    } else if (scene.reached(agenda.due)) {
      windows_->fire(scene);
    } else {
      hot_ = kNoMoments;
      sealed_ = scene.sealed;
      set_due(agenda.due);
      if (scene.changed) {
        evict(agenda, scene);
      }
      if (compacting) {
        compact(agenda);
      }
      return;
    }
  }
}

void Slicer::compact(const Agenda& agenda) {
  // The last slice stays out of it, since it may still be cut short.
  const SliceId apart = std::min(agenda.apart, slices_.end() - 1);
  if (agenda.keep + 1 < apart) {
    slices_.evict_before(std::max(agenda.keep, slices_.first()));
    slices_.merge_before(apart);
  }
}

// When slices are evicted must change no result, so one that a record could still join is kept
// even if no window needs it: were it cut again, the later ones would have other numbers.
void Slicer::evict(const Agenda& agenda, Scene& scene) {
  SliceId keep = std::min(agenda.keep, slices_.end());
  if (slices_.design().format().continues()) {
    --keep;
  }
  const Moment calm = calm_from(std::max(sealed_, scene.data));
  const auto joinable = [&](SliceId id) {
    if (scene.options().ordered) {
      return id == slices_.end() - 1 && !slices_[id].has(Slice::kClosed);
    }
    return slices_[id].end.get() > calm;
  };
  while (keep > slices_.first() && joinable(keep - 1)) {
    --keep;
  }
  horizon_ = scene.horizon;
  if (keep > slices_.first()) {
    slices_.evict_before(keep);
  }
}

void Slicer::set_due(const Deadline& due) {
  const bool ticking = rarities_ && rarities_->ticking;
  const Moment clock = ticking ? std::min(due.clock, rarities_->tick) : due.clock;
  due_ = {clock.shifted(skew_), due.data.shifted(skew_), due.steady};
}

void Slicer::review(Scene& scene) {
  scene.review = true;
  hot_ = kNoMoments;
  set_due(windows_->agenda(scene).due);
}

void Slicer::start_ticking(Time after) {
  if (rarities_->tick.finite()) {
    after = std::max(after, rarities_->tick.time());
  }
  rarities_->tick = Moment::at(next_multiple(after, slices_.design().options().early, -skew_));
  rarities_->ticking = true;
}

bool Slicer::tick_is_first(const Deadline& due, const Scene& scene) const {
  const Moment tick = rarities_->tick;
  return tick <= scene.clock && tick < due.clock && (tick < due.data || scene.data < due.data) &&
         scene.steady < due.steady;
}

void Slicer::tick(Scene& scene) {
  const Moment tick = rarities_->tick;
  windows_->preview(tick, scene);
  rarities_->ticking = false;

  Moment unseen = Moment::never();  // The first change that lies after this tick.
  for (SliceId id = slices_.end() - 1; id >= slices_.first(); --id) {
    if (slices_.start(id) < tick) {
      slices_[id].flags &= static_cast<std::uint8_t>(~Slice::kChanged);
    } else if (slices_[id].has(Slice::kChanged)) {
      unseen = slices_.start(id);
    }
  }
  if (scene.holds_into({slices_.end(), slices_.end()}, tick.time())) {
    // Of the ticks that the clock has jumped over, only the last is worth a result.
    start_ticking(scene.clock.time() - scene.options().early);
  } else if (unseen.finite()) {
    start_ticking(time_within(unseen));
  }
}

void Slicer::shift(Duration step, Host& host) {
  Timeline& timeline = rarities().timeline;
  Scene scene = scene_for(host);
  Time at = std::max(timeline.last_step(), scene.clock.finite() ? scene.clock.time() : kFirstTime);
  if (newest_.finite()) {
    at = std::max(at, time_within(newest_) + 1);
  }
  slices_.trim(Moment::at(at));

  const Time wall = at + skew_ + step;
  if (step < 0 && scene.clock.finite() && windows_->outrun(wall, scene)) {
    windows_->flush(wall, scene);
    timeline.restart(at, step);
    sealed_ = std::min(scene.sealed, Moment::before(at));
  } else if (slices_.empty()) {
    timeline.step(at, step, at, kFirstTime);
  } else {
    timeline.step(at, step, time_within(slices_.start(slices_.first())),
                  time_within(slices_.start(slices_.end() - 1)));
  }
  skew_ = timeline.skew();
  review(scene);
}

Moment Slicer::finish(Time end, Host& host) {
  rarities().input_end = end - skew_;
  Scene scene = scene_for(host);
  review(scene);
  return windows_->finish(scene).shifted(skew_);
}

Moment Slicer::held_until() const {
  Scene scene = scene_at_rest();
  Moment until = windows_->held_until(scene);
  if (!slices_.empty()) {
    const Time held = slices_.design().format().held_until(slices_.row(slices_.end() - 1));
    if (held != kFirstTime && held != kNever) {
      until = std::max(until, Moment::at(held));
    }
  }
  return until.shifted(skew_);
}

void Slicer::show(Host& host) const {
  Scene scene = scene_for(host);
  scene.present = std::max(scene.clock, newest_).time();
  windows_->show(scene);
}

std::size_t Slicer::bytes() const {
  const std::size_t rare = rarities_ ? rarities_->timeline.bytes() : 0;
  return slices_.bytes() + windows_->bytes() + rare;
}

}  // namespace weir::window
