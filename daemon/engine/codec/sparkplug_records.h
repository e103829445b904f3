// Makes the records of one Sparkplug message: one for each metric.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "codec/formats.h"
#include "codec/growing.h"
#include "codec/sparkplug_node.h"
#include "codec/sparkplug_payload.h"

namespace weir::codec::sparkplug {

class Records {
 public:
  Records(std::string_view group, std::string_view node, const Payload& payload, Reading& reading);

  // Also declares each metric in `birth`.
  void add_birth(std::string_view device, Birth& birth);
  // False if `birth`, which may be null, did not declare them all.
  bool add_data(std::string_view device, const Birth* birth);
  // One for each metric of `birth`, or if there is none, one with no metric.
  void add_death(std::string_view device, const Birth* birth, Value time);
  // One with no metric, for a node that was dead and passes on a device's message.
  void add_sign_of_life();

  Value list() const { return Value::list(records_.items()); }
  // The payload's own time, or else its arrival.
  Value time() const { return time_; }

 private:
  // What the members of a template take from it.
  struct Parent {
    std::string_view name;
    Value time;
    bool is_historical = false;
    std::size_t depth = 0;
  };

  void add_all(std::span<const Metric> metrics, const Parent& parent);
  void add(Metric metric, const Parent& parent);
  void add_value(const Metric& metric, Value time);
  void add_record(const Metric& metric, Value value, Value time);
  void lose(std::string_view metric, std::string_view cause);

  Reading& reading_;
  std::string_view group_;
  std::string_view node_;
  std::span<const Metric> metrics_;
  Value time_;
  Growing<Value> records_;

  std::string_view device_;
  std::string_view event_;
  Birth* declaring_ = nullptr;
  const Birth* known_ = nullptr;
  bool all_known_ = true;
};

// The metric by which a death is matched with its birth. It makes no record.
inline constexpr std::string_view kBdSeq = "bdSeq";

}  // namespace weir::codec::sparkplug
