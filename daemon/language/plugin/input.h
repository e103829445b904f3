// Inputs: plugins that bring messages from equipment which does not speak MQTT.
#pragma once

#include <weir/plugin.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/kept.h"
#include "base/result.h"
#include "plugin/options.h"

namespace weir::plugin {

class Library;

struct InputKind {
  std::string name;
  WeirInput table;
  std::vector<WeirOption> options;
  std::shared_ptr<const Library> library;
};

// One source's use of an input kind.
struct InputUse {
  std::string source;
  std::shared_ptr<const InputKind> kind;
  KeptValue options;   // A map of text, lists and maps, as written. It may hold secrets.
  std::string folder;  // That relative paths start from.

  // `check` sets these two.
  std::string topic;     // The pattern that its messages match.
  Fingerprint settings;  // While it stays the same, a reload leaves the input running.

  // Such as `$http/loggers`, which its topics start with.
  std::string name() const { return "$" + kind->name + "/" + source; }
  // For people. It holds no secret.
  std::string address() const;
  // Makes a plugin's own words fit for a log.
  std::string without_secrets(std::string_view words) const;

  // If the options are sound but the plugin cannot work on this machine yet, `warning` says why.
  std::vector<OptionProblem> check(std::string& warning);
  // Runs the input on this thread until it returns, and gives the reason.
  std::string run(const WeirInlet& inlet) const;
};

// Loads the installed plugin that offers that input, and gives what its `probe` writes.
Result<std::string> probe_input(std::string_view kind,
                                const std::map<std::string, std::string>& arguments);

}  // namespace weir::plugin
