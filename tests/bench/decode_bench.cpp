// What decoding adds to the bare JSON parse that it cannot avoid.
#include <fmt/core.h>
#include <simdjson.h>

#include <memory>
#include <string>
#include <vector>

#include "bench/report.h"
#include "codec/decoder.h"

namespace weir {
namespace {

constexpr int kPayloads = 1000;
constexpr int kRounds = 300;

template <typename Handle>
double time_each(const std::vector<std::string>& payloads, const Handle& handle) {
  return bench::best_ns(kPayloads * kRounds, [&] {
    for (int round = 0; round < kRounds; ++round) {
      for (const std::string& payload : payloads) {
        handle(payload);
      }
    }
  });
}

void measure(std::string_view name, const std::string& pattern, const std::string& wanted) {
  std::vector<std::string> payloads;
  payloads.reserve(kPayloads);
  for (int i = 0; i < kPayloads; ++i) {
    payloads.push_back(fmt::format(fmt::runtime(pattern), i % 97 * 0.3, 1'773'130'500 + i));
  }
  simdjson::dom::parser bare;
  const double baseline = time_each(payloads, [&](const std::string& payload) {
    bench::keep(bare.parse(payload.data(), payload.size()).error());
  });

  const plan::Source source{.layout = std::make_shared<Layout>(Layout::Kind::kOpen)};
  source.layout->read(wanted);
  JsonParser json(plan::Limits().depth);
  codec::Decoder decoder(source, json);
  Arena arena;
  const auto decode = [&](const std::string& payload) {
    const Arena::Scope scope(arena);
    bench::keep(decoder.decode(payload, arena)->front().slots.front());
  };
  bench::ratio(name, time_each(payloads, decode), baseline, "ns");

  const bench::HeapMeter heap;
  decode(payloads.front());
  bench::figure("  allocations", static_cast<double>(heap.allocations()), "", bench::at_most(0));
}

}  // namespace
}  // namespace weir

int main() {
  weir::bench::heading("Decoding a payload, against a bare simdjson DOM parse");
  weir::measure("flat object, 80 bytes",
                R"({{"temp":{:.1f},"humidity":61.2,"battery":87,"linkquality":96,"ts":{}}})",
                "temp");
  weir::measure("nested object",
                R"({{"ENERGY":{{"Total":412.337,"Power":{:.1f},"Voltage":231}},"Time":{}}})",
                "ENERGY");
  weir::measure("bare number", "{:.1f}", "value");
}
