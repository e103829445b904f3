#include <fmt/format.h>

#include <algorithm>

#include "plan/compiler.h"

namespace weir::plan {
namespace {

bool in_every_topic(const std::string& name, const Source& source) {
  return std::ranges::all_of(source.topics, [&](const TopicPattern& topic) {
    return std::ranges::count(topic.names(), name) > 0;
  });
}

// Makes the named levels fields, and the default key.
void name_levels(const Source& source, Flow& flow) {
  for (const TopicPattern& topic : source.topics) {
    for (const std::string& name : topic.names()) {
      if (topic.spans_levels(name)) {
        flow.spanning.insert(name);
      }
      if (!flow.levels.insert(name).second) {
        continue;
      }
      if (!in_every_topic(name, source)) {
        source.layout->read(name);  // On the other topics, the payload may have it.
      }
      source.layout->write(name, Fingerprint().with("level").with(name));
      flow.stream.key.push_back(name);
    }
    if (topic.has_unnamed_wildcard()) {
      flow.mixed_devices =
          fmt::format("`{}` has an unnamed wildcard in its topic {}", source.name, topic.text());
    }
  }
}

Fingerprint clock_meaning(const Source& source) {
  if (!source.time) {
    return Fingerprint().with("arrival");
  }
  const Fingerprint meaning = source.time->meaning()
                                  .with(static_cast<std::int64_t>(source.time_unit))
                                  .with(source.timezone.value_or(TimeZone()).name());
  const DateOrder order = source.notation.date_order;
  return order == DateOrder::kAuto ? meaning : meaning.with(static_cast<std::int64_t>(order));
}

Fingerprint records_meaning(const Source& source) {
  Fingerprint meaning = Fingerprint().with("source").with(source.name);
  meaning = meaning.with(clock_meaning(source)).with(static_cast<std::int64_t>(source.format));
  for (const Path& path : source.each) {
    meaning = meaning.with("each").with(static_cast<std::int64_t>(path.size()));
    for (const auto& part : path) {
      const auto* name = std::get_if<std::string>(&part);
      meaning = name != nullptr
                    ? meaning.with(*name)
                    : meaning.with(static_cast<std::int64_t>(std::get<std::size_t>(part)));
    }
  }
  return meaning;
}

}  // namespace

Source compile_source(const draft::Source& draft, Flow& flow, Compiler& compiler) {
  Source source = draft.settings;
  source.layout = std::make_shared<Layout>(Layout::Kind::kOpen);
  Stream& stream = flow.stream;
  stream.layout = source.layout;
  name_levels(source, flow);

  for (const draft::Field& field : draft.fields) {
    source.fields.push_back(compiler.assign(field, stream));
  }
  if (draft.by) {
    stream.key.clear();
    flow.mixed_devices.clear();
    for (const draft::Field& field : *draft.by) {
      stream.key.push_back(field.name.text);
      if (!is_passed_on(field)) {
        source.fields.push_back(compiler.assign(field, stream));
      }
    }
  }
  if (draft.time) {
    source.time = compiler.expression(*draft.time, stream);
  }
  if (draft.dedupe) {
    source.dedupe = compiler.expression(*draft.dedupe, stream);
  }
  if (draft.dedupe_by) {
    source.dedupe_by.emplace();
    for (const draft::Field& field : *draft.dedupe_by) {
      source.dedupe_by->push_back(compiler.expression(field.value, stream));
    }
  }
  source.rejects = compiler.rejects(draft.rejects);

  stream.meaning = records_meaning(source);
  stream.device_time = source.time.has_value();
  flow.clocks = {clock_meaning(source).bits()};
  flow.punctual = !stream.device_time;
  flow.doubtful = draft.doubtful;
  return source;
}

}  // namespace weir::plan
