// Which keys and messages bear on one key of one pipeline.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "plan/plan.h"

namespace weir::explain {

class Focus {
 public:
  // `key` is as the commands take it. With either left out, any will do.
  static Result<Focus> on(const plan::Plan& plan, const std::optional<std::string>& pipeline,
                          std::optional<std::string> key);

  // Adds what bears on the key under another configuration, such as an earlier one.
  void widen(const plan::Plan& running);

  // The key itself, and those upstream that agree with it in the fields that they share.
  bool covers(const plan::Pipeline& pipeline, std::span<const Value> key) const;
  // False only if one of these fields is the key's too, and has another value there.
  bool agrees_with(std::span<const std::string> fields, std::span<const std::string> values) const;
  bool reads_source(std::string_view name) const { return sources_.contains(name); }
  // False only if the message cannot change the key, other than by using up a limit.
  bool concerns(std::string_view topic) const;
  // Whether a pipeline feeds the key, or holds its alerts back.
  bool depends_on(std::string_view pipeline) const { return causes_.contains(pipeline); }

 private:
  using Names = std::set<std::string, std::less<>>;
  using Fields = std::map<std::string, std::string, std::less<>>;

  struct Feed {
    TopicPattern pattern;
    Fields levels;  // Those that must match.
  };

  Focus() = default;
  void add_feeds(const plan::Source& source, const Fields& shared);

  std::string pipeline_;  // Empty for any.
  std::optional<std::string> key_;
  Fields fields_;  // Empty if `key_` cannot be taken apart.
  Names upstream_;
  Names causes_;
  Names sources_;
  std::vector<Feed> feeds_;
  mutable std::vector<std::string_view> named_;
};

// The tables that the focus's pipeline looks up, or one that bears on it.
std::set<std::size_t> tables_behind(const plan::Plan& plan, const Focus& focus);

}  // namespace weir::explain
