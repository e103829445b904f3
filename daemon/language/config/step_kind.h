// Each kind of step has one descriptor, in `step_NAME.cpp`. It gives the step's key, with the table
// of the keys below it, and two functions: one reads the step into a draft, and the other compiles
// and describes that draft. They are apart because SQL makes drafts too, and because a step can be
// compiled only once the pipelines before it have been. For config/ only.
#pragma once

#include <any>
#include <array>
#include <optional>
#include <string_view>
#include <typeinfo>

#include "config/readers.h"
#include "plan/compiler.h"

namespace weir::config {

namespace draft = plan::draft;

struct WrittenStep {
  const Section& item;  // The entry of `steps`, which holds `key`.
  std::string_view key;
  std::string_view pipeline;

  // For a key that takes one section.
  Section section() const { return item.sections(key).front(); }
};

struct StepKind {
  Key key;
  const std::type_info* draft_type = nullptr;
  std::any (*read)(const WrittenStep& written) = nullptr;
  plan::StepCompiler compile = nullptr;
};

// `Read` and `Compile` report their own problems, and give nothing if it is then unclear what
// records the step would make. `Compile` also moves the context's flow past the step.
template <typename Draft, std::optional<Draft> (*Read)(const WrittenStep&),
          std::optional<plan::Step> (*Compile)(const Draft&, const plan::StepContext&)>
constexpr StepKind step_kind(Key key) {
  return {key, &typeid(Draft),
          [](const WrittenStep& written) {
            std::optional<Draft> read = Read(written);
            return read ? std::any(std::move(*read)) : std::any();
          },
          [](const draft::Step& step, const plan::StepContext& context) {
            return Compile(*step.as<Draft>(), context);
          }};
}

extern const StepKind kWhereStep, kSetStep, kSelectStep, kThrottleStep, kAggregateStep, kJoinStep,
    kLookupStep, kPatternStep, kAlertStep, kSwitchStep;

inline constexpr std::array kStepKinds = {
    &kWhereStep, &kSetStep,    &kSelectStep,  &kThrottleStep, &kAggregateStep,
    &kJoinStep,  &kLookupStep, &kPatternStep, &kAlertStep,    &kSwitchStep};

// Reads the `watch` of an alert or a switch into one of the two.
void read_watch(const Section& owner, std::vector<draft::WatchedKey>& keys,
                std::optional<draft::Name>& table);

// Compiles a draft of any of those kinds.
std::optional<plan::Step> compile_step(const draft::Step& step, const plan::StepContext& context);

}  // namespace weir::config
