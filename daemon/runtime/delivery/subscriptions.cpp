#include "delivery/subscriptions.h"

#include <tuple>
#include <utility>

#include "base/bytes.h"
#include "base/hash.h"

namespace weir::delivery {
namespace {

constexpr std::string_view kFiltersFile = "subscriptions";

std::set<std::string> filters_in(std::span<const mqtt::Subscription> subscriptions) {
  std::set<std::string> filters;
  for (const mqtt::Subscription& subscription : subscriptions) {
    filters.insert(subscription.filter);
  }
  return filters;
}

}  // namespace

std::vector<mqtt::Subscription> subscriptions_of(const plan::Plan& plan, std::size_t broker) {
  std::vector<mqtt::Subscription> wanted;
  for (const plan::Source& source : plan.sources) {
    for (const TopicPattern& topic : source.topics) {
      if (source.broker == broker) {
        wanted.push_back({topic.filter(), source.qos});
      }
    }
  }
  if (const std::string& commands = plan.brokers[broker].command_topic; !commands.empty()) {
    wanted.push_back({commands});
  }
  if (plan.failover && plan.failover->broker == plan.brokers[broker].name) {
    wanted.push_back({mark_topic(*plan.failover)});
  }
  return mqtt::without_overlap(std::move(wanted));
}

SessionFilters::SessionFilters(const store::Folder& folder) : folder_(folder) {
  const std::string file = folder.read(kFiltersFile).value_or("");
  ByteReader outer(file);
  const std::uint64_t checksum = outer.u64();
  const std::string_view pairs = outer.text();
  // A damaged filter would make the broker drop the connection, each time it is sent.
  for (ByteReader reader(checksum == stable_hash(pairs) ? pairs : ""); !reader.at_end();) {
    const std::string broker(reader.text());
    if (const std::string_view filter = reader.text(); filter.empty()) {
      subscribed_.insert(broker);
    } else {
      filters_[broker].emplace(filter);
    }
  }
}

std::vector<std::string> SessionFilters::add(const std::string& broker,
                                             std::span<const mqtt::Subscription> subscriptions) {
  std::vector<std::string> before(filters_[broker].begin(), filters_[broker].end());
  std::set<std::string> filters = filters_in(subscriptions);
  filters.insert(before.begin(), before.end());
  if (filters.size() != before.size()) {
    filters_[broker] = std::move(filters);
    save();
  }
  return before;
}

void SessionFilters::confirm(const std::string& broker,
                             std::span<const mqtt::Subscription> subscriptions) {
  const bool is_news =
      subscriptions.empty() ? subscribed_.erase(broker) > 0 : subscribed_.insert(broker).second;
  if (is_news || filters_[broker].size() != subscriptions.size()) {
    filters_[broker] = filters_in(subscriptions);
    save();
  }
}

void SessionFilters::save() const {
  std::string pairs;
  ByteWriter pair_writer(pairs);
  for (const auto& [name, held] : filters_) {
    for (const std::string& filter : held) {
      pair_writer.text(name);
      pair_writer.text(filter);
    }
  }
  for (const std::string& name : subscribed_) {
    pair_writer.text(name);
    pair_writer.text("");
  }
  std::string file;
  ByteWriter writer(file);
  writer.u64(stable_hash(pairs));
  writer.text(pairs);
  // The disk worker reports a failing disk. A forgotten filter only brings messages that nothing
  // reads.
  std::ignore = folder_.write(kFiltersFile, file);
}

}  // namespace weir::delivery
