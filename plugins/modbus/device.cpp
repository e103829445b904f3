#include "modbus/device.h"

#include <algorithm>
#include <utility>

#include "modbus/read_register.h"

namespace weir::shipped::modbus {
namespace {

unsigned most_in_request(Table table) { return holds_bits(table) ? 2000 : 125; }

}  // namespace

RegisterMap::RegisterMap(std::vector<Register> all) : registers(std::move(all)) {
  for (const Register& reg : registers) {
    ranges.push_back(reg.range());
  }
  std::ranges::sort(ranges);
  ranges.erase(std::ranges::unique(ranges).begin(), ranges.end());
  for (const Register& reg : registers) {
    range_of.push_back(
        static_cast<std::size_t>(std::ranges::lower_bound(ranges, reg.range()) - ranges.begin()));
  }
}

Device::Device(const RegisterMap& map) : map_(&map) { join_neighbours(); }

void Device::join_neighbours() {
  batches_.clear();
  is_bad_.assign(map_->ranges.size(), false);
  Range open;
  for (std::size_t index = 0; index < map_->ranges.size(); ++index) {
    const Range& next = map_->ranges[index];
    if (batches_.empty() || next.table != open.table || next.address > open.end() ||
        next.end() - open.address > most_in_request(next.table)) {
      batches_.push_back({.first = index});
      open = next;
    }
    open.count = std::max(open.end(), next.end()) - open.address;
    batches_.back().end = index + 1;
  }
}

Range Device::range_of(const Batch& batch) const {
  Range whole = map_->ranges[batch.first];
  for (std::size_t index = batch.first; index < batch.end; ++index) {
    whole.count = std::max(whole.count, map_->ranges[index].end() - whole.address);
  }
  return whole;
}

void Device::halve(const Batch& batch, const std::deque<Batch>::iterator& place) {
  const std::size_t middle = (batch.first + batch.end) / 2;
  batches_.insert(place, {Batch{batch.first, middle}, Batch{middle, batch.end}});
}

void Device::note_bad(std::size_t range, const std::string& cause, Turn& turn) {
  if (is_bad_[range]) {
    return;
  }
  is_bad_[range] = true;
  const auto first = std::ranges::find(map_->range_of, range) - map_->range_of.begin();
  const Register& reg = map_->registers[static_cast<std::size_t>(first)];
  const std::string hint = numbering_hint(reg.table, reg.address);
  turn.warnings.push_back("`" + reg.name + "` (" + describe(reg.range()) + ") is null: " + cause +
                          (hint.empty() ? "" : "; ") + hint);
}

void Device::take_words(const Batch& batch, const Words& words, std::vector<Words>& values) const {
  for (std::size_t index = batch.first; index < batch.end; ++index) {
    const Range& range = map_->ranges[index];
    const auto own =
        std::span(words).subspan(range.address - map_->ranges[batch.first].address, range.count);
    values[index].assign(own.begin(), own.end());
  }
}

void Device::put_last(Batch batch, bool was_heard, const Answer& answer, Turn& turn) {
  const bool is_suspect = was_heard && ++batch.times_ignored >= 2;
  if (is_suspect && batch.end - batch.first > 1) {
    halve(batch, batches_.end());
    return;
  }
  if (is_suspect) {
    batch.times_ignored = 1;
    note_bad(batch.first, answer.cause, turn);
  }
  batches_.push_back(batch);
}

Device::Turn Device::read(const Ask& ask) {
  Turn turn;
  std::vector<Words> values(map_->ranges.size());
  std::vector<std::pair<Batch, Answer>> unanswered;
  bool was_heard = false;
  Answer answer;
  for (std::size_t next = 0; next < batches_.size();) {
    const auto place = batches_.begin() + static_cast<std::ptrdiff_t>(next);
    const Batch batch = *place;
    answer = ask(range_of(batch));
    if (answer.outcome == Outcome::kAnswered) {
      take_words(batch, answer.words, values);
      batches_[next++].times_ignored = 0;
    } else if (answer.outcome == Outcome::kRefused && batch.end - batch.first > 1) {
      halve(batch, batches_.erase(place));
    } else if (answer.outcome == Outcome::kRefused) {
      note_bad(batch.first, "the device refuses it: " + answer.cause, turn);
      ++next;
    } else {
      const bool says_busy = answer.outcome == Outcome::kBusy && answer.exception != 0;
      if (says_busy || answer.outcome == Outcome::kSilent || answer.outcome == Outcome::kHungUp) {
        batches_.erase(place);
        unanswered.emplace_back(batch, answer);
      }
      if (says_busy) {
        continue;
      }
      break;
    }
    was_heard = true;
  }
  for (const auto& [batch, reply] : unanswered) {
    put_last(batch, was_heard, reply, turn);
  }
  if (!was_heard || answer.outcome == Outcome::kLinkDown) {
    turn.outcome = answer.outcome;
    turn.cause = answer.cause;
    return turn;
  }
  if (std::ranges::count(is_bad_, true) > 0 && std::ranges::none_of(values, &Words::empty)) {
    join_neighbours();
  }
  turn.payload = payload_of(values);
  return turn;
}

std::string Device::payload_of(const std::vector<Words>& values) const {
  std::string payload = "{";
  for (std::size_t index = 0; index < map_->registers.size(); ++index) {
    const Register& reg = map_->registers[index];
    const Words& words = values[map_->range_of[index]];
    payload.append(index == 0 ? "\"" : ",\"").append(reg.name).append("\":");
    payload += words.empty() ? "null" : decode(reg, words);
  }
  return payload + "}";
}

}  // namespace weir::shipped::modbus
