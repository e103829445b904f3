// The options of a plugin's output or input, as they are written. For config/ only.
#pragma once

#include <span>
#include <string>

#include "base/kept.h"
#include "config/node.h"
#include "config/report.h"
#include "plugin/options.h"

namespace weir::config {

// A map in which every scalar is text. `written` is the kind's key with what follows it, and a lone
// value there stands for the first option. Secrets are hidden from the report.
KeptValue read_options(const Node::Entry& written, std::span<const WeirOption> declared,
                       Report& report);

// Each is placed as far down its path as was written.
void report_option_problems(std::span<const plugin::OptionProblem> problems,
                            const Node::Entry& written, Report& report);

// Keeps every scalar in `node` out of the report's quoted lines.
void hide_all(const Node& node, Report& report);

// The absolute path of the folder whose file has the node.
std::string folder_of(const Node& node);

}  // namespace weir::config
