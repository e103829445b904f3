#include "store/outbox.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/time_text.h"

namespace weir::store {

SinkQueue& Outbox::queue_of(std::string_view sink) {
  const auto found = queues_.find(sink);
  return (found != queues_.end() ? found : queues_.try_emplace(std::string(sink), shared_).first)
      ->second;
}

void Outbox::set_gate(SendGate gate) {
  const MutexLock lock(mutex_);
  shared_.gate = gate;
}

void Outbox::set_limit(std::uint64_t bytes) {
  const MutexLock lock(mutex_);
  limit_ = bytes;
  enforce_limit();
}

void Outbox::add(const Output& output) {
  std::string bytes = encode_output(output);
  const MutexLock lock(mutex_);
  queue_of(output.sink).add(output, std::move(bytes));
  enforce_limit();
}

void Outbox::enforce_limit() {
  const auto size = [](const auto& named) { return named.second.counts().bytes; };
  while (shared_.bytes > limit_) {
    std::ranges::max_element(queues_, {}, size)->second.evict();
  }
}

void Outbox::apply(std::string_view sink, const DeliveryMark& mark) {
  const MutexLock lock(mutex_);
  queue_of(sink).apply(mark);
}

void Outbox::save(bool full, Rows& rows) {
  const MutexLock lock(mutex_);
  const std::vector<Ticket> gone = std::exchange(shared_.saved_but_gone, {});
  if (!full) {
    for (const Ticket ticket : gone) {
      rows.add({Section::kOutbox, SinkQueue::row_name(ticket), std::nullopt});
    }
  }
  for (auto& [sink, queue] : queues_) {
    queue.save(full, rows);
  }
}

void Outbox::clear() {
  const MutexLock lock(mutex_);
  queues_.clear();
  shared_ = {.gate = shared_.gate};
}

bool Outbox::restore(const Rows& rows) {
  std::vector<Output> outputs;
  bool sound = true;
  rows.for_each([&](const Row& row) {
    if (row.section != Section::kOutbox) {
      return;
    }
    if (const std::optional<Output> output = decode_output(row.bytes.value_or(""))) {
      outputs.push_back(*output);
    } else {
      sound = false;
    }
  });
  std::ranges::sort(outputs, {}, &Output::ticket);
  for (Output& output : outputs) {
    const bool ahead = std::exchange(output.ahead, false);
    add(output);
    if (ahead) {
      const MutexLock lock(mutex_);
      queue_of(output.sink).restore_ahead({output.ticket, output.notice});
    }
  }
  return sound;
}

bool Outbox::peek(std::string_view sink, std::size_t limit,
                  const std::function<void(const Output&)>& visit) const {
  const MutexLock lock(mutex_);
  const auto found = queues_.find(sink);
  return found == queues_.end() || found->second.peek(limit, visit);
}

Outbox::Counts Outbox::counts(std::string_view sink) const {
  const MutexLock lock(mutex_);
  const auto found = queues_.find(sink);
  return found == queues_.end() ? Counts() : found->second.counts();
}

Outbox::Counts Outbox::total() const {
  const MutexLock lock(mutex_);
  Counts sum;
  for (const auto& [sink, queue] : queues_) {
    const Counts& counts = queue.counts();
    sum.queued += counts.queued;
    sum.bytes += counts.bytes;
    sum.delivered += counts.delivered;
    sum.refused += counts.refused;
    sum.expired += counts.expired;
    sum.evicted += counts.evicted;
    sum.replaced += counts.replaced;
  }
  return sum;
}

std::map<std::string, Outbox::Backlog, std::less<>> Outbox::by_sink() const {
  const MutexLock lock(mutex_);
  std::map<std::string, Backlog, std::less<>> backlogs;
  for (const auto& [sink, queue] : queues_) {
    backlogs.emplace(sink, Backlog{queue.counts(), queue.loss()});
  }
  return backlogs;
}

std::map<std::string, OutputLoss> Outbox::take_new_losses() {
  const MutexLock lock(mutex_);
  std::map<std::string, OutputLoss> losses;
  for (auto& [sink, queue] : queues_) {
    if (const OutputLoss loss = queue.take_new_loss(); loss.results + loss.notices > 0) {
      losses.emplace(sink, loss);
    }
  }
  return losses;
}

std::string describe(const OutputLoss& loss) {
  std::string text =
      fmt::format("{} result{} and {} notice{}", loss.results, loss.results == 1 ? "" : "s",
                  loss.notices, loss.notices == 1 ? "" : "s");
  if (loss.from <= loss.to) {
    text += fmt::format(", made from {} to {}", format_time(loss.from), format_time(loss.to));
  }
  return text;
}

}  // namespace weir::store
