#include "textfile/cell_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/scanner.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"
#include "codec/formats.h"
#include "textfile/year_place.h"

namespace weir::textfile {
namespace {

using plan::Decimal;

// Whether the point of a plain number could be grouping its thousands.
bool may_be_grouped(std::string_view number) {
  return number.size() >= 5 && number.size() <= 8 && number[number.size() - 4] == '.';
}

// `192.168.100.200` and `1.200.300` are rarely numbers, so they prove no decimal comma.
bool is_dotted_name(std::string_view text) {
  return std::ranges::count(text, '.') > 1 && text.find(',') == std::string_view::npos;
}

bool starts_with_year(std::string_view text) {
  Scanner in(text);
  return in.number(4, 4) && in.skip("-/") && in.number(1, 2);
}

std::string about_cell(std::string_view column, std::string_view text, std::string_view problem) {
  return fmt::format("`{}` in column `{}` {}", printable(text, 60), printable(column), problem);
}

std::string_view first_part(DateOrder order) {
  constexpr auto kParts = std::to_array<std::string_view>({"", "day", "month", "year"});
  return kParts.at(static_cast<std::size_t>(order));
}

Value key_of(std::string_view text) {
  const Value spelled = codec::spelled_value(text);
  return spelled.is(Type::kText) || to_text(spelled) != text ? Value::text(text) : spelled;
}

}  // namespace

CellReader::CellReader(SheetSettings settings, char separator, Survey survey)
    : settings_(std::move(settings)), separator_(separator), survey_(std::move(survey)) {}

Result<Value> CellReader::read(std::size_t index, std::string_view text, bool quoted,
                               Arena& arena) {
  Column& column = columns_[index];
  if (text.empty()) {
    return Value();
  }
  // How a spreadsheet is told to keep leading zeros.
  if (text.size() > 2 && text.starts_with("=\"") && text.ends_with('"')) {
    return Value::text(text.substr(2, text.size() - 3));
  }
  if (column.use == Use::kText || column.use == Use::kKey) {
    return column.use == Use::kText ? Value::text(text) : key_of(text);
  }
  if (!Scanner(text.substr(0, 1)).letters().empty()) {
    return read_words(column, text, quoted);
  }
  if (const Value number = parse_number(text); !number.is_null()) {
    if (codec::is_identifier(text, number)) {
      return Value::text(text);
    }
    if (number.is(Type::kInt) || column.mark == Decimal::kPoint ||
        (column.mark == Decimal::kAuto && column.marks.has(Decimal::kPoint) &&
         !may_be_grouped(text))) {
      column.has_numbers = true;
      return number;
    }
  } else if (starts_with_year(text)) {
    return Value::text(text);
  }
  if (codec::resembles_unordered_date(text) ||
      (column.use == Use::kTime && may_start_with_short_year(text))) {
    return read_date(column, text, arena);
  }
  const codec::NumberReadings readings(text);
  return readings.any().is_null() ? read_words(column, text, quoted)
                                  : read_number(column, text, readings);
}

Result<Value> CellReader::read_number(Column& column, std::string_view text,
                                      const codec::NumberReadings& readings) {
  const Decimal given = settings_.notation.decimal;
  note_mark(column, text, readings);
  if (is_dotted_name(text)) {
    const bool is_number =
        std::ranges::count(text, '.') != 3 && separator_ != ',' &&
        (given != Decimal::kAuto ? given : settle_mark(column, text)) == Decimal::kComma;
    return is_number ? readings.comma : Value::text(text);
  }
  column.has_numbers = true;
  if (given != Decimal::kAuto) {
    column.mark = given;
    return readings.under(given).is_null() ? read_words(column, text, false)
                                           : readings.under(given);
  }
  if (readings.differ() && column.mark == Decimal::kAuto) {
    column.mark = settle_mark(column, text);
  }
  const Value number = readings.differ() || column.mark != Decimal::kAuto
                           ? readings.under(column.mark)
                           : readings.any();
  if (!number.is_null() && (!readings.differ() || column.mark != Decimal::kAuto)) {
    return number;
  }
  if (column.use == Use::kUnread) {
    return Value::text(text);
  }
  return Error{about_cell(
      column.name, text,
      fmt::format("{}; set {} to `point` or `comma`",
                  number.is_null() ? "has another decimal mark than earlier numbers were read with"
                                   : "may have a decimal mark or grouped thousands",
                  settings_.decimal_setting))};
}

Decimal CellReader::settle_mark(Column& column, std::string_view text) {
  const bool has_point = text.find('.') != std::string_view::npos;
  const Decimal written = has_point ? Decimal::kPoint : Decimal::kComma;
  // Three decimals are common, and must not hold up a pipe or cost a second pass.
  if (has_point && !marks_.has(Decimal::kComma) && (separator_ == ',' || marks_.any())) {
    return Decimal::kPoint;
  }
  survey_until([&] { return column.marks.any(); });
  if (column.marks.any() || marks_.sole() == written) {
    return column.marks.any() ? column.marks.sole() : written;
  }
  const bool is_usual = has_point || separator_ == ';';
  const Decimal mark = marks_.sole() == Decimal::kAuto && is_usual ? written : marks_.sole();
  if (mark != Decimal::kAuto && (mark != Decimal::kPoint || !has_point || separator_ == ';')) {
    warn_once(column, text,
              fmt::format("is read with {}; if that is wrong, set {} to `{}`",
                          mark == written ? "a decimal mark" : "grouped thousands",
                          settings_.decimal_setting, mark == Decimal::kPoint ? "comma" : "point"));
  }
  return mark;
}

// Becomes text that starts with the year, which every reader of times takes in one way.
Result<Value> CellReader::read_date(Column& column, std::string_view text, Arena& arena) {
  const bool has_time = text.find(':') != std::string_view::npos;
  // A part may well be numbered 10/11/12.
  if (column.use != Use::kTime && !has_time && text.size() - text.find_last_of("/-") <= 4) {
    return Value::text(text);
  }
  if (const Status sought = seek_year(column, text); !sought) {
    return sought.error();
  }
  if (column.order == DateOrder::kAuto) {
    note_order(column, text);
    if (!column.orders.any() &&
        !read_time(Value::text(text), {.date_order = DateOrder::kDayFirst})) {
      return Value::text(text);
    }
    column.order = settle_order(column);
  }
  const auto reading = read_time(Value::text(text), {.date_order = column.order});
  if (!reading) {
    const std::string problem =
        column.order == DateOrder::kAuto
            ? fmt::format(
                  "may have the day or the month first; set {} to `day_first` or `month_first`",
                  settings_.date_order_setting)
            : fmt::format("is no date with the {} first, as the column is read",
                          first_part(column.order));
    if (column.use == Use::kTime &&
        (needs_date_order(Value::text(text)) || read_time(Value::text(text)))) {
      return Error{about_cell(column.name, text, problem)};
    }
    warn_once(column, text, problem);
    return Value::text(text);
  }
  constexpr std::size_t kDateLength = 10;
  date_.clear();
  append_time(date_, reading->time);
  date_.resize(has_time ? date_.size() - (reading->zone_assumed ? 1 : 0) : kDateLength);
  return Value::text(arena.copy(date_));
}

Status CellReader::seek_year(Column& column, std::string_view text) {
  using Answer = YearPlace::Answer;
  if (settings_.notation.date_order != DateOrder::kAuto) {
    column.order = settings_.notation.date_order;
    return {};
  }
  if (!may_start_with_short_year(text) || std::exchange(column.year_sought, true)) {
    return {};
  }
  const auto index = static_cast<std::size_t>(&column - columns_.data());
  YearPlace place;
  survey_([&](codec::Cells cells) {
    place.note(index < cells.size() ? cells[index] : "");
    return place.answer() == Answer::kUnknown;
  });
  if (place.answer() == Answer::kFirst) {
    column.order = DateOrder::kYearFirst;
    warn_once(column, text,
              fmt::format("is read with the year first; if that is wrong, set {}",
                          settings_.date_order_setting));
  } else if (text[2] == '.') {
    column.order = DateOrder::kDayFirst;
  } else if (place.answer() == Answer::kUnknown && column.use == Use::kTime) {
    return Error{about_cell(column.name, text,
                            fmt::format("may have the year first or last; set {}, as in "
                                        "`date_order: year_first`, `day_first` or `month_first`",
                                        settings_.date_order_setting))};
  }
  return {};
}

DateOrder CellReader::settle_order(Column& column) {
  survey_until([&] { return column.orders.any(); });
  return (column.orders.any() ? column.orders : orders_).sole();
}

Value CellReader::read_words(Column& column, std::string_view text, bool quoted) {
  // R tells the text "NA" from a missing value by its quotes.
  if (codec::spells_no_value(text) && (!quoted || text != "NA" || column.has_numbers)) {
    return {};
  }
  const Value truth = codec::spelled_value(text);
  if (truth.is(Type::kBool)) {
    return truth;
  }
  if (!column.warned && column.use == Use::kValue &&
      (column.has_numbers || codec::resembles_number(text)) &&
      (!settings_.may_hold_durations || !parse_duration(text))) {
    warn_once(column, text, "is no number; such cells stay text, which is null in arithmetic");
  }
  return Value::text(text);
}

void CellReader::note_mark(Column& column, std::string_view text,
                           const codec::NumberReadings& readings) {
  if (readings.point.is_null() != readings.comma.is_null() && !is_dotted_name(text)) {
    const Decimal mark = readings.point.is_null() ? Decimal::kComma : Decimal::kPoint;
    column.marks.note(mark);
    marks_.note(mark);
  }
}

void CellReader::note_order(Column& column, std::string_view text) {
  const auto reads = [&](DateOrder order) {
    return read_time(Value::text(text), {.date_order = order}).has_value();
  };
  if (const bool day_first = reads(DateOrder::kDayFirst);
      day_first != reads(DateOrder::kMonthFirst)) {
    const DateOrder order = day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
    column.orders.note(order);
    orders_.note(order);
  }
}

void CellReader::survey_until(const std::function<bool()>& settled) {
  if (surveyed_all_ || settled()) {
    return;
  }
  survey_([&](codec::Cells cells) {
    for (std::size_t i = 0; i < std::min(cells.size(), columns_.size()); ++i) {
      Column& column = columns_[i];
      if (column.use == Use::kText || column.use == Use::kKey) {
        continue;
      }
      if (codec::resembles_unordered_date(cells[i])) {
        note_order(column, cells[i]);
      } else if (!column.marks.any()) {
        note_mark(column, cells[i], codec::NumberReadings(cells[i]));
      }
    }
    return !settled();
  });
  surveyed_all_ = !settled();
}

void CellReader::warn_once(Column& column, std::string_view text, std::string_view problem) const {
  if (column.use != Use::kUnread && !std::exchange(column.warned, true)) {
    settings_.warn(about_cell(column.name, text, problem));
  }
}

}  // namespace weir::textfile
