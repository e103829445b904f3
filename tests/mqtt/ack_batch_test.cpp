#include "mqtt/ack_batch.h"

#include <doctest/doctest.h>

#include <algorithm>

namespace weir::mqtt {
namespace {

struct Reception {
  double batch = 0;  // Acknowledgements a packet, on average.
  int delayed = 0;   // Messages that the broker had to keep back.
  Duration longest_delay = 0;
};

// Messages come `gap` apart for two minutes, from a broker that lets `window` go unacknowledged.
Reception receive(Duration gap, int window) {
  const Duration total = 2 * kMinute / gap;
  AckBatch batch;
  Reception reception;
  Time now = 0;
  int held = 0;
  int packets = 0;
  const auto send = [&] {
    batch.clear();
    held = 0;
    ++packets;
  };
  for (Duration read = 0; read < total; ++read) {
    const Time published = read * gap;
    while (held > 0 && (held >= window || now < published)) {
      const Duration wait = batch.may_wait(now);
      if (wait == 0) {
        send();
      } else {
        now = held >= window ? now + wait : std::min(now + wait, published);
      }
    }
    now = std::max(now, published);
    reception.delayed += now > published ? 1 : 0;
    reception.longest_delay = std::max(reception.longest_delay, now - published);
    ++held;
    if (batch.add(now)) {
      send();
    }
  }
  reception.batch = static_cast<double>(total) / packets;
  return reception;
}

TEST_CASE("a slow stream is acknowledged at once") {
  AckBatch batch;
  for (Time now = 0; now < kSecond; now += 10 * kMillisecond) {
    CHECK(batch.may_wait(now) == kNever);
    CHECK(!batch.add(now));
    CHECK(batch.may_wait(now) == 0);
    batch.clear();
  }
}

TEST_CASE("a steady stream shares acknowledgements, and none of its messages waits") {
  for (const Duration gap : {200, 1000, 3000}) {
    for (const int window : {AckBatch::kFull, 20}) {
      const Reception reception = receive(gap, window);
      CHECK(reception.batch > 0.99 * AckBatch::kFull);
      CHECK(reception.delayed == 0);
    }
  }
}

TEST_CASE("a broker with a narrow window is held back seldom, and briefly") {
  for (const Duration gap : {200, 1000}) {
    for (const int window : {1, 2, AckBatch::kFull - 1}) {
      CAPTURE(gap);
      CAPTURE(window);
      const Reception reception = receive(gap, window);
      CHECK(reception.longest_delay <= AckBatch::kPatience);
      CHECK(reception.delayed <= 8 * AckBatch::kPatience / gap);
    }
  }
}

}  // namespace
}  // namespace weir::mqtt
