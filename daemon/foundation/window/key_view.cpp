#include "window/key_view.h"

namespace weir::window {

bool KeyView::holds_into(Range range, Time time) const {
  if (!design().format().holds() || range.first == slices.first() || time >= extra.input_end) {
    return false;
  }
  return design().format().held_until(slices.row(range.first - 1)) > time;
}

bool KeyView::has_news(Range range, Moment tick) const {
  // A held value changes a window just by holding on.
  if ((!range.empty() || tick <= vacancy_clock()) &&
      holds_into({range.end, range.end}, tick.time() - options().early)) {
    return true;
  }
  for (SliceId id = range.end - 1; id >= range.first; --id) {
    if (slices[id].has(Slice::kChanged) && slices.start(id) < tick) {
      return true;
    }
  }
  return false;
}

KeyView::Totals KeyView::sum_up(const Range& range, std::unique_ptr<Fold>* fold) const {
  const RowFormat& format = design().format();
  std::byte* scratch = caller->workspace.scratch[0];
  if (fold != nullptr && range.size() > Fold::kFewSlices) {
    if (!*fold) {
      *fold = std::make_unique<Fold>(format);
    }
    return {(*fold)->sum_up(slices, range, scratch), scratch};
  }
  if (range.size() == 1) {
    return {slices.row(range.first), slices.row(range.first)};
  }
  for (const Column& column : format.columns()) {
    column.clear(scratch);
    slices.fold(column, range, scratch);
  }
  if (range.empty() && range.first > slices.first()) {
    format.follow(scratch, slices.row(range.first - 1));
  }
  return {scratch, scratch};
}

Flags KeyView::content_flags(Range range) const {
  for (SliceId id = range.end - 1; id >= range.first; --id) {
    if (slices[id].has(Slice::kBelieved)) {
      return 0;
    }
  }
  return range.empty() ? kEmpty : kBadTime;
}

[[gnu::noinline]] void KeyView::blank_incomplete(Time start) const {
  for (std::size_t i = 0; i < design().outputs().size(); ++i) {
    if (start < extra.complete_from[design().outputs()[i].column]) {
      caller->workspace.values[i] = Value();
    }
  }
}

[[gnu::flatten, gnu::noinline]] void KeyView::emit(const Pane& pane, std::unique_ptr<Fold>* fold) {
  const Totals totals = sum_up(pane.slices, fold);

  const Time end = (pane.flags & kPartial) != 0 ? pane.moment.time() : std::min(pane.end, present);
  const Extent extent{pane.start, end, std::min(end, extra.input_end)};
  const Arena::Scope scope(caller->arena);
  Workspace& workspace = caller->workspace;
  Value* value = workspace.values.data();
  for (const Output& output : design().outputs()) {
    const bool is_apart = totals.inverted != totals.others &&
                          design().format().columns()[output.column].path == Path::kInvert;
    const std::byte* row = is_apart ? totals.inverted : totals.others;
    *value++ = output.function->lower(row + output.offset, extent, caller->arena);
  }
  if (!extra.complete_from.empty()) [[unlikely]] {
    blank_incomplete(pane.start);
  }

  if ((pane.flags & (kPartial | kAlertOnly)) == 0) {
    closed_until = std::max(closed_until, pane.moment);
  }
  changed = true;
  const Duration skew = wall_map().skew();
  caller->emit({.window = window,
                .start = pane.labelled ? pane.wall_start : pane.start + skew,
                .end = pane.labelled ? pane.wall_end : pane.end + skew,
                .moment = pane.moment + skew,
                .flags = static_cast<Flags>(kResult | pane.flags | content_flags(pane.slices)),
                .revision = pane.revision,
                .of_record = pane.of_record,
                .values = workspace.values});
}

void Emission::schedule(Time end, const KeyView& view, Deadline& due) const {
  if (!owed) {
    return;
  }
  if (Moment::before(end) <= view.clock && throttled(view)) {
    due.steady = std::min(due.steady, not_before);
  } else {
    due.clock = std::min(due.clock, Moment::before(end));
  }
}

void Emission::emit(Pane pane, KeyView& view, std::unique_ptr<Fold>* fold) {
  if (count > 0) {
    pane.flags |= kRevision;
    pane.revision = count;
    not_before = view.steady + kSecond;
  }
  ++count;
  owed = false;
  view.emit(pane, fold);
}

void Emission::save(ByteWriter& out) const {
  out.u32(count);
  out.flag(owed);
  out.i64(not_before);
}

void Emission::restore(ByteReader& in) {
  count = in.u32();
  owed = in.flag();
  not_before = read_finite_time(in);
}

Time read_finite_time(ByteReader& in) {
  const Time time = in.time();
  if (time == kNever) {
    in.fail();
    return 0;
  }
  return time;
}

Moment read_finite_moment(ByteReader& in) {
  const Moment moment = in.moment();
  if (!moment.finite()) {
    in.fail();
    return {};
  }
  return moment;
}

}  // namespace weir::window
