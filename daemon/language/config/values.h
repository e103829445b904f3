// Single YAML values, read as what their key takes. Each function reports what it cannot read.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "config/keys.h"
#include "config/node.h"
#include "config/report.h"
#include "plan/draft.h"

namespace weir::config {

// Reports that `node` is not `wanted`, such as "a list".
void report_mismatch(const Node& node, std::string_view wanted, Report& report,
                     std::string mend = {});

// Whether `node` is a scalar, and so has text.
bool expect_scalar(const Node& node, std::string_view wanted, Report& report);

// For a key that takes a duration, size, count, boolean or choice.
std::optional<std::int64_t> read_quantity(const Node& node, const Key& key, Report& report);
// Whether the key takes an expression in place of such a value, and `node` is one.
bool holds_expression(const Node& node, const Key& key);
// For a key that takes text, a file or a topic.
std::optional<std::string> read_text(const Node& node, const Key& key, Report& report);

// As data. Borrows from the node and the arena.
Value value_of(const Node& node, Arena& arena);

// The name of a source, pipeline, broker, alert or window.
void check_name(const Node& scalar, Report& report);

// These give a stand-in for what they cannot read.
plan::draft::Code read_code(const Node& node, Report& report);
plan::draft::Template read_template(const Node& node, Report& report);

// For a key that takes fields or a field list. None if it is unclear which fields are meant.
std::optional<plan::draft::Fields> read_fields(const Node& node, const Key& key, Report& report);

}  // namespace weir::config
