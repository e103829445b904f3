#include "steps/shelve_plans.h"

#include <algorithm>
#include <utility>

namespace weir::steps {

void OperatorAction::save(ByteWriter& out) const {
  out.text(who);
  out.text(why);
  out.i64(at);
}

OperatorAction OperatorAction::read(ByteReader& in) {
  return {std::string(in.text()), std::string(in.text()), in.time()};
}

void OperatorAction::describe(JsonWriter& json) const {
  json.key("by").text(who);
  json.key("why").text(why);
  json.key("at").time(at);
}

bool ShelvePlans::has(Time from) const {
  return std::ranges::count(plans_, from, &PlannedShelve::from) > 0;
}

void ShelvePlans::add(PlannedShelve shelve, Stamp now) {
  cancel(shelve.from, now);
  const auto place = std::ranges::upper_bound(plans_, shelve.from, {}, &PlannedShelve::from);
  plans_.insert(place, std::move(shelve));
  follow_clock(now);
}

void ShelvePlans::cancel(std::optional<Time> from, Stamp now) {
  std::erase_if(plans_, [&](const PlannedShelve& each) { return !from || each.from == *from; });
  follow_clock(now);
}

PlannedShelve ShelvePlans::take_first(Stamp now) {
  PlannedShelve first = std::move(plans_.front());
  plans_.erase(plans_.begin());
  follow_clock(now);
  return first;
}

void ShelvePlans::follow_clock(Stamp now) {
  due_ = plans_.empty() ? kNever : now.steady + (plans_.front().from - now.wall);
}

void ShelvePlans::save(ByteWriter& out) const {
  out.i64(due_);
  out.count(plans_.size());
  for (const PlannedShelve& each : plans_) {
    each.action.save(out);
    out.i64(each.from);
    out.i64(each.until);
  }
}

void ShelvePlans::restore(ByteReader& in) {
  due_ = in.time();
  for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
    plans_.push_back({OperatorAction::read(in), in.time(), in.time()});
    if (plans_.back().from == kNever || plans_.back().until == kNever) {
      in.fail();
    }
  }
  if (plans_.empty() != (due_ == kNever)) {
    in.fail();
  }
}

std::size_t ShelvePlans::bytes() const {
  std::size_t total = 0;
  for (const PlannedShelve& each : plans_) {
    total += sizeof each + each.action.who.size() + each.action.why.size();
  }
  return total;
}

void ShelvePlans::describe(JsonWriter& json) const {
  json.begin_list();
  for (const PlannedShelve& each : plans_) {
    json.begin_object();
    each.action.describe(json);
    json.key("from").time(each.from);
    json.key("until").time(each.until);
    json.end_object();
  }
  json.end_list();
}

}  // namespace weir::steps
