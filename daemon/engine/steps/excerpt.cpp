#include "steps/excerpt.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/value_size.h"
#include "steps/fields.h"

namespace weir::steps {
namespace {

// When memory is short, this much is kept of a whole record, or of each part that is needed.
constexpr std::size_t kLeastBytes = 256;
// A map of many short members takes about this many times its size as JSON.
constexpr std::size_t kMostExpansion = 4;

// A slot that is only read repeats a field of the rest.
bool is_within(std::size_t most, const Record& record, const Layout& layout) {
  std::size_t size = size_as_json(record.rest, most);
  for (Slot slot = 0; slot < layout.size(); ++slot) {
    const Layout::Field& field = layout.fields()[slot];
    size += field.written || field.is_reserved() ? size_as_json(record.slots[slot], most) : 0;
  }
  return size <= most;
}

bool spend(std::size_t& room, std::size_t size) {
  const bool fits = size <= room;
  room -= fits ? size : 0;
  return fits;
}

class Excerpter {
 public:
  Excerpter(const plan::FieldPaths& needed, std::size_t for_needed, std::size_t for_others,
            Arena& arena)
      : needed_(needed), for_needed_(for_needed), for_others_(for_others), arena_(arena) {}

  Value cut(std::span<const Member> members) {
    // A record may be cut twice: before it waits for its turn, and when it is kept.
    std::int64_t omitted = 0;
    if (!members.empty() && members.back().name == kOmittedMember &&
        members.back().value.is(Type::kInt)) {
      omitted = std::clamp<std::int64_t>(members.back().value.as_int(), 0, INT32_MAX);
      members = members.first(members.size() - 1);
    }
    const std::span<Member> kept = arena_.allocate<Member>(members.size() + 1);
    for (const auto& [size, i] : smallest_first(members)) {
      path_.emplace_back(members[i].name);
      kept[i] = {members[i].name, part_of(members[i], size)};
      path_.pop_back();
    }
    const auto lost =
        std::ranges::remove_if(kept.first(members.size()), &Value::is_absent, &Member::value);
    std::size_t count = members.size() - lost.size();
    omitted += std::ssize(lost);
    if (omitted > 0) {
      kept[count++] = {kOmittedMember, Value::integer(omitted)};
    }
    return Value::map(kept.first(count));
  }

  // Says whether a part that is needed can be kept whole.
  bool affords(const Member& needed) {
    const std::size_t size = size_as_json(needed);
    const bool fits = size <= kLeastBytes || spend(for_needed_, size);
    lost_needed_ = lost_needed_ || !fits;
    return fits;
  }

  bool lost_needed() const { return lost_needed_; }

 private:
  // Each member's size and place.
  static std::vector<std::pair<std::size_t, std::size_t>> smallest_first(
      std::span<const Member> members) {
    std::vector<std::pair<std::size_t, std::size_t>> sizes;
    sizes.reserve(members.size());
    for (const Member& member : members) {
      sizes.emplace_back(size_as_json(member, kWholeRecordBytes), sizes.size());
    }
    std::ranges::sort(sizes);
    return sizes;
  }

  // What stays of the member at `path_`; absent if nothing does.
  Value part_of(const Member& member, std::size_t size) {
    const auto next = needed_.lower_bound(path_);
    const bool holds_needed =
        next != needed_.end() && std::ranges::mismatch(path_, *next).in1 == path_.end();
    const bool is_needed = holds_needed && *next == path_;
    if (is_needed ? affords(member) : spend(for_others_, size)) {
      return member.value.present();
    }
    const std::size_t emptied =
        member.name.size() + size_as_json(Member{kOmittedMember, Value::integer(0)});
    return member.value.is(Type::kMap) && (holds_needed || spend(for_others_, emptied))
               ? cut(member.value.as_map())
               : Value::absent();
  }

  const plan::FieldPaths& needed_;
  std::size_t for_needed_;  // The room that is left.
  std::size_t for_others_;
  Arena& arena_;
  plan::FieldPath path_;
  bool lost_needed_ = false;
};

}  // namespace

Record excerpt_of(const Record& record, const Layout& layout, const plan::FieldPaths& needed,
                  Arena& arena, std::size_t allowance) {
  const std::size_t room = allowance / kMostExpansion;
  const bool is_short = room < kWholeRecordBytes;
  if (is_within(is_short ? kLeastBytes : kWholeRecordBytes, record, layout)) [[likely]] {
    return record;
  }
  Record excerpt = record;
  Excerpter excerpter(needed, room, is_short ? 0 : kWholeRecordBytes, arena);
  excerpt.rest = excerpter.cut(fields_of(record, layout, arena).as_map());
  excerpt.slots = arena.allocate<Value>(layout.size());
  for (Slot slot = 0; slot < layout.size(); ++slot) {
    const Layout::Field& field = layout.fields()[slot];
    const Value value = record.slots[slot];
    if (field.is_reserved()) {
      excerpt.slots[slot] = excerpter.affords({{}, value}) ? value : Value::absent();
    } else {
      excerpt.slots[slot] = value.is_absent() ? value : excerpt.rest.member(field.name);
    }
  }
  if (excerpter.lost_needed()) {
    excerpt.header.flags |= kAbridged;
  }
  return excerpt;
}

}  // namespace weir::steps
