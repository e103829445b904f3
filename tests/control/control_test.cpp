#include <doctest/doctest.h>

#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "control/protocol.h"
#include "control/recording.h"
#include "control/reply.h"
#include "store/files.h"
#include "store/segment.h"
#include "support/workspace.h"

namespace weir::control {
namespace {

using input::MessageInput;

// A state folder whose journal the test writes. An input's wall time is its position in seconds.
class WrittenJournal {
 public:
  WrittenJournal() {
    REQUIRE(store::real_files().make_folder(store::journal_folder(state_.folder())));
  }

  void add_segment(store::Position first, const std::vector<input::Input>& inputs) {
    std::string bytes(store::kSegmentHeader);
    store::Position position = first;
    for (const input::Input& input : inputs) {
      std::string body;
      input::encode_input(input, body);
      const Time time = static_cast<Time>(position) * kSecond;
      store::append_record(bytes, {position++, {time, time}, body});
    }
    const auto file = store::real_files().open(store::segment_path(state_.folder(), first));
    REQUIRE(file);
    REQUIRE((*file)->write(0, bytes));
  }

  // The payloads, joined.
  std::string record(Time since) {
    std::string payloads;
    const Result<Excerpt> read = record_journal(state_.folder(), since, [&](std::string_view line) {
      payloads += (*Document::parse(line))["payload"].as_text();
      return true;
    });
    REQUIRE(read);
    excerpt = *read;
    return payloads;
  }

  Excerpt excerpt;

 private:
  test::Workspace state_;
};

MessageInput delivery(std::string_view payload, std::uint16_t packet_id, bool duplicate = false) {
  return {"main", "in/a", payload, false, duplicate, packet_id};
}

TEST_CASE("a recording leaves out redeliveries and commands, as the machine does") {
  WrittenJournal journal;
  journal.add_segment(0, {delivery("a", 1), delivery("b", 2), input::TickInput{},
                          input::CommandMessageInput{delivery("ack", 3)}});
  journal.add_segment(4, {delivery("b", 2, true), delivery("c", 4, true),
                          input::NewSessionInput{"main"}, delivery("a", 1, true)});
  CHECK(journal.record(0) == "abca");
  CHECK(journal.record(4 * kSecond) == "ca");
  CHECK(journal.excerpt.missing == 0);
  CHECK(!journal.excerpt.trimmed_to);
}

TEST_CASE("a recording tells what the journal lacks of its stretch") {
  WrittenJournal journal;
  journal.add_segment(10, {delivery("a", 1), delivery("b", 2)});
  journal.add_segment(15, {delivery("c", 3), delivery("d", 4)});
  CHECK(journal.record(0) == "abcd");
  CHECK(journal.excerpt.trimmed_to == 10 * kSecond);
  CHECK(journal.excerpt.missing == 3);
  CHECK(journal.record(16 * kSecond) == "d");
  CHECK(!journal.excerpt.trimmed_to);
  CHECK(journal.excerpt.missing == 0);
}

TEST_CASE("a stream accounts for every item in its place, in bounded room") {
  constexpr std::size_t kLargest = 100'000;
  std::mt19937 random(1);
  bool has_news = false;
  Reply reply([&] { has_news = true; });
  reply.begin_stream("{}");
  reply.take();
  std::int64_t offered = 0;
  std::int64_t accounted = 0;
  std::int64_t lost = 0;
  for (int round = 0; round < 8; ++round) {
    has_news = false;
    for (auto left = 1 + (random() % 90); left > 0; --left) {
      reply.offer(std::to_string(offered++) + std::string(random() % kLargest, ' '));
    }
    CHECK(has_news);
    std::istringstream lines(reply.take());
    CHECK(lines.view().size() < Reply::kStreamBuffer + kLargest + 100);
    for (std::string line; std::getline(lines, line);) {
      const Document event = *Document::parse(line);
      if (event["lost"].is_null()) {
        CHECK(event["item"] == Value::integer(accounted++));
      } else {
        lost += event["lost"].as_int();
        accounted += event["lost"].as_int();
      }
    }
    CHECK(accounted == offered);
  }
  CHECK(lost > 0);
  CHECK(lost < offered);
}

}  // namespace
}  // namespace weir::control
