// A Connection that writes down all that it hears.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "mqtt/connection.h"
#include "support/mosquitto.h"

namespace weir::test {

class Client : private mqtt::Listener {
 public:
  Client(plan::Broker broker, mqtt::Session session)
      : connection_(std::move(broker), std::move(session), *this) {}

  mqtt::Connection* operator->() { return &connection_; }

  void set_flow(mqtt::Flow flow) { flow_ = flow; }

  std::vector<std::string> events(const std::string& prefix = "") const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> found;
    std::ranges::copy_if(events_, std::back_inserter(found),
                         [&](const std::string& event) { return event.starts_with(prefix); });
    return found;
  }

  std::vector<mqtt::Incoming> headers() const {
    const std::scoped_lock lock(mutex_);
    return headers_;
  }

  // Waits for the nth event that starts so, and gives the rest of it.
  std::string await(const std::string& prefix, std::size_t nth = 1) const {
    if (!eventually([&] { return events(prefix).size() >= nth; })) {
      std::string all;
      for (const std::string& event : events()) {
        all += "\n" + event.substr(0, 200);
      }
      throw std::runtime_error("never heard: " + prefix + all);
    }
    return events(prefix)[nth - 1].substr(prefix.size());
  }

  // Waits for room in the window, and gives the token.
  std::uint64_t send(mqtt::Outgoing message) {
    message.token = ++last_token_;
    REQUIRE(eventually([&] { return connection_.publish(message); }));
    return message.token;
  }

  // Publishes, and gives the outcome.
  std::string deliver(const mqtt::Outgoing& message) {
    return await("delivery " + std::to_string(send(message)) + " ");
  }

 private:
  void note(std::string event) {
    const std::scoped_lock lock(mutex_);
    events_.push_back(std::move(event));
  }

  void on_connected(bool session_present) override {
    note(session_present ? "connected again" : "connected afresh");
  }
  mqtt::Flow flow() const override { return flow_; }
  void on_subscribed() override { note("subscribed"); }
  void on_refused(std::string_view filter, std::string_view cause) override {
    note("refused " + std::string(filter) + ": " + std::string(cause));
  }
  void on_lost(std::string_view cause) override { note("lost " + std::string(cause)); }

  void on_message(const mqtt::Incoming& message) override {
    {
      const std::scoped_lock lock(mutex_);
      headers_.push_back(
          {{}, {}, message.qos, message.retained, message.duplicate, message.packet_id});
    }
    note("message " + std::string(message.topic) + " " + std::string(message.payload));
    if (message.payload == "throw") {
      throw std::runtime_error("from a listener");
    }
  }

  void on_delivery(std::uint64_t token, mqtt::Delivery outcome, std::string_view cause) override {
    const std::vector<std::string> words = {
        "confirmed", "retry: ", "refused: ", "busy: ", "declined: ", "hung up: ", "forbidden: "};
    note("delivery " + std::to_string(token) + " " + words[static_cast<std::size_t>(outcome)] +
         std::string(cause));
  }

  mutable std::mutex mutex_;
  std::vector<std::string> events_;
  std::vector<mqtt::Incoming> headers_;  // Without their text.
  std::uint64_t last_token_ = 0;
  std::atomic<mqtt::Flow> flow_ = mqtt::Flow::kOpen;
  mqtt::Connection connection_;
};

}  // namespace weir::test
