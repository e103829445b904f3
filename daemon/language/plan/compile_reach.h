// Prepares the steps before a refreshed one for being worked out again; see refresh.h.
#pragma once

#include <span>

#include "plan/compiler.h"

namespace weir::plan {

class ReachCompiler {
 public:
  // `steps` are those before the refreshed one, whose input is `input`. `flow` has not passed it.
  // `has_causes` says whether anything but a reload can refresh it.
  ReachCompiler(std::span<Step> steps, Layout& input, const Flow& flow, bool has_causes);

  const Reach& reach() const { return reach_; }
  // The fields whose presence makes a record the one that this condition is refreshed from.
  Readings readings_of(const expr::Node& condition) const;

 private:
  // Whether the steps give a kept record the same again without any reserved slot.
  bool is_repeatable() const;
  // The head's fields that the nth step in reach is the first to overwrite or drop, once read.
  std::vector<std::string> destroyed_by(std::size_t nth) const;
  void reserve_slots();
  Slot reserve_throughout(const std::string& name);
  FieldPaths without(FieldPaths paths, bool also_levels) const;

  std::span<Step> steps_;  // Those in reach.
  Layout& input_;
  const Flow& flow_;
  Reach reach_;
};

// What can change these expressions with no record. Warns of a cause that is out of reach of their
// `owner`, such as "the switch".
Causes find_causes(std::span<const draft::Code* const> expressions, std::string_view owner,
                   const Flow& flow, Compiler& compiler);

}  // namespace weir::plan
