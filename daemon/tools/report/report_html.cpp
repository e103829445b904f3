#include <fmt/format.h>

#include <algorithm>

#include "base/plural.h"
#include "base/value_text.h"
#include "report/event_words.h"
#include "report/key_chart.h"
#include "report/page_style.h"
#include "report/report.h"

namespace weir::report {
namespace {

// Listing more would fill many sheets with rows that nobody reads.
bool page_lists_rows(const TableRecord& table) {
  constexpr std::size_t kRowsADay = 4;
  constexpr std::size_t kRowsAKey = 200;
  return table.lists_rows && std::ranges::all_of(table.keys, [&](const KeyRecord& key) {
           return key.row_count() <= std::max(kRowsAKey, kRowsADay * key.days.size());
         });
}

std::string cell_reading(Value value) {
  if (value.is_null()) {
    return "–";
  }
  return value.is(Type::kDouble) ? reading_text(value.as_double()) : to_text(value);
}

std::string summary_text(const Summary& summary) {
  if (summary.count == 0 || summary.min == summary.max) {
    return summary.count == 0 ? "–" : reading_text(summary.min);
  }
  return fmt::format("{} / {} / {}", reading_text(summary.min), reading_text(summary.mean),
                     reading_text(summary.max));
}

std::string spaced(std::string event) {
  std::ranges::replace(event, '_', ' ');
  return event;
}

Markup verdict_of(const Measure& measure) {
  if (!measure.is_met) {
    return Markup::tag(R"(<span class="faint">{}</span>)",
                       measure.target.empty() ? "" : "not judged");
  }
  return *measure.is_met ? Markup::tag(R"(<span class="good">met</span>)")
                         : Markup::tag(R"(<span class="bad">not met</span>)");
}

class HtmlReport {
 public:
  explicit HtmlReport(const Report& report) : report_(report), period_(report.period) {}

  std::string write() && {
    write_opening();
    write_health();
    for (std::size_t i = 0; i < report_.tables.size(); ++i) {
      write_overview(i, report_.tables[i]);
    }
    write_outages();
    write_changes();
    if (report_.tables.empty() || !report_.other_excursions.empty()) {
      page_.add("<h2>{}</h2>\n", report_.tables.empty() ? "Excursions" : "Other excursions");
      write_excursions(report_.other_excursions, "");
    }
    for (std::size_t i = 0; i < report_.tables.size(); ++i) {
      write_keys(i, report_.tables[i]);
    }
    page_.add("</body>\n</html>\n");
    return std::move(page_).take();
  }

 private:
  // `headings` are the cells of its first row.
  void write_table(std::string_view style, const Markup& headings, const Markup& rows) {
    if (rows.empty()) {
      page_.add("<p class=\"faint\">None.</p>\n");
    } else {
      page_.add("<table class=\"{}\"><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table>\n",
                style, headings, rows);
    }
  }

  void write_opening() {
    const std::string days = fmt::format("{} to {}", period_.date_text(period_.since()),
                                         period_.date_text(period_.until() - 1));
    page_.add(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Record of {0}</title>
{1}
</head>
<body>
<h1>Record of {0}</h1>
<p class="faint">From {2} until {3}. Times and days are those of {4}. Made by Weir at {5}.</p>
)",
              days, Markup::tag(kPageStyle), period_.time_text(period_.since()),
              period_.time_text(period_.until()), period_.zone().name(),
              period_.time_text(report_.made));
    for (const std::string& caveat : report_.caveats) {
      page_.add("<p class=\"caveat\">{}</p>\n", caveat);
    }
  }

  void write_health() {
    const Health& health = report_.health;
    page_.add(
        "<h2>Health of the alarm system</h2>\n<p>{} announced, and {} held back. "
        "The targets are those of ISA-18.2 and EEMUA 191.</p>\n",
        counted(health.alarms, "alarm"), counted(health.held_back, "occurrence"));
    Markup rows;
    for (const Measure& measure : measures_of(health)) {
      rows.add(R"(<tr><td class="whole">{}<td class="whole"><b>{}</b><td class="whole">{})"
               "<td class=\"whole\">{}<td class=\"faint\">{}\n",
               measure.title, measure.value_text, measure.target, verdict_of(measure),
               measure.remark);
    }
    write_table("health", Markup::tag("<th>Measure<th>Value<th>Target<th>Verdict<th>Notes"), rows);
    write_sources("The worst", health.worst);
    write_sources("Chattering", health.chattering);
  }

  void write_sources(std::string_view title, const std::vector<Health::Source>& sources) {
    Markup rows;
    for (const Health::Source& source : sources) {
      rows.add(
          "<tr><td>{}<td>{}<td class=\"number\">{}<td class=\"number\">{:.1f}%\n", source.alert,
          source.key, source.alarms,
          100 * static_cast<double>(source.alarms) / static_cast<double>(report_.health.alarms));
    }
    if (!rows.empty()) {
      page_.add("<h3>{}</h3>\n", title);
      write_table(
          "sources",
          Markup::tag(R"(<th>Alert<th>Key<th class="number">Alarms<th class="number">Share)"),
          rows);
    }
  }

  void write_overview(std::size_t number, const TableRecord& table) {
    page_.add("<h2>{} <small>at a glance</small></h2>\n", table.name);
    Markup rows;
    for (std::size_t i = 0; i < table.keys.size(); ++i) {
      const KeyRecord& key = table.keys[i];
      const auto unheeded = std::ranges::count_if(key.excursions, [&](std::size_t place) {
        const Excursion& excursion = report_.alarms.excursions[place];
        return excursion.raised_at != kNever && excursion.acknowledgement() == nullptr;
      });
      const std::size_t gaps = key.days_without_data();
      rows.add(R"(<tr><td><a href="#key-{}-{}">{}</a><td class="number{}">{})"
               "<td class=\"number\">{}<td class=\"number\">{}\n",
               number, i, title_of(table, key), gaps > 0 ? " bad" : "",
               key.has_data() ? std::to_string(gaps) : "no data at all", key.excursions.size(),
               unheeded);
    }
    write_table("overview",
                Markup::tag(R"(<th>Key<th class="number">Days without data)"
                            R"(<th class="number">Excursions<th class="number">Not acknowledged)"),
                rows);
  }

  static std::string title_of(const TableRecord& table, const KeyRecord& key) {
    return key.key.empty() ? table.name : key_label(key.key);
  }

  std::string length_between(Time since, Time until) const {
    return rounded_length((until == kNever ? report_.made : until) - since);
  }

  void write_outages() {
    page_.add("<h2>When Weir was down or deaf</h2>\n");
    Markup rows;
    for (const Outage& outage : report_.alarms.outages) {
      rows.add("<tr><td class=\"whole\">{}<td class=\"whole\">{}<td class=\"whole\">{}<td>{}{}{}\n",
               period_.time_text(outage.since),
               outage.until == kNever ? "not over" : period_.time_text(outage.until),
               length_between(outage.since, outage.until), outage.event,
               outage.cause.empty() ? "" : ": ", outage.cause);
    }
    write_table("outages", Markup::tag("<th>From<th>Until<th>Length<th>What"), rows);
  }

  void write_changes() {
    page_.add("<h2>Changes of limits, reloads and shelves</h2>\n");
    Markup rows;
    for (const Change& change : report_.alarms.changes) {
      rows.add(R"(<tr><td class="whole">{}<td class="whole">{}<td class="name">{}<br>{})"
               "<td>{}<td class=\"name\">{}<td class=\"name\">{}\n",
               period_.time_text(change.at), spaced(change.event), change.subject, change.key,
               change.details, change.by, change.why);
    }
    write_table("changes", Markup::tag("<th>Time<th>Event<th>Of<th>Details<th>By<th>Why"), rows);
  }

  void write_keys(std::size_t number, const TableRecord& table) {
    const bool lists_rows = page_lists_rows(table);
    for (std::size_t i = 0; i < table.keys.size(); ++i) {
      const KeyRecord& key = table.keys[i];
      page_.add("<section id=\"key-{}-{}\">\n<h2><bdi>{}</bdi> <small>{}</small></h2>\n", number, i,
                title_of(table, key), key.key.empty() ? "" : table.name);
      if (!key.has_data()) {
        page_.add("<p class=\"bad\">No data in this period.</p>\n");
      }
      page_ += key_charts(report_, table, key);
      page_.add("<h4>Excursions</h4>\n");
      write_excursions(key.excursions, key_label(key.key));
      page_.add("<h4>By day <small>{}</small></h4>\n",
                lists_rows ? "" : "lowest / mean / highest of the day's rows");
      write_days(table, key, lists_rows);
      page_.add("</section>\n");
    }
  }

  void write_days(const TableRecord& table, const KeyRecord& key, bool lists_rows) {
    Markup headings = lists_rows ? Markup::tag("<th>Day") : Markup::tag("<th>Day<th>Rows");
    for (const std::string& column : table.columns) {
      headings.add("<th>{}", column);
    }
    Markup rows;
    for (std::size_t number = 0; number < key.days.size(); ++number) {
      const Day& day = key.days[number];
      const std::string date = period_.date_text(period_.day_start(number));
      if (day.status != Day::Status::kHasData) {
        rows.add("<tr class=\"none\"><td>{}<td colspan=\"{}\">{}\n", date,
                 table.columns.size() + (lists_rows ? 0 : 1), day.status_text());
      } else if (lists_rows) {
        add_rows(number, day, rows);
      } else {
        rows.add("<tr><td>{}<td>{}", date, day.row_count);
        for (const Summary& summary : day.summaries) {
          rows.add("<td>{}", summary_text(summary));
        }
      }
    }
    write_table("days", headings, rows);
  }

  void add_rows(std::size_t number, const Day& day, Markup& rows) const {
    for (const DayRow& row : day.rows) {
      rows.add("<tr><td>{}{}", period_.date_text(period_.day_start(number)), hours_of(row, number));
      for (const Value cell : row.cells) {
        rows.add("<td>{}", cell_reading(cell));
      }
      rows.add("\n");
    }
  }

  // Nothing for a row that is exactly that day's.
  Markup hours_of(const DayRow& row, std::size_t day) const {
    const Time start = period_.day_start(day);
    const Time end = period_.day_end(day);
    if (row.end == end && (row.start == start || row.start == end)) {
      return {};
    }
    const auto text = [&](Time time) {
      return start <= time && time <= end ? period_.clock_text(time) : period_.time_text(time);
    };
    return Markup::tag(" <small>{}{}</small>", row.start == row.end ? "" : text(row.start) + " – ",
                       text(row.end));
  }

  Markup response_to(const Excursion& excursion) const {
    Markup response;
    if (!excursion.held_by.empty()) {
      response.add("<div>held back by {}{}</div>", excursion.held_by,
                   excursion.raised_at == kNever ? "" : " for a time");
    }
    if (!excursion.told.empty()) {
      response.add("<div>told {}</div>", fmt::format("{}", fmt::join(excursion.told, ", ")));
    }
    for (const Action& action : excursion.actions) {
      response.add("<div>{} by <b><bdi>{}</bdi></b> at {}{}<bdi>{}</bdi></div>", action.event,
                   action.by, period_.time_text(action.at), action.why.empty() ? "" : ": ",
                   action.why);
    }
    if (excursion.raised_at != kNever && excursion.acknowledgement() == nullptr) {
      response.add("<div class=\"bad\">not acknowledged</div>");
    }
    return response;
  }

  // A key is named if it is other than that of the heading above.
  void write_excursions(const std::vector<std::size_t>& places, const std::string& heading) {
    Markup rows;
    for (const std::size_t place : places) {
      const Excursion& each = report_.alarms.excursions[place];
      rows.add(R"(<tr><td class="whole">{}<br>{}<td class="whole">{}<br><small>{}</small>)"
               R"(<td class="name">{} <bdi>{}</bdi><br><small>{}{}</small>)"
               "<td class=\"name\">{}<td class=\"name\">{}\n",
               period_.time_text(each.began),
               each.ended == kNever ? "not over" : period_.time_text(each.ended),
               length_between(each.began, each.ended), each.ending, each.alert,
               each.label() == heading ? "" : each.label(),
               plan::kSeverityNames.at(static_cast<std::size_t>(each.severity)),
               each.no_data ? ", no data" : "", each.message, response_to(each));
    }
    write_table("excursions",
                Markup::tag("<th>From, until<th>Length<th>Alert<th>Message<th>Response"), rows);
  }

  const Report& report_;
  const Period& period_;
  Markup page_;
};

}  // namespace

std::string report_html(const Report& report) { return HtmlReport(report).write(); }

}  // namespace weir::report
