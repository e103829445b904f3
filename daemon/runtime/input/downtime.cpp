#include "input/downtime.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"

namespace weir::input {
namespace {

// In seconds, to the millisecond.
Value logged_length(Duration length) {
  return Value::real(to_seconds(std::max<Duration>(length, 0) / kMillisecond * kMillisecond));
}

// `cause` names the broker, or says why there is none. `since` is steady.
void log_hearing(std::string_view event, Member cause, Time since, Stamp now, engine::Sink& sink) {
  const Duration length = now.steady - since;
  const std::array fields{
      cause, Member{"since", Value::time(now.wall - length)},
      Member{"seconds", event == "listening" ? logged_length(length) : Value()}};
  sink.log({now.wall, event, fields});
}

bool is_read_by_a_source(const plan::Plan& plan, std::size_t broker) {
  return std::ranges::any_of(plan.sources, [&](const plan::Source& source) {
    return source.broker == broker && !source.topics.empty();
  });
}

}  // namespace

void Downtime::start(Stamp now, bool is_first, const plan::Plan& plan, engine::Sink& sink) {
  if (is_first) {
    sink.log({now.wall, "started"});
  } else if (!down_since_) {
    down_since_ = now;
  }
  std::erase_if(links_, [](const auto& each) { return !each.second.is_logged; });
  follow(now, plan, sink);
}

void Downtime::follow(Stamp now, const plan::Plan& plan, engine::Sink& sink) {
  std::map<std::string, Link, std::less<>> links;
  for (std::size_t index = 0; index < plan.brokers.size(); ++index) {
    const std::string& name = plan.brokers[index].name;
    const auto known = links_.find(name);
    Link link = known == links_.end() ? Link() : known->second;
    if (known == links_.end() || (!link.is_read && link.lost_at != kNever)) {
      link = {.lost_at = now.steady};
    }
    link.is_read = is_read_by_a_source(plan, index);
    link.is_logged = link.is_logged && link.is_read;
    links.emplace(name, link);
  }
  for (auto& [name, link] : links_) {
    if (const auto kept = links.find(name);
        link.is_logged && (kept == links.end() || !kept->second.is_read)) {
      end_stretch(now, name, link, sink);
    }
  }
  links_ = std::move(links);
  update_due();
}

void Downtime::set_connected(Stamp now, std::string_view broker, bool connected,
                             engine::Sink& sink) {
  const auto found = links_.find(broker);
  if (found == links_.end()) {
    return;
  }
  Link& link = found->second;
  if (!connected) {
    link.lost_at = std::min(link.lost_at, now.steady);
  } else if (link.lost_at != kNever) {
    end_stretch(now, broker, link, sink);
  }
  update_due();
}

void Downtime::end_stretch(Stamp now, std::string_view broker, Link& link, engine::Sink& sink) {
  const Member cause{"broker", Value::text(broker)};
  if (link.awaits_logging() && link.was_connected) {
    log_hearing("deaf", cause, link.lost_at, now, sink);
    link.is_logged = true;
  }
  if (link.is_logged) {
    log_hearing("listening", cause, link.lost_at, now, sink);
  }
  link = {.is_read = link.is_read, .was_connected = true};
}

void Downtime::restate(Stamp now, engine::Sink& sink) const {
  for (const auto& [name, link] : links_) {
    if (link.is_logged) {
      log_hearing("deaf", {"broker", Value::text(name)}, link.lost_at, now, sink);
    }
  }
}

void Downtime::pass_unheard(Time since, Stamp now, engine::Sink& sink) {
  if (since >= kFirstTime && since <= now.steady - kLeastStall) {
    for (const std::string_view event : {"deaf", "listening"}) {
      log_hearing(event, {"reason", Value::text("stalled")}, since, now, sink);
    }
  }
}

// Some inputs that follow a start still bear its stamp, and are no sign of the new run's time.
void Downtime::advance(Stamp now, bool is_tick, engine::Sink& sink) {
  if (down_since_ && !is_tick && now.steady == down_since_->steady) {
    return;
  }
  if (down_since_) {
    const std::array fields{Member{"since", Value::time(down_since_->wall)},
                            Member{"seconds", logged_length(now.wall - down_since_->wall)}};
    sink.log({now.wall, "down", fields});
  }
  for (auto& [name, link] : links_) {
    if (link.awaits_logging() && down_since_) {
      link.lost_at = now.steady;
    } else if (link.awaits_logging() && link.lost_at + kDeafAfter <= now.steady) {
      log_hearing("deaf", {"broker", Value::text(name)}, link.lost_at, now, sink);
      link.is_logged = true;
    }
  }
  down_since_.reset();
  update_due();
}

void Downtime::update_due() {
  due_ = down_since_ ? down_since_->steady : kNever;
  for (const auto& [name, link] : links_) {
    due_ = link.awaits_logging() ? std::min(due_, link.lost_at + kDeafAfter) : due_;
  }
}

std::string Downtime::save() const {
  std::string bytes;
  ByteWriter out(bytes);
  out.i64(down_since_ ? down_since_->steady : kNever);
  out.i64(down_since_ ? down_since_->wall : kNever);
  out.count(links_.size());
  for (const auto& [name, link] : links_) {
    out.text(name);
    out.flag(link.is_read);
    out.flag(link.was_connected);
    out.flag(link.is_logged);
    out.i64(link.lost_at);
  }
  return bytes;
}

bool Downtime::restore(std::string_view bytes) {
  ByteReader in(bytes);
  if (const Stamp since{in.time(), in.time()};
      in.ok() && since.steady != kNever && since.wall != kNever) {
    down_since_ = since;
  }
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string_view name = in.text();
    const Link link{in.flag(), in.flag(), in.flag(), in.time()};
    if (in.ok() && (!link.is_logged || link.lost_at != kNever)) {
      links_.emplace(name, link);
    }
  }
  update_due();
  return in.ok();
}

}  // namespace weir::input
