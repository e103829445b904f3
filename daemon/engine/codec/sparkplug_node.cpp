#include "codec/sparkplug_node.h"

#include <utility>

namespace weir::codec::sparkplug {
namespace {

void save_optional(ByteWriter& out, std::optional<std::uint64_t> number) {
  out.flag(number.has_value());
  out.u64(number.value_or(0));
}

std::optional<std::uint64_t> restore_optional(ByteReader& in) {
  const bool has_value = in.flag();
  const std::uint64_t number = in.u64();
  return has_value ? std::optional(number) : std::nullopt;
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved, which the check overlooks.
void Birth::declare(std::string_view name, Declared declared) {
  const auto [entry, added] = metrics_.try_emplace(std::string(name), std::move(declared));
  if (!added) {
    return;
  }
  bytes_ += kEntryBytes + name.size() + entry->second.unit.size();
  const std::optional<std::uint64_t> alias = entry->second.alias;
  if (alias && !by_alias_.try_emplace(*alias, &*entry).second) {
    by_alias_[*alias] = nullptr;
  }
}

const Birth::Metrics::value_type* Birth::find(std::string_view name,
                                              std::optional<std::uint64_t> alias) const {
  if (!name.empty()) {
    const auto found = metrics_.find(name);
    return found == metrics_.end() ? nullptr : &*found;
  }
  const auto found = alias ? by_alias_.find(*alias) : by_alias_.end();
  return found == by_alias_.end() ? nullptr : found->second;
}

std::size_t Node::follow(std::uint8_t seq) {
  constexpr std::uint8_t kMostOvertaken = 32;
  const std::uint8_t last = last_seq.value_or(seq);
  const bool was_overtaken =
      missing[seq] && static_cast<std::uint8_t>(last - seq) <= kMostOvertaken;
  missing.reset(seq);
  if (was_overtaken) {
    return 0;
  }
  last_seq = seq;
  std::size_t skipped = 0;
  for (auto between = static_cast<std::uint8_t>(last + 1); last != seq && between != seq;
       ++between) {
    missing.set(between);
    ++skipped;
  }
  return skipped;
}

void Node::save_births(ByteWriter& out) const {
  out.count(births.size());
  for (const auto& [device, birth] : births) {
    out.text(device);
    out.flag(birth.online);
    out.count(birth.metrics().size());
    for (const auto& [name, declared] : birth.metrics()) {
      out.text(name);
      out.u32(declared.type);
      save_optional(out, declared.alias);
      out.text(declared.unit);
    }
  }
}

void Node::restore_births(ByteReader& in) {
  births.clear();
  for (std::size_t devices = in.count(); devices > 0; --devices) {
    Birth& birth = births[std::string(in.text())];
    birth.online = in.flag();
    for (std::size_t metrics = in.count(); metrics > 0; --metrics) {
      const std::string_view name = in.text();
      birth.declare(name, {in.u32(), restore_optional(in), std::string(in.text())});
    }
  }
}

void Node::save_session(ByteWriter& out) const {
  save_optional(out, bd_seq);
  save_optional(out, last_seq);
  out.count(missing.count());
  for (std::size_t seq = 0; seq < kSeqCount; ++seq) {
    if (missing[seq]) {
      out.u8(static_cast<std::uint8_t>(seq));
    }
  }
  out.flag(needs_birth);
  for (const Time time : {heard, asked, ask_at}) {
    out.i64(time);
  }
  out.flag(birth_in_doubt);
}

void Node::restore_session(ByteReader& in) {
  bd_seq = restore_optional(in);
  if (const std::optional<std::uint64_t> seq = restore_optional(in)) {
    last_seq = static_cast<std::uint8_t>(*seq);
  }
  for (std::size_t left = in.count(); left > 0; --left) {
    missing.set(in.u8());
  }
  needs_birth = in.flag();
  for (Time* time : {&heard, &asked, &ask_at}) {
    *time = in.time();
  }
  birth_in_doubt = !in.at_end() && in.flag();
}

}  // namespace weir::codec::sparkplug
