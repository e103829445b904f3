#include "console/stepper.h"

#include "codec/capture.h"

namespace weir::console {
namespace {

constexpr std::size_t kMostSteps = 2000;
constexpr std::size_t kMostStepBytes = std::size_t{3} << 20U;
constexpr std::size_t kItemOverhead = 64;
constexpr std::size_t kPayloadShown = 2000;

void write_message(std::string_view topic, const std::string& payload, JsonWriter& json) {
  json.key("topic").text(topic);
  json.key("payload").text(explain::shortened(payload, kPayloadShown));
}

}  // namespace

Stepper::Teller::Teller(const explain::Focus& focus, Stepper& stepper)
    : Narrator(focus, [&stepper](explain::Entry entry) { stepper.add(std::move(entry)); }),
      stepper_(stepper) {}

bool Stepper::Teller::follows(const engine::Spot& spot) {
  return !stepper_.full_ && Narrator::follows(spot);
}

Stepper::Stepper(const plan::Plan& plan)
    : focus_(*explain::Focus::on(plan, std::nullopt, std::nullopt)), teller_(focus_, *this) {}

bool Stepper::spend(std::size_t bytes) {
  if (!full_) {
    bytes_ += bytes + kItemOverhead;
    full_ = steps_.size() > kMostSteps || bytes_ > kMostStepBytes;
  }
  return !full_;
}

void Stepper::received(const Arrived& message) {
  teller_.flush();
  if (spend(2 * (message.topic.size() + message.payload.size()))) {
    steps_.push_back({message.time, message});
  }
}

// The engine runs the timers that were due before a message only once it has that message.
Stepper::Step& Stepper::step_at(Time at) {
  auto after = steps_.end();
  while (after != steps_.begin() && std::prev(after)->at > at) {
    --after;
  }
  return after != steps_.begin() && std::prev(after)->at == at ? *std::prev(after)
                                                               : *steps_.insert(after, Step{at});
}

void Stepper::add(explain::Entry entry) {
  std::size_t bytes = entry.key.size();
  for (const explain::Line& line : entry.lines) {
    bytes += line.text.size() + kItemOverhead;
  }
  if (spend(bytes)) {
    step_at(entry.at).entries.push_back(std::move(entry));
  }
}

void Stepper::publish(const engine::Publication& whole) {
  engine::Publication publication = whole;
  publication.payload = has_hidden_payload(whole) ? "(hidden)" : whole.payload;
  teller_.published(publication);
  if (spend(publication.topic.size() + publication.payload.size())) {
    step_at(publication.at.wall).outputs.emplace_back(publication.topic, publication.payload);
  }
}

void Stepper::write(JsonWriter& json) {
  teller_.flush();
  // The room ran out in the last step, or in the timers just before it.
  for (int left = full_ ? 2 : 0; left > 0 && steps_.size() > 1; --left) {
    steps_.pop_back();
  }
  json.key("steps").begin_list();
  for (const Step& step : steps_) {
    json.begin_object();
    json.key("at").time(step.at);
    if (step.message) {
      std::string line;
      codec::append_capture(
          line, {step.at, step.message->topic, step.message->payload, step.message->retain});
      write_message(step.message->topic, step.message->payload, json);
      json.key("capture").text(line);
    }
    json.key("entries").begin_list();
    for (const explain::Entry& entry : step.entries) {
      json.begin_object();
      explain::write_entry(entry, json);
      json.end_object();
    }
    json.end_list();
    json.key("outputs").begin_list();
    for (const auto& [topic, payload] : step.outputs) {
      json.begin_object();
      write_message(topic, payload, json);
      json.end_object();
    }
    json.end_list();
    json.end_object();
  }
  json.end_list();
  json.key("more_steps").boolean(full_);
  json.key("notes").begin_list();
  for (const std::string& finding : teller_.missing_fields().findings()) {
    json.text(finding);
  }
  json.end_list();
}

}  // namespace weir::console
