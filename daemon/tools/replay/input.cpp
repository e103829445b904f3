#include "replay/input.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/suggest.h"
#include "base/text.h"
#include "base/time_text.h"
#include "codec/capture.h"
#include "textfile/json_lines.h"

namespace weir::replay {
namespace {

constexpr std::uint64_t kBadLinesShown = 10;

enum class Content : std::uint8_t { kNothing, kCapture, kJsonRows, kCsvRows };

// Leaves room for a payload at its limit with every byte escaped, so that the engine judges it.
std::size_t longest_line(const plan::Limits& limits) {
  return static_cast<std::size_t>(
      std::max(16 * plan::kMiB, 8 * std::min(limits.payload, 128 * plan::kMiB)));
}

// Later lines count too, because a capture cut from a longer one starts in mid-line.
Content content_of(std::string_view path, textfile::LineReader lines) {
  constexpr int kLinesJudged = 2;
  textfile::JsonLines values(lines);
  Content content = Content::kNothing;
  for (int judged = 0; judged < kLinesJudged && content != Content::kJsonRows; ++judged) {
    const auto value = values.next();
    if (value && !*value) {
      break;
    }
    const std::string_view text = value ? **value : "";
    if (codec::looks_like_capture(text)) {
      return Content::kCapture;
    }
    const bool is_json = (text.starts_with('{') && text.ends_with('}')) ||
                         (text.starts_with('[') && text.ends_with(']') && judged == 0);
    content = is_json ? Content::kJsonRows : Content::kCsvRows;
  }
  const std::string name = content == Content::kNothing ? "" : to_lower(path);
  if (name.ends_with(".csv") || name.ends_with(".tsv")) {
    return Content::kCsvRows;
  }
  return name.ends_with(".jsonl") || name.ends_with(".ndjson") ? Content::kJsonRows : content;
}

// What the command line gives comes before what the source says.
plan::Notation notation_of(plan::Notation given, const plan::Notation& source) {
  given.decimal = given.decimal == plan::Decimal::kAuto ? source.decimal : given.decimal;
  given.date_order = given.date_order == DateOrder::kAuto ? source.date_order : given.date_order;
  return given;
}

Failure misuse(std::string message) { return {Failure::Kind::kUsage, std::move(message)}; }

}  // namespace

std::optional<Failure> Input::open(const std::string& argument, const Request& request,
                                   std::function<void()> before_read) {
  if (std::optional<Failure> failure = parse_argument(argument)) {
    return failure;
  }
  Result<textfile::LineReader> opened = textfile::LineReader::open(
      path_, longest_line(engine_.plan().limits), {request.encoding}, std::move(before_read));
  if (!opened) {
    return reading_failure(opened.error());
  }
  lines_ = std::move(*opened);
  const std::optional<Failure> failure = choose_format(request);
  return failure ? failure : advance();
}

std::optional<Failure> Input::parse_argument(const std::string& argument) {
  path_ = argument;
  const std::size_t equals = argument.find('=');
  if (equals == std::string::npos) {
    return std::nullopt;
  }
  const std::string source = argument.substr(0, equals);
  std::vector<std::string_view> names;
  for (const plan::Source& known : engine_.plan().sources) {
    names.emplace_back(known.name);
  }
  if (const auto found = std::ranges::find(names, source); found != names.end()) {
    source_ = found - names.begin();
    path_ = argument.substr(equals + 1);
  } else if (source.find('/') == std::string::npos && ::access(argument.c_str(), F_OK) != 0) {
    const std::optional<std::string_view> closest = closest_word(source, names);
    return misuse(fmt::format("there is no source `{}`{}", printable(source),
                              closest ? fmt::format("; did you mean `{}`?", *closest) : ""));
  }
  return std::nullopt;
}

std::optional<Failure> Input::choose_format(const Request& request) {
  if (const Status is_text = lines_.check_start(); !is_text) {
    return reading_failure(is_text.error());
  }
  const Content content = content_of(path_, lines_.ahead());
  if (content == Content::kNothing) {
    return std::nullopt;
  }
  if (content == Content::kCapture && !source_) {
    arrivals_ = captured_arrivals(lines_, request.notation.date_order);
    return std::nullopt;
  }
  if (content == Content::kCapture) {
    sink_.warn(name() + " looks like a capture, but is read as rows because of `SOURCE=`");
  }
  const std::vector<plan::Source>& sources = engine_.plan().sources;
  if (!source_ && sources.size() != 1) {
    return misuse(fmt::format("{} is no capture, so say which source its rows are for: SOURCE={}",
                              name(), path_));
  }
  const plan::Source& source = sources[source_.value_or(0)];
  if (!request.arrival_column && !source.time) {
    return misuse(fmt::format(
        "the rows of {} have no time: give --arrival COLUMN, or a `time` to source `{}`", name(),
        source.name));
  }
  const RowSettings settings{engine_, source_.value_or(0), request.arrival_column,
                             notation_of(request.notation, source.notation),
                             [this](std::string_view message) { sink_.warn(placed(message)); }};
  arrivals_ =
      content == Content::kCsvRows ? csv_rows(lines_, settings) : json_rows(lines_, settings);
  return std::nullopt;
}

std::optional<Failure> Input::advance() {
  head_.reset();
  while (arrivals_) {
    const Arrivals::Next next = arrivals_->next();
    if (next && *next) {
      hold(**next);
      return std::nullopt;
    }
    if (next || !lines_.status()) {
      break;
    }
    if (next.error().fatal) {
      return misuse(placed(next.error().cause));
    }
    skip(next.error().cause);
  }
  return lines_.status() ? std::nullopt : std::optional(reading_failure(lines_.status().error()));
}

void Input::skip(std::string_view cause) {
  const std::uint64_t lines = lines_.line_number() - arrivals_->line() + 1;
  if (bad_lines_ < kBadLinesShown) {
    sink_.warn(placed(
        fmt::format("skipped{}: {}", lines > 1 ? fmt::format(" {} lines", lines) : "", cause)));
    if (bad_lines_ + lines >= kBadLinesShown) {
      sink_.warn(name() + ": further bad lines are only counted");
    }
  }
  bad_lines_ += lines;
}

void Input::hold(Arrival arrival) {
  if (arrival.time < latest_ && !std::exchange(went_back_, true)) {
    sink_.warn(placed(fmt::format(
        "arrival goes back by {}; this and any other such line arrive with the one before",
        format_duration(latest_ - arrival.time))));
  }
  latest_ = std::max(latest_, arrival.time);
  arrival.time = latest_;
  head_ = arrival;
}

Failure Input::reading_failure(const Error& error) const {
  return {Failure::Kind::kReading, fmt::format("cannot read {}: {}", name(), error.message)};
}

std::string Input::name() const { return path_ == "-" ? "<stdin>" : printable(path_, 4096); }

std::string Input::placed(std::string_view message) const {
  return fmt::format("{}:{}: {}", name(), arrivals_->line(), message);
}

}  // namespace weir::replay
