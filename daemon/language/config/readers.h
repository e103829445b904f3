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
extern const Keys kColumnSection;
extern const Keys kIncludeSection;
extern const Keys kScheduleSection;
extern const Keys kPipelineSection;
extern const Keys kPolicySection;
extern const Keys kTestSection;
extern const Keys kOutputSection;
extern const Keys kPluginOutputSection;  // The keys beside the plugin's kind.

inline constexpr Key kDateOrderKey{"date_order", kChoice, "auto",
                                   "How to read a date such as 01/02/2026", plan::kDateOrderWords};
inline constexpr Key kDecimalKey{"decimal", kChoice, "auto", "The decimal mark of numbers in CSV",
                                 plan::kDecimalWords};

// Fills in the brokers, `state` and `limits`.
void read_settings(const Section& file, plan::Plan& settings);
// The tables must have been read into `plan`.
plan::TestCase read_test(const Section& section, const plan::draft::Plan& plan);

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
std::vector<plan::draft::Contact> read_contacts(const Section& file, const plan::draft::Plan& plan);

plan::draft::Table read_table(const Section& section);
std::vector<plan::Column> read_columns(const Section& table, const std::vector<std::string>& key);
// A list of maps, as rows of that table. Null after an error.
std::shared_ptr<const plan::TableRows> read_rows(const Node& list, const plan::Table& table,
                                                 Report& report);
plan::draft::Schedule read_schedule(const Section& section);
plan::draft::Policy read_policy(const Section& section);

// The text for Plan::expanded, from the tree of all files.
std::string write_expanded(const Node& root, const plan::Plan& plan);
// The section that it leaves out, for Loaded::expanded_tests.
std::string write_expanded_tests(const Node& root);

}  // namespace weir::config
