#include "store/redelivery.h"

#include <algorithm>
#include <string>

#include "base/bytes.h"
#include "base/hash.h"

namespace weir::store {
namespace {

// The ring is saved in blocks, so that a snapshot writes only the stretch that changed.
constexpr std::size_t kHashesInBlock = 500;
constexpr std::size_t kBlocksInRing = RedeliveryFilter::kWindow / kHashesInBlock;
constexpr std::uint64_t kIdBits = 0xffff;
// The entry that stands for lost messages.
constexpr std::uint64_t kGap = 0;
// Twice as many messages as Mosquitto leaves unacknowledged.
constexpr std::size_t kNearGap = 40;

}  // namespace

RedeliveryFilter::Content RedeliveryFilter::content_of(std::string_view topic,
                                                       std::string_view payload) {
  return stable_hash(payload, stable_hash(topic)) & ~kIdBits;
}

std::uint16_t RedeliveryFilter::id_after(std::uint16_t packet_id) {
  return static_cast<std::uint16_t>(packet_id % kIdBits + 1);
}

bool RedeliveryFilter::admit(std::uint16_t packet_id, bool duplicate, std::string_view topic,
                             std::string_view payload) {
  if (packet_id == 0) {
    return true;
  }
  if (duplicate && knows(packet_id, topic, payload)) {
    return false;
  }
  add(content_of(topic, payload) | packet_id);
  return true;
}

void RedeliveryFilter::add(std::uint64_t entry) {
  const auto slot = static_cast<std::size_t>(added_++ % kWindow);
  ring_.resize(std::max(ring_.size(), slot + 1));
  ring_[slot] = entry;
}

void RedeliveryFilter::note_gap() {
  if (!ring_.empty() && entry_at(0) != kGap) {
    add(kGap);
  }
}

// A broker that renumbers never gives a message a higher id than it had, as it only moves up the
// queue. A content that recurs may well be a new reading.
bool RedeliveryFilter::knows_near_gap(std::uint16_t packet_id, std::string_view topic,
                                      std::string_view payload) const {
  const Content content = content_of(topic, payload);
  bool has_gap = false;
  bool has_match = false;
  for (std::size_t age = 0; age < std::min(ring_.size(), kNearGap); ++age) {
    const std::uint64_t entry = entry_at(age);
    has_gap = has_gap || entry == kGap;
    has_match = has_match || ((entry & ~kIdBits) == content && packet_id <= (entry & kIdBits));
  }
  return has_gap && has_match && (count_of(content) == 1 || knows(packet_id, topic, payload));
}

std::size_t RedeliveryFilter::last_age() const {
  return ring_.size() > 1 && entry_at(0) == kGap ? 1 : 0;
}

// Searching the whole ring costs about as much as receiving a message, and DUP is rare.
bool RedeliveryFilter::knows(std::uint16_t packet_id, std::string_view topic,
                             std::string_view payload) const {
  const std::uint64_t entry = content_of(topic, payload) | packet_id;
  const std::uint64_t entry_in_format_1 = stable_hash(payload, stable_hash(topic, packet_id));
  const auto found = std::ranges::find_if(
      ring_, [&](std::uint64_t each) { return each == entry || each == entry_in_format_1; });
  return found != ring_.end() && (*found != entry || !has_renumbered());
}

// The ids went back to 1 before they had run out. The id that follows is looked at as well, because
// an entry in format 1 has arbitrary bits in the id's place.
bool RedeliveryFilter::has_renumbered() const {
  const auto id_at = [this](std::size_t age) { return entry_at(age) & kIdBits; };
  for (std::size_t age = 0; age + 1 < ring_.size(); ++age) {
    if (id_at(age) == 1 && id_at(age + 1) != kIdBits && (age == 0 || id_at(age - 1) <= 2)) {
      return true;
    }
  }
  return false;
}

bool RedeliveryFilter::comes_next(std::uint16_t packet_id) const {
  return !ring_.empty() && packet_id == id_after(static_cast<std::uint16_t>(entry_at(last_age())));
}

RedeliveryFilter::Fit RedeliveryFilter::fit_of(std::span<const Content> run) const {
  const std::size_t at_end = last_age() + run.size();
  for (std::size_t start = at_end; start <= std::min(ring_.size(), kLongestRun); ++start) {
    std::size_t age = start;
    if (std::ranges::all_of(run,
                            [&](Content each) { return each == (entry_at(--age) & ~kIdBits); })) {
      return start == at_end ? Fit::kEnd : Fit::kEarlier;
    }
  }
  return Fit::kNone;
}

std::size_t RedeliveryFilter::count_of(Content content) const {
  std::size_t count = 0;
  for (std::size_t age = 0; age < std::min(ring_.size(), kLongestRun); ++age) {
    count += (entry_at(age) & ~kIdBits) == content ? 1 : 0;
  }
  return count;
}

std::uint64_t RedeliveryFilter::entry_at(std::size_t age) const {
  // The ring is shorter than the count says only if a saved block was lost.
  const auto slot = static_cast<std::size_t>((added_ - 1 - age) % kWindow);
  return slot < ring_.size() ? ring_[slot] : 0;
}

void RedeliveryFilter::clear() {
  ring_.clear();
  added_ = 0;
  added_at_save_ = 0;
}

void RedeliveryFilter::save(std::string_view broker, bool full, Rows& rows) {
  const std::size_t blocks = (ring_.size() + kHashesInBlock - 1) / kHashesInBlock;
  std::vector<bool> changed(kBlocksInRing, full);
  for (std::uint64_t count = added_ - std::min<std::uint64_t>(added_ - added_at_save_, kWindow);
       count < added_; ++count) {
    changed[static_cast<std::size_t>(count % kWindow) / kHashesInBlock] = true;
  }
  for (std::size_t block = 0; block < std::max(blocks, full ? 0 : blocks_at_save_); ++block) {
    const std::string name = static_cast<char>(block) + std::string(broker);
    if (block >= blocks) {
      rows.add({Section::kRedelivery, name, std::nullopt});
    } else if (changed[block]) {
      std::string bytes;
      ByteWriter writer(bytes);
      writer.u64(added_);
      const std::size_t end = std::min(ring_.size(), (block + 1) * kHashesInBlock);
      for (std::size_t slot = block * kHashesInBlock; slot < end; ++slot) {
        writer.u64(ring_[slot]);
      }
      rows.add({Section::kRedelivery, name, bytes});
    }
  }
  added_at_save_ = added_;
  blocks_at_save_ = blocks;
}

bool RedeliveryFilter::restore(const Row& row) {
  const std::size_t block = row.name.empty() ? kBlocksInRing : ByteReader(row.name).u8();
  if (block >= kBlocksInRing) {
    return false;
  }
  ByteReader reader(row.bytes.value_or(""));
  added_ = std::max(added_, reader.u64());
  for (std::size_t slot = block * kHashesInBlock;
       slot < (block + 1) * kHashesInBlock && !reader.at_end(); ++slot) {
    ring_.resize(std::max(ring_.size(), slot + 1));
    ring_[slot] = reader.u64();
  }
  return reader.ok() && reader.at_end();
}

std::string_view RedeliveryFilter::broker_of(const Row& row) {
  return row.name.substr(row.name.empty() ? 0 : 1);
}

}  // namespace weir::store
