#include "store/outbox.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "store/redelivery.h"

namespace weir::store {
namespace {

using Removal = SinkQueue::Removal;
using Pick = SinkQueue::Pick;
using Payloads = std::vector<std::string>;

// The rows that a chain of snapshots amounts to.
class SavedRows {
 public:
  void merge(const Rows& changes) {
    changes.for_each([&](const Row& row) {
      if (row.bytes) {
        rows_[{row.section, std::string(row.name)}] = *row.bytes;
      } else {
        rows_.erase({row.section, std::string(row.name)});
      }
    });
  }

  Rows rows() const {
    Rows all;
    for (const auto& [key, bytes] : rows_) {
      all.add({key.first, key.second, bytes});
    }
    return all;
  }

 private:
  std::map<std::pair<Section, std::string>, std::string> rows_;
};

struct Post {
  Outbox outbox;
  Position next = 0;
  std::string buffer;

  // A payload that begins with `!` is a notice, and the letter after that names its alarm. Each
  // output is made a second after the last.
  void add(std::string_view topic, std::string_view payload, std::string_view sink = "b",
           Time expires = kNever) {
    const bool notice = payload.starts_with('!');
    outbox.add({.ticket = {next},
                .sink = sink,
                .topic = topic,
                .payload = payload,
                .notice = notice,
                .expires = expires,
                .made = static_cast<Time>(next) * kSecond,
                .alarm = notice ? static_cast<std::uint64_t>(payload[1]) : 0});
    ++next;
  }

  // Sink `b`'s. These tests have one thread, and so need not keep the lock.
  SinkQueue& queue(std::string_view sink = "b") {
    const MutexLock lock(outbox.mutex());
    return outbox.queue_of(sink);
  }

  std::optional<OutputRef> take() {
    const std::optional<OutputRef> output = queue().pick(Pick::kOldest, 0);
    if (output) {
      REQUIRE(queue().take(*output, 0, true, buffer));
    }
    return output;
  }

  Payloads deliver_all(std::string_view sink = "b", Time now = 0) {
    Payloads payloads;
    while (const auto picked = queue(sink).pick(Pick::kOldest, now)) {
      if (const auto output = queue(sink).take(*picked, now, true, buffer)) {
        payloads.emplace_back(output->payload);
        queue(sink).settle(*picked, Removal::kDelivered);
      }
    }
    return payloads;
  }

  std::set<std::string> waiting(std::string_view sink) const {
    std::set<std::string> payloads;
    outbox.peek(sink, 1000, [&](const Output& output) { payloads.emplace(output.payload); });
    return payloads;
  }
};

TEST_CASE("only a switch's latest command waits, also after a failure and a restore") {
  Post post;
  const auto command = [&](Outbox& outbox, std::string_view payload) {
    outbox.add({.ticket = {post.next++},
                .sink = "b",
                .topic = "fans",
                .payload = payload,
                .notice = true,
                .made = 0,
                .alarm = static_cast<std::uint64_t>(payload[0]),
                .command = true});
  };
  command(post.outbox, "a on");
  const std::optional<OutputRef> under_way = post.take();
  for (const std::string_view payload : {"a off", "b on", "a on again"}) {
    command(post.outbox, payload);
  }
  CHECK(post.outbox.counts("b").queued == 3);
  Rows rows;
  post.outbox.save(true, rows);
  post.queue().put_back(*under_way);
  CHECK(post.deliver_all() == Payloads{"b on", "a on again"});
  CHECK(post.outbox.counts("b").replaced == 2);

  Post restored;
  REQUIRE(restored.outbox.restore(rows));
  command(restored.outbox, "b off");
  CHECK(restored.deliver_all() == Payloads{"a on again", "b off"});
}

TEST_CASE("a notice overtakes results, but not those on its own topic") {
  Post post;
  post.add("y", "y1");
  post.add("x", "x1");
  post.add("alert", "!a");
  post.add("x", "!x2");
  post.add("x", "x3");
  CHECK(post.deliver_all() == Payloads{"x1", "!a", "!x2", "y1", "x3"});
  CHECK(post.outbox.total().bytes == 0);
}

TEST_CASE("a held lane is passed by the others") {
  Post post;
  post.add("x", "x1");
  post.add("x", "x2");
  post.add("y", "y1");
  const std::uint64_t lane = post.queue().pick(Pick::kOldest, 0)->lane;
  post.queue().set_held(lane, true);
  CHECK(post.deliver_all() == Payloads{"y1"});
  post.queue().set_held(lane, false);
  CHECK(post.deliver_all() == Payloads{"x1", "x2"});
}

TEST_CASE("a notice waits for the answer to the last of its alarm, on whatever topic") {
  Post post;
  post.add("raised", "!a1");
  post.add("cleared", "!a2");
  post.add("raised", "!b1");
  const OutputRef first = *post.take();
  CHECK(post.deliver_all() == Payloads{"!b1"});
  post.queue().put_back(first);
  CHECK(post.deliver_all() == Payloads{"!a1", "!a2"});
}

TEST_CASE("a notice that has overtaken one of its alarm is repeated only if that one arrives") {
  Post post;
  post.add("t", "!a1");
  post.add("t", "!a2");
  const OutputRef first = *post.queue().pick(Pick::kOldest, 0);
  const OutputRef second = *post.queue().behind(first);
  REQUIRE(post.queue().take(second, 0, true, post.buffer));
  post.queue().settle(second, Removal::kDelivered);
  SUBCASE("it arrives") { CHECK(post.deliver_all() == Payloads{"!a1", "!a2"}); }
  SUBCASE("it is refused") {
    post.queue().settle(*post.take(), Removal::kRefused);
    CHECK(post.outbox.total().queued == 0);
    CHECK(post.outbox.total().delivered == 1);
  }
}

TEST_CASE("nothing passes a notice that may have to be repeated") {
  Post post;
  for (const std::string_view payload : {"!a1", "!a2", "!a3"}) {
    post.add("t", payload);
  }
  const OutputRef second = *post.queue().behind(*post.queue().pick(Pick::kOldest, 0));
  REQUIRE(post.queue().take(second, 0, true, post.buffer));
  post.queue().settle(second, Removal::kDelivered);
  const OutputRef first = *post.take();
  CHECK(post.deliver_all().empty());
  SUBCASE("it is repeated") {
    post.queue().settle(first, Removal::kDelivered);
    CHECK(post.deliver_all() == Payloads{"!a2", "!a3"});
  }
  SUBCASE("it need not be") {
    post.queue().settle(first, Removal::kRefused);
    CHECK(post.deliver_all() == Payloads{"!a3"});
  }
}

TEST_CASE("snapshots know whether a notice that has overtaken another is due to be repeated") {
  Post post;
  SavedRows saved;
  const auto restart = [&](Post& next) {
    Rows changes;
    post.outbox.save(false, changes);
    saved.merge(changes);
    REQUIRE(next.outbox.restore(saved.rows()));
  };
  for (const std::string_view payload : {"!a1", "!a2", "!a3"}) {
    post.add("t", payload);
  }
  Post early;
  restart(early);
  const OutputRef first = *post.queue().pick(Pick::kOldest, 0);
  const OutputRef second = *post.queue().behind(first);
  const OutputRef third = *post.queue().behind(second);
  REQUIRE(post.queue().take(third, 0, true, post.buffer));
  post.queue().settle(third, Removal::kDelivered);
  Post restored;
  restart(restored);
  CHECK_FALSE(restored.queue().behind(second));

  SUBCASE("the others arrive") { CHECK(restored.deliver_all() == Payloads{"!a1", "!a2", "!a3"}); }
  SUBCASE("the others are refused") {
    restored.queue().settle(*restored.take(), Removal::kRefused);
    restored.queue().settle(*restored.take(), Removal::kRefused);
    CHECK(restored.outbox.total().queued == 0);
  }
  SUBCASE("one had arrived before a crash") {
    restored.outbox.apply("b", {.notices = true, .ticket = first.ticket});
    restored.queue().settle(*restored.take(), Removal::kRefused);
    CHECK(restored.deliver_all() == Payloads{"!a3"});
  }
  SUBCASE("one had arrived before the next snapshot") {
    post.queue().settle(*post.take(), Removal::kDelivered);
    Post later;
    restart(later);
    CHECK(later.queue().behind(second) == third);
  }
}

TEST_CASE("the largest queue gives way: results first, and an alarm's latest notice last") {
  Post post;
  post.add("t", "!a1");
  post.add("t", "!b1");
  post.add("t", "!b2");
  post.add("u", "r");
  post.add("t", "!b3");
  post.add("u", "r", "healthy");
  const auto shrink = [&] { post.outbox.set_limit(post.outbox.total().bytes - 1); };
  shrink();
  CHECK(post.waiting("b") == std::set<std::string>{"!a1", "!b1", "!b2", "!b3"});
  shrink();
  shrink();
  CHECK(post.waiting("b") == std::set<std::string>{"!a1", "!b3"});
  CHECK(describe(post.outbox.take_new_losses().at("b")) ==
        "1 result and 2 notices, made from 1970-01-01T00:00:01Z to 1970-01-01T00:00:03Z");
  CHECK(post.outbox.take_new_losses().empty());
  shrink();
  CHECK(post.deliver_all() == Payloads{"!b3"});
  CHECK(post.deliver_all("healthy") == Payloads{"r"});
  CHECK(post.outbox.by_sink().at("b").loss.notices == 3);
}

TEST_CASE("an expired output is never handed out") {
  Post post;
  post.add("t", "old", "b", 10);
  post.add("t", "lasting");
  post.add("t", "old too", "b", 10);
  post.add("t", "young", "b", 11);
  post.queue().expire(10);
  CHECK(post.outbox.total().expired == 1);
  CHECK(post.deliver_all("b", 10) == Payloads{"lasting", "young"});
  CHECK(post.outbox.total().expired == 2);
}

// What is queued for each sink, kept in the plainest way.
struct NaiveOutbox {
  struct Item {
    std::string payload;
    std::uint64_t bytes = 0;
  };
  std::map<std::string, std::vector<Item>> queues;

  std::uint64_t bytes(const std::string& sink) {
    std::uint64_t sum = 0;
    std::ranges::for_each(queues[sink], [&](const Item& item) { sum += item.bytes; });
    return sum;
  }

  void evict_down_to(std::uint64_t limit) {
    while (bytes("b") + bytes("c") > limit) {
      std::vector<Item>& items = queues[bytes("b") >= bytes("c") ? "b" : "c"];
      const auto rank = [&](const Item& item) {
        const bool is_followed =
            std::any_of(&item + 1, &std::as_const(items).back() + 1, [&](const Item& later) {
              return later.payload.starts_with(item.payload.substr(0, 2));
            });
        const int rank_as_notice = is_followed ? 1 : 2;
        return item.payload.starts_with('!') ? rank_as_notice : 0;
      };
      items.erase(std::ranges::min_element(items, {}, rank));
    }
  }

  std::set<std::string> waiting(const std::string& sink) {
    std::set<std::string> payloads;
    std::ranges::for_each(queues[sink], [&](const Item& item) { payloads.insert(item.payload); });
    return payloads;
  }
};

TEST_CASE("a full outbox keeps what a naive one keeps") {
  constexpr std::uint64_t kLimit = 2000;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    Post post;
    NaiveOutbox naive;
    for (int step = 0; step < 100; ++step) {
      const std::string sink = random() % 3 == 0 ? "c" : "b";
      const std::string kind = {random() % 4 == 0 ? 'r' : '!',
                                static_cast<char>('a' + random() % 12)};
      const std::uint64_t before = post.outbox.total().bytes;
      post.outbox.set_limit(2 * kLimit);
      post.add(std::to_string(random() % 3), kind + std::to_string(step), sink);
      naive.queues[sink].push_back(
          {kind + std::to_string(step), post.outbox.total().bytes - before});
      post.outbox.set_limit(kLimit);
      naive.evict_down_to(kLimit);
      REQUIRE(post.waiting("b") == naive.waiting("b"));
      REQUIRE(post.waiting("c") == naive.waiting("c"));
    }
  }
}

TEST_CASE("saved rows and marks bring back exactly what was not confirmed, holes and all") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    Post post;
    SavedRows saved;
    std::set<std::string> unconfirmed;
    const auto deliver_some = [&] {
      if (const auto picked = post.queue().pick(static_cast<Pick>(random() % 3), 0)) {
        unconfirmed.erase(std::string(post.queue().take(*picked, 0, true, post.buffer)->payload));
        post.queue().settle(*picked, Removal::kDelivered);
      }
    };
    for (int step = 0; step <= 200; ++step) {
      const std::uint64_t choice = random() % 10;
      if (choice == 6 || step == 200) {
        Rows changes;
        post.outbox.save(false, changes);
        saved.merge(changes);
        post.queue().take_marks();
      } else if (choice < 6) {
        const std::string payload = (choice == 0 ? "!" : "") + std::to_string(step);
        post.add(std::to_string(random() % 9), payload);
        unconfirmed.insert(payload);
      } else {
        deliver_some();
      }
    }
    for (int count = 0; count < 25; ++count) {
      deliver_some();
    }

    Post restored;
    REQUIRE(restored.outbox.restore(saved.rows()));
    for (const DeliveryMark& mark : post.queue().take_marks()) {
      restored.outbox.apply("b", mark);
    }
    CHECK(restored.waiting("b") == unconfirmed);
    CHECK(restored.deliver_all() == post.deliver_all());
  }
}

TEST_CASE("an output as format 1 stored it is read, and the mark of that format removes it") {
  std::string bytes;
  ByteWriter writer(bytes);
  writer.u64(7);
  writer.u32(1);
  for (const char* text : {"b", "topic", "!old"}) {
    writer.text(text);
  }
  writer.u8(1);
  writer.flag(true);
  writer.flag(true);
  writer.i64(kNever);
  Rows rows;
  rows.add({Section::kOutbox, "name", bytes});
  Post post;
  REQUIRE(post.outbox.restore(rows));
  CHECK(post.waiting("b") == std::set<std::string>{"!old"});
  post.outbox.apply("b", {.notices = true, .ticket = {7, 1}});
  CHECK(post.waiting("b").empty());
}

TEST_CASE("weir-id tells apart any two outputs that differ") {
  const Output one{.ticket = {1, 2}, .topic = "ab", .payload = "c"};
  const std::set<std::string> ids{weir_id(one, 0), weir_id(one, 1),
                                  weir_id({.ticket = {2, 2}, .topic = "ab", .payload = "c"}, 0),
                                  weir_id({.ticket = {1, 3}, .topic = "ab", .payload = "c"}, 0),
                                  weir_id({.ticket = {1, 2}, .topic = "a", .payload = "bc"}, 0)};
  CHECK(ids.size() == 5);
  CHECK(weir_id(*decode_output(encode_output(one)), 0) == weir_id(one, 0));
}

TEST_CASE("only a flagged message with a known id, topic and payload is a redelivery") {
  RedeliveryFilter filter;
  CHECK(filter.admit(1, false, "t", "p"));
  CHECK_FALSE(filter.admit(1, true, "t", "p"));
  CHECK(filter.admit(1, false, "t", "p"));
  CHECK(filter.admit(2, true, "t", "p"));
  CHECK(filter.admit(1, true, "u", "p"));
  CHECK(filter.admit(1, true, "t", "q"));
  filter.clear();
  CHECK(filter.admit(1, true, "t", "p"));
}

TEST_CASE("the redelivery filter keeps its window through snapshots of its changes") {
  RedeliveryFilter filter;
  SavedRows saved;
  const auto save = [&] {
    Rows changes;
    filter.save("b", false, changes);
    saved.merge(changes);
    return changes.size();
  };
  // The ids count up, since ids that keep returning to 1 are those of a broker that renumbers.
  const auto admit = [](RedeliveryFilter& into, std::size_t count, bool duplicate) {
    const auto id = static_cast<std::uint16_t>(((count - 1) % 65'535) + 1);
    return into.admit(id, duplicate, "t", std::to_string(count));
  };
  constexpr std::size_t kCount = RedeliveryFilter::kWindow + 10'000;
  for (std::size_t count = 1; count <= kCount; ++count) {
    admit(filter, count, false);
    if (count % 700 == 0) {
      CHECK(save() < 13'000);
    }
  }
  RedeliveryFilter restored;
  saved.rows().for_each([&](const Row& row) {
    CHECK(RedeliveryFilter::broker_of(row) == "b");
    CHECK(restored.restore(row));
  });
  CHECK_FALSE(admit(restored, kCount, true));
  CHECK_FALSE(admit(restored, 10'001, true));
  CHECK(admit(restored, 10'000, true));
  CHECK(admit(restored, 10'001, true));  // That one has just pushed it out.

  filter.clear();
  save();
  CHECK(saved.rows().size() == 0);
}

}  // namespace
}  // namespace weir::store
