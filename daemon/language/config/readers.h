// The sections of the file: each one's table of keys, and its reader, which makes a part of a
// draft. For config/ only.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/section.h"
#include "plan/draft.h"

namespace weir::config {

using enum Takes;

extern const Keys kBrokerSection;
extern const Keys kStateSection;
extern const Keys kLimitsSection;
extern const Keys kFailoverSection;
extern const Keys kModelSection;
extern const Keys kSourceSection;
extern const Keys kTableSection;
extern const Keys kScheduleSection;
extern const Keys kPipelineSection;
extern const Keys kTestSection;
extern const Keys kOutputSection;
extern const Keys kPluginOutputSection;  // The keys beside the plugin's kind.

inline constexpr Key kDateOrderKey{"date_order", kChoice, "auto",
                                   "How to read a date such as 01/02/2026", plan::kDateOrderWords};
inline constexpr Key kDecimalKey{"decimal", kChoice, "auto", "The decimal mark of numbers in CSV",
                                 plan::kDecimalWords};

// Fills in the brokers, `state` and `limits`.
void read_settings(const Section& file, plan::Plan& settings);
plan::TestCase read_test(const Section& section);

// The brokers must have been read into `plan` before these are called.
std::size_t read_broker_name(const Section& section, const plan::draft::Plan& plan);
plan::Failover read_failover(const Section& section, const plan::draft::Plan& plan);
std::vector<plan::draft::Output> read_outputs(const Section& owner, std::string_view key,
                                              const plan::draft::Plan& plan);
// Home Assistant learns from a broker's `status_topic` whether Weir runs, so this gives one to each
// broker that needs it.
void provide_status_topics(plan::draft::Plan& plan);
plan::draft::Source read_source(const Section& section, const plan::draft::Plan& plan);
plan::draft::Pipeline read_pipeline(const Section& section, const plan::draft::Plan& plan);

plan::draft::Table read_table(const Section& section);
plan::draft::Schedule read_schedule(const Section& section);

// The text for Plan::expanded, from the tree of all files.
std::string write_expanded(const Node& root, const plan::Plan& plan);

}  // namespace weir::config
