#include "delivery/history.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "base/json_parser.h"
#include "base/text.h"
#include "os/clocks.h"
#include "plan/aggregate_program.h"
#include "plan/destinations.h"
#include "store/history_writer.h"

namespace weir::delivery {
namespace {

constexpr std::size_t kRowsInBatch = 4096;
// Each commit rewrites a few pages of flash, however little it adds.
constexpr Duration kBetweenCommits = 5 * kSecond;

bool revises_sessions(const plan::Step& step) {
  const auto* aggregate = std::get_if<plan::Aggregate>(&step.work);
  return aggregate != nullptr && aggregate->program->revision &&
         std::ranges::any_of(aggregate->program->design->kinds(),
                             [](const window::KindPtr& kind) { return !kind->traits().aligned; });
}

class HistoryOutput {
 public:
  HistoryOutput(store::FileSystem& files, std::string folder,
                std::vector<store::HistoryRules> rules, Duration prune_every)
      : writer_(files, std::move(folder), std::move(rules), os::monotonic_now()),
        prune_every_(prune_every) {}

  plugin::Sent deliver(std::span<const plugin::Message> messages) {
    Status done = prune();
    if (done && !messages.empty()) {
      done = write(messages);
    }
    return done ? plugin::Sent{messages.size()}
                : plugin::Sent{0, plugin::Sent::End::kFailed, done.error().message};
  }

 private:
  Status write(std::span<const plugin::Message> messages) {
    const Arena::Scope scope(arena_);
    std::vector<store::HistoryRow> rows;
    for (const plugin::Message& message : messages) {
      const auto fields = parser_.parse(message.payload, arena_);
      rows.push_back({message.topic, message.id, message.key, message.time, message.revision,
                      fields && fields->is(Type::kMap) ? *fields : Value::map({})});
    }
    return writer_.write(rows);
  }

  Status prune() {
    const Time now = os::monotonic_now();
    const Time wall = os::wall_now();
    while (now >= next_prune_) {
      const Result<bool> more = writer_.prune({now, wall});
      if (!more) {
        return more.error();
      }
      if (!*more) {
        next_prune_ = now + prune_every_;
      }
    }
    return {};
  }

  static constexpr std::size_t kAnyDepth = 2048;

  store::HistoryWriter writer_;
  Duration prune_every_;
  Time next_prune_ = kFirstTime;
  JsonParser parser_{kAnyDepth};
  Arena arena_;
};

}  // namespace

std::vector<store::HistoryRules> history_rules(const plan::Plan& plan) {
  const bool windows_grow = std::ranges::any_of(plan.pipelines, [](const plan::Pipeline& each) {
    return std::ranges::any_of(each.steps, revises_sessions);
  });
  std::vector<store::HistoryRules> all;
  plan::for_each_output(plan, [&](const plan::Output& output) {
    if (output.table() == nullptr) {
      return;
    }
    const plan::HistoryTable& table = *output.table();
    const auto found = std::ranges::find_if(
        all, [&](const auto& rules) { return equal_ignoring_case(rules.table, table.name); });
    if (found == all.end()) {
      all.push_back({table.name, table.keep, windows_grow});
    } else {
      found->keep = std::max(found->keep, table.keep);
    }
  });
  return all;
}

std::optional<Recipient> history_recipient(const plan::Plan& plan, const store::Folder& folder) {
  const std::vector<store::HistoryRules> all = history_rules(plan);
  if (all.empty()) {
    return std::nullopt;
  }
  Recipient recipient{.queue = std::string(plan::kHistoryQueue),
                      .address = folder.path_of(store::kHistoryFile),
                      .largest_batch = kRowsInBatch,
                      .linger = kBetweenCommits,
                      .upkeep_every = 10 * kMinute,
                      .has_unique_ids = false};
  for (const store::HistoryRules& rules : all) {
    recipient.settings =
        recipient.settings.with(rules.table).with(rules.keep).with(rules.windows_grow ? 1 : 0);
    recipient.upkeep_every = std::clamp(rules.keep / 10, kSecond, recipient.upkeep_every);
  }
  recipient.open = [all, &files = folder.files(), path = folder.path(),
                    every = recipient.upkeep_every]() -> host::Sender::Deliver {
    return std::bind_front(&HistoryOutput::deliver,
                           std::make_shared<HistoryOutput>(files, path, all, every));
  };
  return recipient;
}

}  // namespace weir::delivery
