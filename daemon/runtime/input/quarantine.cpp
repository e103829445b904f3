#include "input/quarantine.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/bytes.h"
#include "notify/conditions.h"
#include "plan/calls.h"
#include "plugin/model.h"
#include "plugin/plugin.h"

namespace weir::input {
namespace {

using plugin::Work;

bool stops_pipelines(Work work) { return work != Work::kOutput && work != Work::kInput; }

// Adds the names by which a plan calls that code. Says whether the plan has it at all.
bool add_calls_of(std::string_view culprit, const plan::Plan& plan, plan::Calls& calls) {
  bool found = false;
  for (const plugin::PluginPtr& each : plan.plugins) {
    if (each->library->guard().id() != culprit) {
      continue;
    }
    found = true;
    for (const plugin::Offer& offer : each->library->manifest().offers) {
      if (offer.is_called()) {
        calls.insert(offer.name);
      }
    }
  }
  for (const plugin::ModelPtr& model : plan.models) {
    if (model->guard().id() == culprit) {
      found = true;
      calls.insert(plan::call_of_model(model->source().name));
    }
  }
  return found;
}

std::set<std::string> stopped_by(const plan::Calls& faulty, const plan::Plan& plan) {
  std::set<std::string> stopped;
  const auto is_faulty = [&](const std::string& call) { return faulty.contains(call); };
  const auto brings_nothing = [&](const plan::Input& input) {
    return input.joined || stopped.contains(input.kind == plan::Input::Kind::kSource
                                                ? plan.sources[input.index].name
                                                : plan.pipelines[input.index].name);
  };
  for (const plan::Source& source : plan.sources) {
    if (std::ranges::any_of(source.calls, is_faulty)) {
      stopped.insert(source.name);
    }
  }
  // Left running, a pipeline with no input would take the silence for its devices'.
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    if (std::ranges::any_of(pipeline.calls, is_faulty) ||
        std::ranges::all_of(pipeline.inputs, brings_nothing)) {
      stopped.insert(pipeline.name);
    }
  }
  for (const plan::Policy& policy : plan.policies) {
    if (std::ranges::any_of(notify::calls_of(policy), is_faulty)) {
      stopped.insert(notify::quarantine_name(policy));
    }
  }
  return stopped;
}

std::shared_ptr<plugin::Guard> guard_of(const FaultInput& fault) {
  return plugin::Guard::of(std::string(fault.culprit), std::string(fault.title));
}

}  // namespace

std::string QuarantineStatus::text() const {
  if (work == Work::kInput) {
    return cause + "; its inputs are quarantined, and bring no messages";
  }
  if (work == Work::kOutput) {
    return cause + "; its outputs are quarantined, and their messages stay queued";
  }
  return fmt::format("{}; quarantined pipelines: {}{}", cause, fmt::join(pipelines, ", "),
                     pipelines.empty() ? "none" : "");
}

void Quarantine::add(const FaultInput& fault, Time wall) {
  const auto is_same = [&](const Entry& entry) {
    return entry.culprit == fault.culprit && entry.work == fault.work;
  };
  if (std::ranges::none_of(entries_, is_same)) {
    Entry& entry = entries_.emplace_back(Entry{std::string(fault.culprit), std::string(fault.title),
                                               fault.work, std::string(fault.cause), wall});
    entry.bans.emplace_back(guard_of(fault), fault.work);
    if (fault.work == Work::kUpkeep) {
      entry.bans.emplace_back(guard_of(fault), Work::kCompute);
    }
  }
  early_.remove_if(is_same);
}

void Quarantine::ban_early(const FaultInput& fault, Work work) {
  early_.emplace_back(Entry{.culprit = std::string(fault.culprit), .work = fault.work})
      .bans.emplace_back(guard_of(fault), work);
}

std::vector<std::string> Quarantine::release(const plan::Plan& plan) {
  std::vector<std::string> titles;
  entries_.remove_if([&](const Entry& entry) {
    plan::Calls unused;
    const bool is_gone = !add_calls_of(entry.culprit, plan, unused);
    if (is_gone) {
      titles.push_back(entry.title);
    }
    return is_gone;
  });
  return titles;
}

std::set<std::string> Quarantine::stopped_in(const plan::Plan& plan) const {
  plan::Calls faulty;
  for (const Entry& entry : entries_) {
    if (stops_pipelines(entry.work)) {
      add_calls_of(entry.culprit, plan, faulty);
    }
  }
  return stopped_by(faulty, plan);
}

std::vector<QuarantineStatus> Quarantine::status(const plan::Plan& plan) const {
  std::vector<QuarantineStatus> all;
  for (const Entry& entry : entries_) {
    QuarantineStatus& status =
        all.emplace_back(QuarantineStatus{entry.title, entry.cause, entry.since, entry.work});
    plan::Calls faulty;
    if (stops_pipelines(entry.work)) {
      add_calls_of(entry.culprit, plan, faulty);
    }
    const std::set<std::string> stopped = stopped_by(faulty, plan);
    for (const plan::Pipeline& pipeline : plan.pipelines) {
      if (stopped.contains(pipeline.name)) {
        status.pipelines.push_back(pipeline.name);
      }
    }
  }
  return all;
}

std::string Quarantine::save() const {
  std::string bytes;
  ByteWriter out(bytes);
  for (const Entry& entry : entries_) {
    out.text(entry.culprit);
    out.text(entry.title);
    out.choice(entry.work);
    out.text(entry.cause);
    out.i64(entry.since);
  }
  return bytes;
}

bool Quarantine::restore(std::string_view bytes) {
  entries_.clear();
  ByteReader in(bytes);
  while (in.ok() && !in.at_end()) {
    const FaultInput fault{in.text(), in.text(), in.choice(Work::kInput), in.text()};
    if (const Time since = in.time(); in.ok()) {
      add(fault, since);
    }
  }
  return in.ok();
}

}  // namespace weir::input
