// What a source of the format `sparkplug` does besides decoding: it asks for births, and saves
// them.
#include <algorithm>

#include "codec/sparkplug_host.h"
#include "engine/source.h"

namespace weir::engine {

// The births of all sources together may take a quarter of `limits.memory`.
std::unique_ptr<codec::sparkplug::Host> Source::make_sparkplug_host() const {
  using codec::sparkplug::Host;
  const auto hosts = static_cast<std::uint64_t>(
      std::ranges::count(world_.plan.sources, plan::Format::kSparkplug, &plan::Source::format));
  return std::make_unique<Host>(plan_.rebirth,
                                std::min(Host::kMostBytes, world_.plan.limits.memory / 4 / hosts));
}

codec::Decoder::Records Source::decode_sparkplug(const Message& message) {
  world_.memory.release(MemoryBudget::Use::kState, sparkplug_->bytes());
  auto records = decoder_.decode_with(
      [&](std::string_view payload, codec::Reading& reading) {
        return sparkplug_->read(message.topic, payload, world_.now.time(), reading);
      },
      message.payload, world_.arena, world_.stamp().wall);
  world_.memory.reserve(MemoryBudget::Use::kState, sparkplug_->bytes());
  evicted_ += sparkplug_->take_evicted();
  note_next_request();
  return records;
}

void Source::set_connected(std::size_t broker, bool connected) {
  if (sparkplug_ && broker == plan_.broker) {
    sparkplug_->set_connected(connected, world_.now.time());
    note_next_request();
  }
}

void Source::note_next_request() {
  if (const Time due = sparkplug_->next_request(); due != kNever) {
    world_.sources_due = std::min(world_.sources_due, Moment::at(due));
  }
}

void Source::fire() {
  if (!sparkplug_) {
    return;
  }
  // The specification has commands at QoS 0. One that has waited would only disturb the node.
  const plan::Output output{.broker = plan_.broker, .qos = 0, .expire = sparkplug_->rebirth()};
  while (sparkplug_->next_request() <= world_.now.time()) {
    const std::string topic = sparkplug_->take_request(world_.now.time());
    const std::string payload = codec::sparkplug::rebirth_request(world_.stamp().wall);
    ++world_.published;
    world_.sink.publish({.origin = plan_.name,
                         .broker = world_.plan.brokers[plan_.broker],
                         .output = output,
                         .topic = topic,
                         .payload = payload,
                         .is_json = false,
                         .at = world_.stamp()});
  }
  note_next_request();
}

void Source::save_sparkplug(Save what, StateSink& rows) {
  sparkplug_->save(what == Save::kAll,
                   [&](std::string_view part, std::optional<std::string_view> bytes) {
                     const std::string name = RowName{RowKind::kNode, plan_.name, part}.text();
                     if (bytes) {
                       rows.put(name, *bytes);
                     } else {
                       rows.erase(name);
                     }
                   });
}

}  // namespace weir::engine
