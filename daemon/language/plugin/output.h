// Outputs that plugins deliver.
#pragma once

#include <weir/plugin.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/kept.h"
#include "base/result.h"
#include "plugin/options.h"

namespace weir::plugin {

class Guard;
class Library;

struct OutputKind {
  std::string name;
  WeirOutput table;
  std::vector<WeirOption> options;
  std::shared_ptr<const Library> library;

  // What the engine puts before the topic, so that nobody takes the output for an MQTT message.
  std::string topic_prefix() const { return "$" + name + "/"; }
};

// One use of an output kind in a configuration.
struct Destination {
  // Names its queue in the outbox. It does not depend on the options, so what was queued under a
  // wrong address or password leaves once that is mended.
  std::string name;
  std::shared_ptr<const OutputKind> kind;
  KeptValue options;   // A map of text, lists and maps, as written. It may hold secrets.
  std::string folder;  // That relative paths start from.

  // Makes a plugin's own words fit for a log.
  std::string without_secrets(const WeirError& error) const;
};

// The options as the plugin takes them, borrowed from the destination and the arena. If they are
// sound but the plugin cannot work on this machine yet, `warning` says why.
Result<WeirValue, std::vector<OptionProblem>> prepare_options(const Destination& destination,
                                                              Arena& arena,
                                                              std::string* warning = nullptr);

struct Message {
  std::string id;
  std::string topic;
  std::string payload;
  std::string key;
  Time time = 0;
  bool notice = false;
  bool revision = false;
  bool test = false;  // As WEIR_MESSAGE_TEST.
};

struct Sent {
  // As WEIR_OK, WEIR_FAILED and the others. Only kFailed closes the output.
  enum class End : std::uint8_t { kDone, kFailed, kRefused, kLater, kDeclined };

  std::size_t count = 0;  // Of the messages, from the first, that have arrived.
  End end = End::kDone;   // What became of the next one.
  std::string cause;      // For a test that has arrived, what the far side answered.
  Duration retry_after = 0;
};

// A destination's instance, opened when it is needed and closed after a failure. One thread uses
// it, and its calls may block.
class Channel {
 public:
  explicit Channel(std::shared_ptr<const Destination> destination)
      : destination_(std::move(destination)) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { close(); }

  // With no messages, it only opens.
  Sent send(std::span<const Message> messages);

 private:
  const Guard& guard() const;
  Status open();
  void close();

  std::shared_ptr<const Destination> destination_;
  void* instance_ = nullptr;
  bool is_open_ = false;
};

}  // namespace weir::plugin
