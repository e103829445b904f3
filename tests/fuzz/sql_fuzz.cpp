// Any query is refused with a place, or loads and then runs on a few records.
#include <fmt/core.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/check.h"
#include "base/text.h"
#include "config/load.h"
#include "engine/engine.h"

namespace weir {
namespace {

constexpr std::string_view kBeforeQuery = R"(
sources:
  s: {topic: "s/{id}", time: ts}
  f: {topic: "f/{id}"}
tables:
  limits: {key: id, rows: [{id: a, high: 4}]}
pipelines:
  p:
    to: out
    sql: |2
      )";

struct Discard final : engine::Sink {
  void publish(const engine::Publication& /*publication*/) override {}
  void warn(std::string_view /*message*/) override {}
};

void run(const std::shared_ptr<const plan::Plan>& plan) {
  constexpr Time kEpoch = 1'767'225'600;
  Discard sink;
  engine::Engine engine(plan, sink);
  engine.start({0, kEpoch * kSecond});
  for (int i = 0; i < 6; ++i) {
    const std::string payload = fmt::format(R"({{"ts":{},"v":{}}})", kEpoch + (i ^ 2), i % 4);
    engine.take({i * kSecond, (kEpoch + i) * kSecond},
                engine::Message{0, i % 3 == 0 ? "f/a" : "s/a", payload});
  }
  engine.tick({10 * kSecond, (kEpoch + 10) * kSecond});
}

}  // namespace
}  // namespace weir

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir;
  std::string yaml(kBeforeQuery);
  for (const char c : std::string_view(reinterpret_cast<const char*>(data), size)) {
    yaml += c == '\n' || c == '\r' ? std::string("\n      ") : std::string(1, c);
  }
  if (!is_utf8(yaml) || yaml.find('\0') != std::string::npos) {
    return -1;  // The file is refused as a whole, before there is a query.
  }
  const config::Loaded loaded = config::load_text(yaml);
  if (loaded.plan) {
    run(loaded.plan);
  } else {
    check(!loaded.diagnostics.empty() && loaded.diagnostics.front().line > 0,
          "a query is refused without a place");
  }
  return 0;
}
