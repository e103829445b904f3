#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/characters.h"
#include "expr/builtin.h"
#include "expr/pattern.h"
#include "expr/regex_cost.h"

namespace weir::expr {

class Pattern : public RE2 {
 public:
  Pattern(const std::string& text, const Options& options)
      : RE2(text, options), rereads_(ok() && may_read_far_past_match(text)) {}

  bool rereads() const { return rereads_; }

 private:
  bool rereads_;
};

namespace {

constexpr std::size_t kMostMatches = 4096;
// For a pattern whose every search may read to the end of the text.
constexpr std::uint64_t kMostReadings = 256;
constexpr std::uint64_t kMostBytesReread = std::uint64_t{32} << 20;

// The matches in a text, from left to right.
class Matches {
 public:
  static constexpr int kLastGroup = 9;

  Matches(const Pattern& pattern, std::string_view text)
      : pattern_(pattern),
        text_(text.empty() ? "" : text),
        groups_(std::min(pattern.NumberOfCapturingGroups(), kLastGroup)) {}

  bool next() {
    if (from_ > text_.size() || !pattern_.Match({text_.data(), text_.size()}, from_, text_.size(),
                                                RE2::UNANCHORED, found_.data(), groups_ + 1)) {
      return false;
    }
    ++count_;
    reread_ += pattern_.rereads() ? text_.size() - end() : 0;
    from_ = end();
    if (found_[0].empty()) {
      from_ += std::max<std::size_t>(first_character(text_.substr(from_)).size(), 1);
    }
    return true;
  }

  // Why the matches so far are too many to go on; empty if they are not.
  std::string_view excess() const {
    if (count_ > kMostMatches) {
      return "a regular expression matches more than 4,096 times";
    }
    return reread_ > std::min(kMostReadings * text_.size(), kMostBytesReread)
               ? "a regular expression may read the rest of the text again for each of many matches"
               : "";
  }

  std::size_t start() const { return found_[0].data() - text_.data(); }
  std::size_t end() const { return start() + found_[0].size(); }

  // Null for a group that the pattern lacks, or that took no part.
  Value group(std::int64_t number) const {
    if (number < 0 || number > groups_) {
      return {};
    }
    const re2::StringPiece& piece = found_[static_cast<std::size_t>(number)];
    return piece.data() == nullptr ? Value() : Value::text({piece.data(), piece.size()});
  }

  // The group that the third argument names; else the first, or failing that the whole match.
  Value wanted(const Call& call) const { return group(call.integer_or(2, std::min(groups_, 1))); }

 private:
  const Pattern& pattern_;
  std::string_view text_;
  int groups_;
  std::size_t from_ = 0;
  std::size_t count_ = 0;
  std::uint64_t reread_ = 0;
  std::array<re2::StringPiece, kLastGroup + 1> found_;
};

Value regexp_like(const Call& call) {
  return Value::boolean(
      RE2::PartialMatch({call.text(0).data(), call.text(0).size()}, *call.pattern));
}

Value regexp_extract(const Call& call) {
  Matches matches(*call.pattern, call.text(0));
  return matches.next() ? matches.wanted(call) : Value();
}

Value regexp_extract_all(const Call& call) {
  const std::span<Value> items =
      call.arena.allocate<Value>(std::min(call.text(0).size() + 1, kMostMatches));
  std::size_t count = 0;
  for (Matches matches(*call.pattern, call.text(0)); matches.next(); ++count) {
    if (!matches.excess().empty()) {
      return refuse(matches.excess());
    }
    items[count] = matches.wanted(call);
  }
  return Value::list(items.first(count));
}

void append_rewritten(std::string& out, std::string_view rewrite, const Matches& matches) {
  for (std::size_t i = 0; i < rewrite.size() && out.size() <= kLongestText; ++i) {
    const char escaped = rewrite[i] == '\\' && i + 1 < rewrite.size() ? rewrite[i + 1] : ' ';
    if (escaped >= '0' && escaped <= '9') {
      const Value group = matches.group(escaped - '0');
      out += group.is_null() ? "" : group.as_text();
      ++i;
    } else {
      out += rewrite[i];
      i += escaped == '\\' ? 1 : 0;
    }
  }
}

Value regexp_replace(const Call& call) {
  const std::string_view text = call.text(0);
  std::string& out = scratch_text();
  std::size_t rewritten = 0;  // Empty groups make no text, but take time.
  std::size_t copied = 0;
  for (Matches matches(*call.pattern, text); matches.next(); copied = matches.end()) {
    if (!matches.excess().empty()) {
      return refuse(matches.excess());
    }
    rewritten += call.text(2).size();
    if (rewritten > 2 * kLongestText) {
      return refuse_long_text();
    }
    out += text.substr(copied, matches.start() - copied);
    append_rewritten(out, call.text(2), matches);
  }
  out += text.substr(copied);
  return bounded_text(out, call.arena);
}

constexpr auto kRegexFunctions = std::to_array<Builtin>({
    {"regexp_like", "sr", regexp_like},
    {"regexp_extract", "sr|i", regexp_extract},
    {"regexp_extract_all", "sr|i", regexp_extract_all},
    {"regexp_replace", "srs", regexp_replace},
});

}  // namespace

Result<std::shared_ptr<const Pattern>> compile_pattern(std::string_view text) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_max_mem(1 << 20);
  auto pattern = std::make_shared<const Pattern>(std::string(text), options);
  if (!pattern->ok()) {
    return Error{"bad regular expression: " + printable(pattern->error())};
  }
  return pattern;
}

std::span<const Builtin> regex_functions() { return kRegexFunctions; }

}  // namespace weir::expr
