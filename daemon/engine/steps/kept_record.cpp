#include "steps/kept_record.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "steps/fields.h"

namespace weir::steps {
namespace {

constexpr std::size_t kValuesBeforeSlots = 3;

}  // namespace

void KeptRecord::assign(const Record& record) {
  header_ = record.header;
  const std::array<Value, kValuesBeforeSlots> first = {Value::text(record.topic),
                                                       Value::text(record.source), record.rest};
  values_.assign(first, record.slots);
}

Record KeptRecord::view(Arena& arena) const {
  const std::span<const Value> values = values_.values();
  const std::span<Value> slots = arena.allocate<Value>(values.size() - kValuesBeforeSlots);
  std::ranges::copy(values.subspan(kValuesBeforeSlots), slots.begin());
  return {header_, values[0].as_text(), values[1].as_text(), slots, values[2]};
}

bool KeptRecord::equals(const Record& record) const {
  const auto fields = [](const RecordHeader& header) {
    return std::tuple(header.moment, header.arrival, header.sequence, header.input, header.flags);
  };
  const auto same = [](Value left, Value right) {
    return left == right && left.is_absent() == right.is_absent();
  };
  const std::span<const Value> values = values_.values();
  return !empty() && fields(header_) == fields(record.header) &&
         values[0].as_text() == record.topic && values[1].as_text() == record.source &&
         same(values[2], record.rest) &&
         std::ranges::equal(values.subspan(kValuesBeforeSlots), record.slots, same);
}

void KeptRecord::release_if_large() {
  constexpr std::size_t kWorthLending = 1024;
  if (values_.bytes() > kWorthLending) {
    *this = {};
  }
}

void KeptRecord::save(ByteWriter& out, const Layout& layout) const {
  out.flag(!empty());
  if (empty()) {
    return;
  }
  out.moment(header_.moment);
  out.i64(header_.arrival);
  out.u64(header_.sequence);
  out.u16(header_.input);
  out.u16(header_.flags);
  const std::span<const Value> values = values_.values();
  out.text(values[0].as_text());
  out.text(values[1].as_text());
  out.value(values[2]);
  const std::span<const Value> slots = values.subspan(kValuesBeforeSlots);
  out.count(slots.size() - std::ranges::count_if(slots, &Value::is_absent));
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (!slots[slot].is_absent()) {
      out.text(layout.fields()[slot].name);
      out.value(slots[slot]);
    }
  }
}

void KeptRecord::restore(ByteReader& in, const Layout& layout, Arena& arena) {
  if (!in.flag()) {
    *this = {};
    return;
  }
  const Arena::Scope scope(arena);
  Record record{.header = {in.moment(), in.time(), in.u64(), in.u16(), in.u16()},
                .topic = in.text(),
                .source = in.text(),
                .slots = arena.allocate<Value>(layout.size()),
                .rest = in.value(arena)};
  if (!record.header.moment.finite()) {
    in.fail();
  }
  // An edited pipeline may read a field that had no slot when the record was saved.
  const Value rest = rest_as_map(record.rest, arena);
  for (std::size_t slot = 0; slot < layout.size(); ++slot) {
    const Layout::Field& field = layout.fields()[slot];
    record.slots[slot] = field.wanted ? rest.member(field.name) : Value::absent();
  }
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::optional<Slot> slot = layout.find(in.text());
    const Value value = in.value(arena);
    if (slot) {
      record.slots[*slot] = value;
    }
  }
  assign(record);
}

}  // namespace weir::steps
