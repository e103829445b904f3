// Asks devices over a line that all sources and outputs with the same place share.
//
// A serial line carries one request at a time, and many gateways take only one connection. So each
// port, and each host and port, has one connection, which its users get in the order that they ask,
// for one request each. A write therefore never waits for a whole round of polling.
#pragma once

#include <weir/plugin.h>

#include <memory>

#include "modbus/address.h"
#include "modbus/answer.h"
#include "modbus/connection.h"

namespace weir::shipped::modbus {

struct LineSettings {
  Address address;
  Clock::duration timeout = std::chrono::seconds(1);
  Clock::duration pause{};  // The least quiet on the line before and after each request.
};

Clock::duration duration_of(double seconds);

// From the options `url`, `timeout` and `pause`. Throws a Mistake.
LineSettings read_line_settings(const WeirValue& options);

class Line;

// One thread uses it.
class Client {
 public:
  explicit Client(LineSettings settings);

  // Connects if need be. It blocks for its turn, and then for about the time-out at most.
  Answer ask(const Request& request);

 private:
  LineSettings settings_;
  std::shared_ptr<Line> line_;
};

}  // namespace weir::shipped::modbus
