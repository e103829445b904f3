#include "steps/excerpt.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "steps/fields.h"

namespace weir::steps {
namespace {

constexpr std::size_t kScalarWeight = 8;
constexpr std::size_t kPunctuationWeight = 4;

// About the size of the value as JSON. It stops counting once that is too large to keep.
std::size_t weight_of(Value value) {
  if (value.is(Type::kText)) {
    return value.as_text().size() + kPunctuationWeight;
  }
  std::size_t weight = kScalarWeight;
  if (value.is(Type::kList)) {
    for (auto item = value.as_list().begin();
         item != value.as_list().end() && weight <= kWholeRecordBytes; ++item) {
      weight += weight_of(*item);
    }
  } else if (value.is(Type::kMap)) {
    for (auto member = value.as_map().begin();
         member != value.as_map().end() && weight <= kWholeRecordBytes; ++member) {
      weight += member->name.size() + kPunctuationWeight + weight_of(member->value);
    }
  }
  return weight;
}

// A slot that no step wrote repeats a field of the rest.
bool is_small(const Record& record, const Layout& layout) {
  std::size_t weight = weight_of(record.rest);
  for (Slot slot = 0; slot < layout.size(); ++slot) {
    weight += layout.fields()[slot].written ? weight_of(record.slots[slot]) : 0;
  }
  return weight <= kWholeRecordBytes;
}

class Excerpter {
 public:
  Excerpter(const plan::FieldPaths& needed, Arena& arena) : needed_(needed), arena_(arena) {}

  Value cut(std::span<const Member> members) {
    std::vector<std::size_t> weights;
    weights.reserve(members.size());
    for (const Member& member : members) {
      weights.push_back(member.name.size() + kPunctuationWeight + weight_of(member.value));
    }
    std::vector<std::size_t> lightest_first(members.size());
    std::iota(lightest_first.begin(), lightest_first.end(), std::size_t{0});
    std::ranges::sort(lightest_first, {}, [&](std::size_t i) { return std::pair(weights[i], i); });

    const std::span<Member> kept = arena_.allocate<Member>(members.size() + 1);
    for (const std::size_t i : lightest_first) {
      path_.emplace_back(members[i].name);
      kept[i] = {members[i].name, part_of(members[i], weights[i])};
      path_.pop_back();
    }
    const auto lost =
        std::ranges::remove_if(kept.first(members.size()), &Value::is_absent, &Member::value);
    std::size_t count = members.size() - lost.size();
    if (!lost.empty()) {
      kept[count++] = {kOmittedMember, Value::integer(std::ssize(lost))};
    }
    return Value::map(kept.first(count));
  }

 private:
  // What stays of the member at `path_`; absent if nothing does.
  Value part_of(const Member& member, std::size_t weight) {
    const auto next = needed_.lower_bound(path_);
    const bool holds_needed =
        next != needed_.end() && std::ranges::mismatch(path_, *next).in1 == path_.end();
    const bool is_map = member.value.is(Type::kMap);
    if ((holds_needed && *next == path_) || spend(weight)) {
      return member.value.present();
    }
    const std::size_t empty_map = member.name.size() + kOmittedMember.size() + (3 * kScalarWeight);
    return is_map && (holds_needed || spend(empty_map)) ? cut(member.value.as_map())
                                                        : Value::absent();
  }

  bool spend(std::size_t weight) {
    const bool fits = weight <= room_;
    room_ -= fits ? weight : 0;
    return fits;
  }

  const plan::FieldPaths& needed_;
  Arena& arena_;
  plan::FieldPath path_;
  std::size_t room_ = kWholeRecordBytes;
};

}  // namespace

Record excerpt_of(const Record& record, const Layout& layout, const plan::FieldPaths& needed,
                  Arena& arena) {
  if (is_small(record, layout)) [[likely]] {
    return record;
  }
  Record excerpt = record;
  excerpt.rest = Excerpter(needed, arena).cut(fields_of(record, layout, arena).as_map());
  excerpt.slots = arena.allocate<Value>(layout.size());
  for (Slot slot = 0; slot < layout.size(); ++slot) {
    excerpt.slots[slot] = record.slots[slot].is_absent() || layout.fields()[slot].is_reserved()
                              ? record.slots[slot]
                              : excerpt.rest.member(layout.fields()[slot].name);
  }
  return excerpt;
}

}  // namespace weir::steps
