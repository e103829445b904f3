// The record of a period: its alarms on the page, and all of it as a file.

import { remember } from "./address.js";
import { post } from "./api.js";
import { download, h, show } from "./dom.js";
import * as format from "./format.js";
import { slowPart } from "./job.js";
import { badge, button, card, choice, empty, failure, note, table, time } from "./parts.js";

const MONTHS_OFFERED = 13; // The alarm log reaches no further back.
const FILE_TYPES = { html: "text/html", csv: "text/csv" };
/** @type {Record<string, string>} */
const MEASURES = {
  alarms_per_10_minutes: "Alarms in 10 minutes",
  flood_percent: "Time in flood",
  ten_worst_percent: "Share of the ten worst",
  chattering: "Chattering",
  stale: "Raised for over 24 hours",
  severity_spread: "Spread of severities",
  time_to_acknowledge: "Time to acknowledge",
};

function periods() {
  const now = new Date();
  const months = Array.from({ length: MONTHS_OFFERED }, (_, back) => {
    const first = new Date(now.getFullYear(), now.getMonth() - back);
    return [
      `${first.getFullYear()}-${String(first.getMonth() + 1).padStart(2, "0")}`,
      first.toLocaleDateString(undefined, { month: "long", year: "numeric" }),
    ];
  });
  const recent = { "24h": "Last day", "7d": "Last week", "30d": "Last 30 days" };
  return Object.assign(recent, Object.fromEntries(months));
}

/**
 * @param {string} since
 * @param {string | null} until
 */
function lengthText(since, until) {
  return until ? format.span((Date.parse(until) - Date.parse(since)) / 1000) : "not over";
}

/** @param {AlarmReport["health"]} health */
function healthTable({ measures }) {
  const rows = measures.map(({ name, text, target, met }) => [
    MEASURES[name] || name,
    h("strong", "", text),
    h("span", "faint", target),
    met !== null && badge(met ? "met" : "missed", met ? "good" : "warn"),
  ]);
  return table("measures", ["Measure", "Value", "Target", ""], rows);
}

/** @param {AlarmReport["health"]} health */
function worstList({ worst }) {
  const items = worst.map(({ alert, key, alarms }) =>
    h(
      "li",
      "",
      h("span", "", h("strong", "", key), " ", h("span", "faint", alert)),
      h("span", "", format.number(alarms)),
      h("progress", { max: worst[0].alarms, value: alarms, "aria-hidden": "true" }),
    ),
  );
  return items.length ? h("ol", "worst", items) : empty("No alarm was announced.");
}

/** @param {Excursion} excursion */
function excursionRow(excursion) {
  const { began, ended, ending, held_by: heldBy, told, actions } = excursion;
  return [
    time(began),
    [h("strong", "", excursion.key), " ", h("span", "faint", excursion.alert)],
    excursion.no_data ? badge("no data") : badge(excursion.severity),
    lengthText(began, ended) + (ending ? ` (${ending})` : ""),
    [
      heldBy && h("p", "", `Held back by ${heldBy}`),
      told.length > 0 && h("p", "", `Told ${told.join(", ")}`),
      ...actions.map(({ event, by, why }) => h("p", "", `${event} by ${by}${why && `: ${why}`}`)),
    ],
  ];
}

/** @param {{excursion_count: number, report: AlarmReport}} answer */
function reportParts({ excursion_count: count, report }) {
  const listed = report.other_excursions.reverse();
  const outages = report.outages
    .reverse()
    .map(({ event, cause, since, until }) => [
      time(since),
      event === "down" ? "Weir was down" : "Weir could not hear",
      lengthText(since, until),
      h("span", "faint", cause),
    ]);
  const headings = ["Began", "Alarm", "Severity", "Lasted", "People"];
  return [
    ...report.caveats.map((text) => note("info", text)),
    h(
      "div",
      "split",
      card("Health of the alarm system", null, healthTable(report.health)),
      card(
        "Most alarms",
        h("span", "faint", `of ${format.number(report.health.alarms)}`),
        worstList(report.health),
      ),
    ),
    card(
      "Excursions",
      null,
      listed.length ? table("excursions", headings, listed.map(excursionRow)) : empty("None."),
      count > listed.length &&
        h(
          "footer",
          "faint",
          `The last ${listed.length} of ${format.number(count)}. The file has all.`,
        ),
    ),
    outages.length > 0 &&
      card("Outages", null, table("excursions", ["Began", "What", "Lasted", "Cause"], outages)),
  ];
}

/**
 * @param {URLSearchParams} query
 * @returns {View}
 */
export function reportPart(query) {
  const [content, trouble] = [h("div", "stack"), h("div")];
  const period = choice("Period", periods(), query.get("period") || "30d", () => {
    remember({ period: period.value });
    summary.ask();
  });
  const question = () => ({
    [period.value.includes("-") ? "month" : "since"]: period.value,
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  const summary = slowPart("report", content, question, (answer) =>
    show(content, reportParts(answer)),
  );

  const downloads = Object.entries(FILE_TYPES).map(([kind, type]) => {
    const save = button(`Download ${kind.toUpperCase()}`, async () => {
      const name = `weir-report-${period.value}.${kind}`;
      save.disabled = true;
      show(trouble);
      try {
        const { text } = await post("report", Object.assign(question(), { format: kind }));
        download(name, type, text);
      } catch (error) {
        show(trouble, failure(error));
      }
      save.disabled = false;
    });
    return save;
  });

  summary.ask();
  const more = h("span", "faint", "The files also hold each sensor's readings by day.");
  const pickers = h("div", "row pickers", period, downloads, more);
  return { title: "Report", element: h("div", "stack", pickers, trouble, summary.element) };
}
