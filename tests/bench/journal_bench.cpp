// What the journal's archive costs and gives, for 200 sensors that report every 10 s. Its size and
// its writes are those of the real daemon on a simulated disk. `why` runs on a week in a real
// folder. An argument gives another number of hours in place of the week.
#include <fmt/core.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "bench/report.h"
#include "explain/why.h"
#include "store/archive.h"
#include "world/world.h"

namespace weir {
namespace {

constexpr int kSensors = 200;
constexpr Duration kGap = 10 * kSecond / kSensors;

constexpr const char* kFreezers = R"(
sources:
  freezers: {topic: "site/{room}/{device}/telemetry"}
pipelines:
  too_warm:
    from: freezers
    steps:
      - aggregate: {window: {size: 10m, every: 10s}, fields: {avg_temp: avg(temp)}}
      - alert: {when: avg_temp > -15, clear: avg_temp < -17, for: 5m}
    to: "alerts/{room}/{device}/too_warm"
)";

// Noisy readings at uneven times, since regular ones would flatter the compression.
class Sensors {
 public:
  Duration next_gap() { return between(0, 2 * kGap); }
  std::string topic() const {
    return fmt::format("site/r{}/f{}/telemetry", count_ % 10, count_ % kSensors);
  }
  // Moves on to the next sensor. Only the first is ever `warm`.
  std::string take_payload(bool warm = false) {
    const std::int64_t sensor = count_ % kSensors;
    return fmt::format(
        R"({{"temp":-{}.{:02},"humidity":{}.{},"door":{},"battery":3.{:02},"seq":{}}})",
        warm && sensor == 0 ? 10 : 18 + (sensor % 4), between(0, 99), 40 + (sensor % 9),
        between(0, 9), between(0, 99) == 0, sensor % 30, (sensor * 4999) + (count_++ / kSensors));
  }

 private:
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return std::uniform_int_distribution<std::int64_t>(least, most)(random_);
  }

  std::mt19937_64 random_{1};
  std::int64_t count_ = 0;
};

void measure_writes(Duration span) {
  test::World world;
  check(static_cast<bool>(world.start(kFreezers)), "starts");
  world.settle();
  for (Sensors sensors; world.elapsed() < span;) {
    const std::string topic = sensors.topic();
    world.broker().publish(topic, sensors.take_payload());
    world.run_for(sensors.next_gap());
  }
  // The latest segments are not archived yet, so the archive is scaled by the inputs that it holds.
  const store::JournalFiles files = *store::list_journal(world.disk(), test::World::kFolder);
  const auto inputs = static_cast<double>(world.core().machine().position());
  const auto recent = std::ranges::find(files.segments, false, &store::Segment::archived);
  double segments = 0;
  for (auto each = files.segments.begin(); each != recent; ++each) {
    segments += static_cast<double>(store::whole_pages(each->size));
  }
  double checkpoints = 0;
  for (const store::Checkpoint& each : files.checkpoints) {
    checkpoints += static_cast<double>(store::whole_pages(each.size));
  }
  const auto count = static_cast<double>(recent - files.segments.begin()) +
                     static_cast<double>(files.checkpoints.size());
  const double sizes = count * store::kPageSize;
  const double scale = inputs / static_cast<double>(recent->first);
  const double a_day = static_cast<double>(kDay) / static_cast<double>(span) / plan::kMiB;
  const double kept = ((segments * scale) + checkpoints) * a_day;
  const double others =
      (static_cast<double>(world.disk().bytes_flushed()) - segments - checkpoints - sizes) * a_day;
  const double room = static_cast<double>(plan::State().journal - (32 * plan::kMiB)) / plan::kMiB;

  bench::figure("archived", kept, "MiB/day");
  bench::figure("of which checkpoints", checkpoints * a_day, "MiB/day");
  bench::figure("reach by default", room / kept, "days", bench::at_least(7));
  bench::ratio("written, with and without it", others + kept + (sizes * scale * a_day), others,
               "MiB/day", bench::at_most(1.1));
}

// Writes a state folder as the daemon would, without its syncs and its brokers.
class FolderWriter final : host::Log {
 public:
  explicit FolderWriter(std::string folder) : folder_(std::move(folder)) {}

  void give(Time now, const input::Input& input) {
    constexpr store::Position kCheckpointEvery = 200'000;
    if (segment_.size() >= plan::kMiB) {
      check(static_cast<bool>(store::write_archived_segment(files_, folder_, first_, segment_)),
            "archives");
      segment_ = store::kSegmentHeader;
      first_ = machine_.position();
    }
    body_.clear();
    input::encode_input(input, body_);
    const store::JournalRecord record{machine_.position(), {now, now}, body_};
    store::append_record(segment_, record);
    machine_.apply(record);
    if (machine_.position() % kCheckpointEvery == 0) {
      check(static_cast<bool>(store::write_checkpoint(files_, folder_, machine_.save(true))),
            "keeps a checkpoint");
    }
  }

  void finish() {
    check(store::write_segment(files_, folder_, first_, segment_) &&
              store::SnapshotWriter(files_, folder_).commit(machine_.save(true)),
          "saves");
  }

 private:
  void log(host::Severity /*severity*/, std::string_view /*line*/) override {}

  store::FileSystem& files_ = store::real_files();
  std::string folder_;
  input::Machine machine_{test::plan_from(kFreezers), folder_, *this};
  std::string segment_{store::kSegmentHeader};
  std::string body_;
  store::Position first_ = 0;
};

// The alarm was raised near the beginning. An answer that is not only about the end must say how.
double seconds_to_answer(const explain::Question& question) {
  const auto began = std::chrono::steady_clock::now();
  const Result<std::string> answer = explain::why(question);
  check(answer && (question.since > kFirstTime ||
                   answer->find("once its condition had lasted 5m") != std::string::npos),
        "explains the raise");
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

void measure_why(Duration span) {
  constexpr Time kBegins = test::World::kDawn;
  std::string folder = (std::filesystem::temp_directory_path() / "weir-XXXXXX").string();
  check(::mkdtemp(folder.data()) != nullptr, "makes a folder");
  FolderWriter writer(folder);
  writer.give(kBegins, input::ReloadInput{test::plan_from(kFreezers)->expanded});
  writer.give(kBegins, input::ConnectionInput{"default", true});
  Sensors sensors;
  for (Time now = kBegins; now < kBegins + span; now += sensors.next_gap()) {
    const std::string topic = sensors.topic();
    const std::string payload = sensors.take_payload(now > kBegins + (span / 10));
    writer.give(now, input::MessageInput{"default", topic, payload});
  }
  writer.finish();

  explain::Question question{folder, "too_warm", "r0/f0"};
  bench::figure("why, of an old raise", seconds_to_answer(question), "s", bench::at_most(3));
  question.with_chart = true;
  bench::figure("a chart of all of it", seconds_to_answer(question), "s", bench::at_most(10));
  question.since = kBegins + span - kHour;
  bench::figure("a chart of its last hour", seconds_to_answer(question), "s", bench::at_most(3));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace weir

int main(int count, char** arguments) {
  const weir::Duration span = count > 1 ? std::stoi(arguments[1]) * weir::kHour : 7 * weir::kDay;
  weir::bench::heading("The journal's archive, 200 sensors every 10 s");
  weir::measure_writes(std::min(span, 12 * weir::kHour));
  weir::measure_why(span);
  return 0;
}
