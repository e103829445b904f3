#include "notify/describe.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/time_text.h"

namespace weir::notify {
namespace {

// Further rows are only counted, since the engine waits while they are written.
constexpr std::size_t kMostWaitingListed = 1000;

struct Waiting {
  std::string_view what;
  std::optional<std::size_t> addressee;
  std::int64_t alarms = 0;
  Time due = kNever;  // Steady.
};

class Onlooker {
 public:
  explicit Onlooker(const Dispatcher& dispatcher)
      : dispatcher_(dispatcher), policy_(dispatcher.policy()), now_(dispatcher.around().now()) {
    for (std::size_t i = 0; i < policy_.contacts.size(); ++i) {
      shifts_.push_back(next_shift(policy_, dispatcher.around(), i, now_.wall));
    }
  }

  void write_contacts(JsonWriter& json) const {
    json.begin_list();
    for (std::size_t i = 0; i < policy_.contacts.size(); ++i) {
      json.begin_object();
      json.key("contact").text(name(i));
      json.key("on_duty").boolean(dispatcher_.duty().on_duty[i]);
      json.key("until").value(time_or_null(shifts_[i]));
      json.key("failing").boolean(is_failing(i));
      json.end_object();
    }
    json.end_list();
  }

  // Writes members into an object that is open.
  void write_waiting(JsonWriter& json) const {
    std::size_t rows = 0;
    json.key("waiting").begin_list();
    for (const auto& [id, group] : dispatcher_.groups()) {
      for (const Waiting& waiting : waiting_in(group)) {
        if (++rows <= kMostWaitingListed) {
          write_row(group, waiting, json);
        }
      }
    }
    json.end_list();
    json.key("waiting_count").integer(static_cast<std::int64_t>(rows));
  }

  void explain_track(const Track& track, std::vector<std::string>& sentences) const {
    constexpr auto kKinds = std::to_array<std::string_view>(
        {"that it was raised", "that it had changed", "that it had cleared",
         "that it was raised and had cleared"});
    const auto say = [&](const std::string& text) {
      sentences.push_back(fmt::format("Policy {}: {}.", policy_.name, text));
    };
    for (const Telling& telling : track.tellings) {
      say(fmt::format("{} was told at {} {}", telling.contact, to_the_second(telling.wall),
                      kKinds.at(static_cast<std::size_t>(telling.kind))));
    }
    if (track.occurrences.empty() && track.tellings.empty()) {
      say("nobody was told, as it cleared before it was owed to anybody: it was held back, met no "
          "`where`, or did not last for `after`");
    }
    for (const Occurrence& occurrence : track.occurrences) {
      if (occurrence.is_unclaimed(policy_)) {
        say("it cleared with nobody there to be told, and waits for the first who is");
      }
      for (std::size_t i = 0; i < policy_.contacts.size(); ++i) {
        if (const std::string text = prospect(occurrence, i); !text.empty()) {
          say(name(i) + " " + text);
        }
      }
    }
  }

 private:
  static Value time_or_null(Time wall) { return wall == kNever ? Value() : Value::time(wall); }
  static std::string to_the_second(Time wall) {
    return format_time(floor_div(wall, kSecond) * kSecond);
  }

  const std::string& name(std::size_t addressee) const {
    return dispatcher_.plan().contacts[policy_.contacts[addressee]].name;
  }
  bool is_failing(std::size_t addressee) const {
    return dispatcher_.around().is_failing(policy_.contacts[addressee]);
  }
  Time wall_of(Time steady) const {
    return shifted(std::max(steady, now_.steady), now_.wall - now_.steady);
  }

  // When `after` will have passed for a contact who has not heard, if nothing changes; or kNever.
  Time escalates_at(const Occurrence& occurrence, std::size_t addressee) const {
    const Knowledge& known = occurrence.contacts[addressee];
    Time first = kNever;
    for (std::size_t i = 0; i < policy_.routes.size() && !known.told && !known.owed; ++i) {
      const plan::Route& route = policy_.routes[i];
      if (route.addressee == addressee && occurrence.calls_for(policy_, i)) {
        first = std::min(first, occurrence.seen + route.after);
      }
    }
    return first;
  }

  std::vector<Waiting> waiting_in(const Group& group) const {
    std::vector<Waiting> rows;
    for (std::size_t i = 0; i < group.conversations.size(); ++i) {
      const Conversation& conversation = group.conversations[i];
      if (conversation.news_count() > 0) {
        rows.push_back({"news", i, conversation.news_count(), conversation.due(policy_)});
      } else if (conversation.due(policy_) != kNever) {
        rows.push_back({"reminder", i, conversation.unanswered, conversation.due(policy_)});
      }
      Waiting escalation{"escalation", i};
      for (const auto& [number, member] : group.members) {
        const Time at = escalates_at(*member, i);
        escalation.alarms += at != kNever ? 1 : 0;
        escalation.due = std::min(escalation.due, at);
      }
      if (escalation.alarms > 0) {
        rows.push_back(escalation);
      }
    }
    const std::int64_t unclaimed = std::ranges::count_if(
        group.members, [&](const auto& member) { return member.second->is_unclaimed(policy_); });
    if (unclaimed > 0) {
      rows.push_back({"unclaimed", std::nullopt, unclaimed});
    }
    return rows;
  }

  // The wall time from which the contact is on duty, if it is not by that steady time.
  Time on_duty_by(std::size_t addressee, Time steady) const {
    const Time wall = wall_of(steady);
    return duty_at(policy_, dispatcher_.around(), wall).on_duty[addressee]
               ? wall
               : next_shift(policy_, dispatcher_.around(), addressee, wall);
  }

  void write_row(const Group& group, const Waiting& waiting, JsonWriter& json) const {
    const std::optional<std::size_t> addressee = waiting.addressee;
    const bool fails = addressee && is_failing(*addressee);
    const Time until = addressee && !fails ? on_duty_by(*addressee, waiting.due) : kNever;
    const bool is_off = !addressee || until != wall_of(waiting.due);
    const Value off_duty = is_off ? Value::text("off_duty") : Value();
    json.begin_object();
    json.key("what").text(waiting.what);
    json.key("contact").value(addressee ? Value::text(name(*addressee)) : Value());
    json.key("group").value(group.fields.get());
    json.key("alarms").integer(waiting.alarms);
    json.key("until").value(time_or_null(until));
    json.key("obstacle").value(fails ? Value::text("failing") : off_duty);
    json.end_object();
  }

  // Such as "at 07:00, when it is on duty".
  std::string when(std::size_t addressee, Time steady) const {
    if (is_failing(addressee)) {
      return "once one of its outputs works; all are failing";
    }
    const Time wall = on_duty_by(addressee, steady);
    if (wall == kNever) {
      return "once it is on duty, which no schedule foresees";
    }
    return "at " + to_the_second(wall) + (wall == wall_of(steady) ? "" : ", when it is on duty");
  }

  std::string why_not(const Occurrence& occurrence, std::size_t addressee) const {
    bool meets = false;
    for (std::size_t i = 0; i < policy_.routes.size(); ++i) {
      meets = meets || (policy_.routes[i].addressee == addressee &&
                        occurrence.meets[i] == Occurrence::Meets::kNow);
    }
    if (!meets) {
      return "is not told, as the alarm does not meet its `where`";
    }
    return occurrence.attention.held ? "is not told while the alarm is held back"
                                     : "is not told, as the alarm is acknowledged";
  }

  // What the contact has yet to hear of it; empty if nothing.
  std::string prospect(const Occurrence& occurrence, std::size_t addressee) const {
    const Time due = occurrence.group->conversations[addressee].due(policy_);
    if (occurrence.is_news_to(addressee)) {
      return "has news of it, which goes " + when(addressee, due);
    }
    if (occurrence.contacts[addressee].told) {
      if (occurrence.phase == Occurrence::Phase::kSettling) {
        return "hears of the clear if that lasts until " +
               to_the_second(wall_of(occurrence.track->due)) + ", as the alarm chatters";
      }
      if (is_failing(addressee)) {
        return "may not have got that yet, as all its outputs are failing";
      }
      const bool is_reminded = policy_.repeat && occurrence.reminds(addressee);
      return is_reminded && due != kNever ? "is reminded " + when(addressee, due) : "";
    }
    if (const Time at = escalates_at(occurrence, addressee); at != kNever) {
      return "is next " + when(addressee, at);
    }
    return occurrence.is_raised() ? why_not(occurrence, addressee) : "";
  }

  const Dispatcher& dispatcher_;
  const plan::Policy& policy_;
  Stamp now_;
  std::vector<Time> shifts_;  // For each addressee, its next change of duty.
};

}  // namespace

void describe(const Dispatcher& dispatcher, JsonWriter& json) {
  const Onlooker onlooker(dispatcher);
  const Counts& counts = dispatcher.counts();
  json.begin_object();
  json.key("notify").text(dispatcher.policy().name);
  onlooker.write_contacts(json.key("contacts"));
  onlooker.write_waiting(json);
  json.key("raised").integer(std::ranges::count_if(
      dispatcher.tracks(), [](const auto& track) { return track.second.is_raised(); }));
  json.key("messages").integer(static_cast<std::int64_t>(counts.messages));
  json.key("dropped").integer(static_cast<std::int64_t>(counts.dropped));
  json.key("abridged").integer(static_cast<std::int64_t>(counts.abridged));
  json.end_object();
}

void explain(const Dispatcher& dispatcher, std::string_view alert, std::string_view label,
             std::vector<std::string>& sentences) {
  for (const auto& [id, track] : dispatcher.tracks()) {
    if (track.label == label && track.name().alert == alert) {
      Onlooker(dispatcher).explain_track(track, sentences);
    }
  }
}

}  // namespace weir::notify
