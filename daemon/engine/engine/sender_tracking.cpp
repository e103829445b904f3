#include "engine/sender_tracking.h"

#include <algorithm>
#include <variant>

#include "engine/pipeline.h"
#include "engine/source.h"
#include "integrations/integrations.h"

namespace weir::engine {
namespace {

Fingerprint senders_piece() { return Fingerprint().with("senders"); }
Fingerprint stepped_piece() { return Fingerprint().with("stepped"); }

bool is_keyed_by(const Inlet& inlet, const std::string& name) {
  return std::ranges::any_of(inlet.key, [&](const plan::Assignment& field) {
    return field.name == name && field.value.as_slot() == field.slot;
  });
}

// Whether two of the source's topics can give one key.
bool merges_topics(const Inlet& inlet, const plan::Source& source) {
  const auto tells_apart = [&](const std::string& level) {
    return is_keyed_by(inlet, level) &&
           std::ranges::count(source.fields, level, &plan::Assignment::name) == 0;
  };
  return source.topics.size() > 1 || std::ranges::any_of(source.topics, [&](const auto& topic) {
           return topic.has_unnamed_wildcard() || !std::ranges::all_of(topic.names(), tells_apart);
         });
}

// Whether records reach an alert or a switch with no step on the way that files them by time.
bool alerts_on_readings(const plan::Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.steps, [](const plan::Step& step) {
    const auto* alerts = std::get_if<plan::Alerts>(&step.work);
    const auto* rules = std::get_if<plan::Switch>(&step.work);
    return (alerts != nullptr && alerts->reach.first_step == 0) ||
           (rules != nullptr && rules->reach.first_step == 0);
  });
}

// A result leaves when a record or a silence brings it on. Its key's clock is steadier.
Arrival arrival_from(const Inlet& inlet, const Key& origin, Time time) {
  return {.sender = stable_hash(origin.id(), stable_hash(inlet.name)),
          .time = time,
          .lag = origin.clock.lag() + inlet.upstream->clocks().delay_of(origin),
          .steady = inlet.pipeline.world().now.time()};
}

// Whether two keys upstream are sure to give one key here.
bool give_same_key(const Inlet& inlet, const Key& one, const Key& other) {
  const std::vector<plan::Assignment>& fields = inlet.upstream->plan().key;
  return std::ranges::all_of(inlet.key, [&](const plan::Assignment& field) {
    const auto found = std::ranges::find(fields, field.name, &plan::Assignment::name);
    const auto place = static_cast<std::size_t>(found - fields.begin());
    return found != fields.end() && one.values.values()[place] == other.values.values()[place];
  });
}

// A room first hears of its devices when their windows end, the fastest first. Their clocks are
// known upstream by then, so its first result can wait for the others too. Each new key searches
// those upstream, which is done only while they are few.
void expect_siblings(const Inlet& inlet, const Key& origin, Time time, Senders& senders) {
  constexpr std::size_t kMostSearched = 2048;
  const std::list<Key>& upstream = inlet.upstream->keys();
  if (inlet.computes_key || upstream.size() > kMostSearched) {
    return;
  }
  for (const Key& other : upstream) {
    if (&other != &origin && other.clock.on_device() && give_same_key(inlet, origin, other)) {
      senders.expect(arrival_from(inlet, other, time), inlet.pipeline.plan().max_skew);
    }
  }
}

}  // namespace

void SenderTracking::choose(const Pipeline& pipeline, const std::list<Inlet>& inlets) {
  std::size_t inputs = 0;
  bool merges = false;
  bool all_lead = true;
  bool all_by_topic = true;
  bool clocks_differ = false;
  for (const Inlet& inlet : inlets) {
    if (inlet.join != nullptr) {
      continue;
    }
    ++inputs;
    const Pipeline* upstream = inlet.upstream;
    const bool leads = std::ranges::count(pipeline.clocks().leaders(), upstream) > 0;
    const bool by_topic = upstream == nullptr || upstream->senders().hands_on();
    merges = merges || (upstream == nullptr ? merges_topics(inlet, inlet.source->plan())
                                            : by_topic || !leads);
    all_lead = all_lead && leads;
    all_by_topic = all_by_topic && by_topic;
    clocks_differ = clocks_differ || inlet.device_time ||
                    (upstream != nullptr && !upstream->clocks().on_gateway_clock());
  }
  // Leaders hold the key's clocks back themselves.
  merges = clocks_differ && (merges || (inputs > 1 && !all_lead));
  const bool minds_time =
      std::ranges::any_of(pipeline.stages(),
                          [](const Stage& stage) { return stage.traits.ordered; }) ||
      std::ranges::any_of(pipeline.plan().steps, [](const plan::Step& step) {
        return std::holds_alternative<plan::Aggregate>(step.work);
      });
  hands_on_senders_ = merges && all_by_topic && !minds_time;
  tracks_senders_ = merges && !hands_on_senders_ && pipeline.plan().max_skew > 0;
}

void hear_sender(const Inlet& inlet, Record& record, Key& key, const Key* origin) {
  // A retained message may be of any age, and so says nothing of its sender's clock.
  if (record.header.has(kBadTime | kProvisional | kRetained)) {
    return;
  }
  const Pipeline& pipeline = inlet.pipeline;
  const Time steady = pipeline.world().now.time();
  const Time time = record.header.time();
  const bool by_topic = origin == nullptr || inlet.upstream->senders().hands_on();
  const Arrival arrival =
      by_topic ? Arrival{integrations::sender_of(record.topic), time, steady - time, steady}
               : arrival_from(inlet, *origin, time);
  if (key.senders() == nullptr) {
    key.set_senders(std::make_unique<Senders>());
    if (!by_topic) {
      expect_siblings(inlet, *origin, time, *key.senders());
    }
  }
  const Senders::Standing standing =
      key.senders()->hear(arrival, pipeline.plan().max_skew, pipeline.clocks().skew_margin());
  if (standing == Senders::Standing::kOvertaken) {
    record.header.flags |= kOvertaken;
  } else if (standing != Senders::Standing::kOrdinary) {
    const Duration read_as = inlet.zone.local(arrival.time).utc_offset;
    key.senders()->name_straggler(
        arrival,
        by_topic ? std::string(record.topic)
                 : std::string(inlet.name) + " " + key_label(origin->values.values()),
        read_as - arrival.lag - pipeline.world().wall_offset);
  }
  // A reading is worth more to an alert than its time.
  if (standing == Senders::Standing::kSlowClock && !record.header.has(kResult) &&
      alerts_on_readings(pipeline.plan())) {
    record.header.moment = Moment::at(key.clock.estimate(pipeline.world().stamp()));
    record.header.flags |= kBadTime;
  }
}

void settle_time(const Inlet& inlet, const Record& from, RecordHeader& header, Key& key) {
  const Stamp now = inlet.pipeline.world().stamp();
  const Time estimate = key.clock.estimate(now);
  if (!header.has(kBadTime)) {
    // A backlog may fit the stepped clock by chance. A record of the present shows that they agree.
    constexpr Duration kPresent = 5 * kSecond;
    key.set_stepped(inlet.device_time && header.time() >= estimate - kPresent ? 0 : key.stepped());
    return;
  }
  const std::optional<Time> own = key.stepped() != 0
                                      ? inlet.source->believed_time(from, now.wall - key.stepped())
                                      : std::nullopt;
  header.moment = Moment::at(own.value_or(estimate));
  if (own) {
    header.flags &= static_cast<Flags>(~kBadTime);
  }
}

void SenderTracking::save(const Key& key, PieceWriter& pieces) {
  if (key.senders() != nullptr) {
    pieces.piece(senders_piece(), [&](ByteWriter& out) { key.senders()->save(out); });
  }
  if (key.stepped() != 0) {
    pieces.piece(stepped_piece(), [&](ByteWriter& out) { out.i64(key.stepped()); });
  }
}

void SenderTracking::restore(Key& key, PieceReader& pieces) const {
  if (tracks_senders_) {
    pieces.piece(senders_piece(), [&](ByteReader& in) {
      auto senders = std::make_unique<Senders>();
      senders->restore(in);
      key.set_senders(in.ok() ? std::move(senders) : nullptr);
    });
  }
  pieces.piece(stepped_piece(), [&](ByteReader& in) {
    key.set_stepped(in.time());
    if (key.stepped() == kNever) {
      in.fail();
    }
  });
}

}  // namespace weir::engine
