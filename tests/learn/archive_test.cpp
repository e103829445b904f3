#include "learn/archive.h"

#include <doctest/doctest.h>

#include <string>

#include "learn/drift.h"
#include "learn/novelty.h"
#include "learn/regression.h"
#include "learn/relation.h"
#include "learn/season.h"
#include "learn/signals.h"
#include "learn/trend.h"

namespace weir::learn {
namespace {

std::string bytes_of(const auto& learner) {
  std::string bytes;
  ByteWriter out(bytes);
  ArchiveWriter{out}(learner);
  return bytes;
}

// The sanitizers judge what the damaged ones do.
void check_archive(const auto& fresh, const auto& feed) {
  Noise noise(1);
  auto learner = fresh;
  for (int i = 0; i < 200; ++i) {
    feed(learner, noise(), i * kHour);
  }
  const std::string bytes = bytes_of(learner);
  const auto restores = [&](std::string_view given) {
    learner = fresh;
    ByteReader in(given);
    ArchiveReader{in}(learner);
    return in.ok() && in.at_end();
  };
  CHECK(restores(bytes));
  CHECK(bytes_of(learner) == bytes);
  CHECK(!restores(std::string_view(bytes).substr(0, bytes.size() - 1)));
  for (int round = 0; round < 40; ++round) {
    std::string damaged = bytes;
    for (std::size_t hits = 1 + bytes.size() / 200; hits > 0; --hits) {
      damaged[static_cast<std::size_t>(noise.uniform() * static_cast<double>(bytes.size()))] ^=
          0x5a;
    }
    const bool usable = restores(damaged);
    for (int i = 200; usable && i < 220; ++i) {
      feed(learner, noise(), i * kHour);
    }
  }
}

TEST_CASE("saved learners come back whole, and damaged ones do no harm") {
  check_archive(Novelty(), [](Novelty& it, double x, Time) { it.learn(x); });
  check_archive(Drift(), [](Drift& it, double x, Time) { it.learn(x); });
  check_archive(Relation(2), [](Relation& it, double x, Time) { it.learn(std::array{x, x * x}); });
  check_archive(Regression(1),
                [](Regression& it, double x, Time) { it.learn(x * x, std::array{x}); });
  check_archive(Trend(), [](Trend& it, double x, Time now) { it.learn(x, now, kHour); });
  check_archive(Season(), [](Season& it, double x, Time now) {
    it.expect(now, kHour, kDay);
    it.learn(x, now, kDay);
  });
}

}  // namespace
}  // namespace weir::learn
