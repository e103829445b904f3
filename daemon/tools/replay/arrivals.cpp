#include "replay/arrivals.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/json_parser.h"
#include "base/json_writer.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/value_text.h"
#include "codec/capture.h"
#include "replay/columns.h"
#include "replay/timed_rows.h"
#include "textfile/json_lines.h"

namespace weir::replay {
namespace {

using textfile::Flaw;

// What a read that gave no text means: the end of the input, or a bad line.
template <typename Next>
Next without_text(const Result<std::optional<std::string_view>>& text) {
  return text ? Next(std::nullopt) : Flaw{text.error().message};
}

class CapturedArrivals final : public Arrivals {
 public:
  CapturedArrivals(textfile::LineReader& lines, DateOrder date_order)
      : values_(lines), reader_(date_order) {}

  Next next() override {
    const auto text = values_.next();
    if (!text || !*text) {
      return without_text<Next>(text);
    }
    const Result<codec::Captured> message = reader_.read(**text);
    if (!message) {
      return Flaw{message.error().message};
    }
    return std::optional(Arrival{message->time, engine::Message{.topic = message->topic,
                                                                .payload = message->payload,
                                                                .retained = message->retain}});
  }

  std::uint64_t line() const override { return values_.line(); }

 private:
  textfile::JsonLines values_;
  codec::CaptureReader reader_;
};

// The member of that very name; else `a.b` is the member `b` of the member `a`.
Value dotted_member(Value row, std::string_view name) {
  const Value direct = row.member(name);
  const std::size_t dot = name.find('.');
  if (!direct.is_absent() || dot == std::string_view::npos) {
    return direct;
  }
  return dotted_member(row.member(name.substr(0, dot)), name.substr(dot + 1));
}

// Reads the time that each row states.
class RowClock {
 public:
  using Next = TimedRows::Next;

  explicit RowClock(RowSettings settings) : settings_(std::move(settings)) {
    const plan::Source& source = settings_.engine.plan().sources[settings_.source];
    keys_ = key_columns(settings_.engine.plan(), source);
    may_be_local_ = source.timezone || (!column() && !source.time->as_slot());
    rules_.zone = source.timezone.value_or(TimeZone());
    rules_.date_order = settings_.notation.date_order;
    name_ = column() ? *column() : field_name(*source.time);
    if (!source.time || field_name(*source.time) == name_ || source.time_unit == TimeUnit::kExcel) {
      rules_.unit = source.time_unit;
    }
  }

  const std::optional<std::string>& column() const { return settings_.arrival_column; }
  // The column or field that tells the time, if one alone does.
  const std::string& name() const { return name_; }

  // `cell` is the value of `name()` among the row's `fields`.
  Next timed(engine::Row row, Value fields, Value cell, std::uint64_t line) {
    row.source = settings_.source;
    const bool is_first = !std::exchange(has_begun_, true);
    if (is_first && may_be_compact_date(cell)) {
      return Flaw{fmt::format("{} in `{}` may be a date or an epoch number; read it with "
                              "`parse_time`, or set the source's `time_unit`",
                              to_json(cell), printable(name_)),
                  true};
    }
    if (is_first && may_be_serial_date(cell)) {
      return Flaw{
          fmt::format("{} in `{}` may be a spreadsheet's date or a count of seconds; set the "
                      "source's `time_unit` to `excel` or `s`",
                      to_json(cell), printable(name_)),
          true};
    }
    TimedRow result{.row = row, .line = line};
    read_into(result, cell);
    if (!result.time && column()) {
      return without_time(
          "its arrival, `" + name_ + "`, is " +
              (cell.is_absent() ? "missing" : "not a time: " + printable(to_json(cell))),
          cell);
    }
    last_ = result.time ? result.time : last_;
    if (!last_) {
      return without_time("the source's `time` reads no time from it, nor from any row before it",
                          cell);
    }
    for (const std::string& key : keys_) {
      const Value part = dotted_member(fields, key);
      result.series = part.is(Type::kText) ? stable_hash(part.as_text(), result.series)
                                           : stable_hash(to_json(part), result.series);
    }
    return std::optional(result);
  }

 private:
  std::optional<Time> time_near(Time near, engine::Row row, Value cell) {
    if (!column()) {
      row.arrival = near;
      return settings_.engine.time_of(row);
    }
    rules_.near = near;
    const std::optional<TimeReading> reading = read_time(cell, rules_);
    return reading ? std::optional(reading->time) : std::nullopt;
  }

  // A time in a repeated hour is one that reads differently from long before and from long after.
  void read_into(TimedRow& result, Value cell) {
    constexpr Duration kLongestRepeat = 2 * kHour;
    if (may_be_local_) {
      result.time = time_near(kFirstTime, result.row, cell);
      const std::optional<Time> later = time_near(kLastTime, result.row, cell);
      if (result.time && later && *later >= *result.time &&
          *later - *result.time <= kLongestRepeat) {
        result.repeat = *later - *result.time;
        return;
      }
    }
    result.time = time_near(last_.value_or(0), result.row, cell);
  }

  static std::string field_name(const expr::Expression& time) {
    return time.as_slot() ? time.fields().front() : time.text();
  }

  // A compact date, such as 20260131 or 202601311400, would be decades or centuries off if it were
  // read as an epoch number.
  bool may_be_compact_date(Value cell) const {
    const std::string digits = to_number(cell).is(Type::kInt) ? to_text(cell) : "";
    return rules_.unit == TimeUnit::kAuto &&
           (digits.size() == 8 || digits.size() == 12 || digits.size() == 14) &&
           (digits.starts_with("19") || digits.starts_with("20"));
  }

  bool may_be_serial_date(Value cell) const {
    constexpr double kYear1990 = 32'874;
    constexpr double kYear2100 = 73'051;
    const Value days = to_number(cell);
    return rules_.unit == TimeUnit::kAuto && days.is_number() && days.number() >= kYear1990 &&
           days.number() < kYear2100;
  }

  static Flaw without_time(std::string cause, Value cell) {
    if (!needs_date_order(cell)) {
      return {std::move(cause)};
    }
    return {fmt::format("{} may have the day, the month or the year first; set the source's "
                        "`date_order` to `day_first`, `month_first` or `year_first`",
                        printable(to_json(cell))),
            true};
  }

  RowSettings settings_;
  std::string name_;
  TimeRules rules_;
  bool has_begun_ = false;
  std::vector<std::string> keys_;
  bool may_be_local_ = false;
  std::optional<Time> last_;
};

class RowReader : public TimedRows {
 public:
  // Where the last row or flaw began.
  virtual std::uint64_t line() const = 0;
};

class JsonRows final : public RowReader {
 public:
  JsonRows(textfile::LineReader& lines, const RowSettings& settings)
      : values_(lines, !settings.engine.plan().sources[settings.source].each.empty()),
        clock_(settings),
        parser_(settings.engine.plan().limits.depth) {
    lines.require_text();
  }

  Next next() override {
    const auto text = values_.next();
    if (!text || !*text) {
      return without_text<Next>(text);
    }
    const std::string_view json = **text;
    const Arena::Scope scope(arena_);
    const Result<Value, Unreadable> row = parser_.parse(json, arena_);
    if (!row) {
      return Flaw{row.error().cause};
    }
    return clock_.timed({.json = json}, *row, dotted_member(*row, clock_.name()), line());
  }

  std::uint64_t line() const override { return values_.line(); }

 private:
  textfile::JsonLines values_;
  RowClock clock_;
  JsonParser parser_;
  Arena arena_;
};

class CsvRows final : public RowReader {
 public:
  CsvRows(textfile::LineReader& lines, const RowSettings& settings)
      : plan_(settings.engine.plan()),
        source_(plan_.sources[settings.source]),
        warn_(settings.warn),
        clock_(settings),
        sheet_(lines, {settings.notation, "--decimal or the source's `decimal`",
                       "--date-order or the source's `date_order`", settings.warn}) {}

  Next next() override {
    if (!columns_) {
      if (const Status read = read_header(); !read) {
        return Flaw{read.error().message, true};
      }
    }
    const auto values = sheet_.next();
    if (!values || values->empty()) {
      return values ? Next(std::nullopt) : values.error();
    }
    const Value time = time_column_ < values->size() ? (*values)[time_column_] : Value::absent();
    if (time.is(Type::kDouble)) {
      warn_if_rounded(sheet_.cells()[time_column_]);
    }
    const Value fields = columns_->fields_of(*values);
    return clock_.timed({.fields = fields}, fields, time, line());
  }

  std::uint64_t line() const override { return sheet_.line(); }

 private:
  Status read_header() {
    if (const Status read =
            sheet_.read_header(names_read(plan_, source_, clock_.column()), clock_.name());
        !read) {
      return read;
    }
    const std::vector<std::string_view> names(sheet_.names().begin(), sheet_.names().end());
    columns_.emplace(names, plan_, source_);
    time_column_ = std::ranges::find(names, clock_.name()) - names.begin();
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (const std::optional<textfile::Use> use = special_use(names[column], plan_, source_)) {
        sheet_.set_use(column, *use);
      } else if (column == time_column_) {
        sheet_.set_use(column, textfile::Use::kTime);
      }
    }
    if (clock_.column() && !names.empty() && time_column_ == names.size()) {
      const std::optional<std::string_view> closest = closest_word(clock_.name(), names);
      return Error{"there is no column `" + clock_.name() + "` for --arrival" +
                   (closest ? "; did you mean `" + printable(*closest) + "`?" : "")};
    }
    for (const std::string& warning : missing_columns(names, source_)) {
      warn_(warning);
    }
    return {};
  }

  // A spreadsheet saves 1773130500123 as it shows it: 1.77313E+12.
  void warn_if_rounded(std::string_view cell) {
    constexpr std::size_t kDigitsOfSeconds = 10;
    if (cell.find("E+") <= kDigitsOfSeconds && !std::exchange(warned_of_rounding_, true)) {
      warn_(
          fmt::format("the time `{}` seems to have lost digits; save that column as whole numbers",
                      printable(cell)));
    }
  }

  const plan::Plan& plan_;
  const plan::Source& source_;
  std::function<void(std::string_view)> warn_;
  RowClock clock_;
  textfile::Sheet sheet_;
  std::optional<Columns> columns_;
  std::size_t time_column_ = 0;
  bool warned_of_rounding_ = false;
};

// The rows in the order in which they happened. One that is older than an earlier one, or has no
// time, arrives with that one, unless a column states its arrival.
class RowArrivals final : public Arrivals {
 public:
  RowArrivals(std::unique_ptr<RowReader> reader, bool is_pipe, const RowSettings& settings)
      : reader_(*reader),
        rows_(with_repeated_hours(oldest_first(std::move(reader), is_pipe, settings.warn))),
        source_(settings.source),
        states_arrival_(settings.arrival_column.has_value()) {}

  Next next() override {
    line_.reset();
    const TimedRows::Next read = rows_->next();
    if (!read || !*read) {
      return read ? Next(std::nullopt) : read.error();
    }
    TimedRow timed = **read;
    latest_ = states_arrival_ ? timed.time : std::max(latest_, timed.time);
    if (!latest_) {
      return Flaw{
          fmt::format("the source's `time` reads no time from line {}, the oldest", timed.line)};
    }
    line_ = timed.line;
    timed.row.source = source_;
    timed.row.believe_time = !states_arrival_;
    timed.row.arrival = timed.repeat > 0 && !states_arrival_ ? timed.time : std::nullopt;
    return std::optional(Arrival{*latest_, timed.row});
  }

  std::uint64_t line() const override { return line_ ? *line_ : reader_.line(); }

 private:
  const RowReader& reader_;
  std::unique_ptr<TimedRows> rows_;
  std::size_t source_;
  bool states_arrival_;
  std::optional<Time> latest_;
  std::optional<std::uint64_t> line_;  // Of the last arrival, which may have been read long before.
};

}  // namespace

std::unique_ptr<Arrivals> captured_arrivals(textfile::LineReader& lines, DateOrder date_order) {
  return std::make_unique<CapturedArrivals>(lines, date_order);
}

std::unique_ptr<Arrivals> json_rows(textfile::LineReader& lines, const RowSettings& settings) {
  return std::make_unique<RowArrivals>(std::make_unique<JsonRows>(lines, settings), !lines.size(),
                                       settings);
}

std::unique_ptr<Arrivals> csv_rows(textfile::LineReader& lines, const RowSettings& settings) {
  return std::make_unique<RowArrivals>(std::make_unique<CsvRows>(lines, settings), !lines.size(),
                                       settings);
}

}  // namespace weir::replay
