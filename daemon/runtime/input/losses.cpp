#include "input/losses.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/bytes.h"
#include "base/value_text.h"

namespace weir::input {
namespace {

struct LossWords {
  std::string_view name;
  std::string_view cause;
};

constexpr auto kLossWords = std::to_array<LossWords>({
    {"database_damaged", "the state database was damaged"},
    {"database_missing", "the state database was empty or missing"},
    {"snapshot_unusable", "part of the last snapshot could not be used"},
    {"journal_missing", "the journal, or its latest part, was missing"},
    {"journal_damaged", "part of the journal was missing or damaged"},
    {"unjournalled_crash",
     "the run before had ended with no working journal and no final snapshot"},
});
static_assert(kLossWords.size() == static_cast<std::size_t>(Loss::kLastKind) + 1);

std::string to_the_second(Time time) {
  return to_text(Value::time(floor_div(time, kSecond) * kSecond));
}

}  // namespace

std::string_view Loss::name() const { return kLossWords.at(static_cast<std::size_t>(kind)).name; }

std::string Loss::text() const {
  return fmt::format("at {}{}, {}; {}", to_the_second(found),
                     times > 1 ? fmt::format(" (the first of {} times)", times) : "",
                     kLossWords.at(static_cast<std::size_t>(kind)).cause,
                     recovered_until == kNever
                         ? "nothing was recovered"
                         : "the last input recovered was of " + to_the_second(recovered_until));
}

void Losses::add(const Loss& loss) {
  if (const auto known = std::ranges::find(losses_, loss.kind, &Loss::kind);
      known != losses_.end()) {
    ++known->times;
  } else {
    losses_.push_back(loss);
  }
}

Result<std::size_t> Losses::dismiss() {
  if (losses_.empty()) {
    return Error{"no state has been lost, so there is nothing to dismiss"};
  }
  return std::exchange(losses_, {}).size();
}

std::string Losses::save() const {
  std::string bytes;
  ByteWriter out(bytes);
  for (const Loss& loss : losses_) {
    out.choice(loss.kind);
    out.i64(loss.found);
    out.i64(loss.recovered_until);
    out.u32(loss.times);
  }
  return bytes;
}

bool Losses::restore(std::string_view bytes) {
  losses_.clear();
  for (ByteReader in(bytes); !in.at_end();) {
    const Loss loss{in.choice(Loss::kLastKind), in.time(), in.time(), in.u32()};
    if (!in.ok() || loss.found == kNever) {
      return false;
    }
    add(loss);
  }
  return true;
}

void describe_losses(const std::vector<Loss>& losses, JsonWriter& json) {
  json.begin_list();
  for (const Loss& loss : losses) {
    json.begin_object();
    json.key("what").text(loss.name());
    json.key("found").time(loss.found);
    json.key("recovered_until")
        .value(loss.recovered_until == kNever ? Value() : Value::time(loss.recovered_until));
    json.key("times").integer(loss.times);
    json.key("message").text(loss.text());
    json.end_object();
  }
  json.end_list();
}

}  // namespace weir::input
