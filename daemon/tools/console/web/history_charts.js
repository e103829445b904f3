// One key of a history table over weeks or months: a chart for each quantity, with its limits.

import { remember, route } from "./address.js";
import { makeChart } from "./chart.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { slowPart } from "./job.js";
import { card, choice, empty, prose, searchBox, words } from "./parts.js";

const LONG_STRETCHES = {
  "24h": "Last day",
  "7d": "Last week",
  "30d": "Last 30 days",
  "90d": "Last 90 days",
  "365d": "Last year",
  "3650d": "All of it",
};
const KEYS_OFFERED = 200;
const MOST_CHARTS = 12;

/**
 * @param {KeyHistory} history
 * @param {string} quantity
 * @returns {Picture}
 */
function pictureOf({ readings, quantities, limits, periods, since, until }, quantity) {
  /** @type {Series[]} */
  const columns = readings.series
    .filter(({ name }) => quantities[name] === quantity)
    .map(({ name, points }) => ({
      name,
      kind: "",
      used: true,
      part: readings.step,
      points: points.map(([at, lowest, mean, highest]) => [at, mean, lowest, highest]),
    }));
  /** @type {Series[]} */
  const lines = limits
    .filter((each) => each.quantity === quantity && each.points.some(([, value]) => value !== null))
    .map(({ name, points }) => ({
      name,
      kind: "limit",
      used: true,
      part: 0,
      points: points.map(([at, value]) => [at, value === null ? NaN : value]),
    }));
  const from = Math.max(since, Math.min(...columns.map(({ points }) => points[0][0])));
  return { series: [...columns, ...lines], periods, from, until };
}

/**
 * @param {KeyHistory} history
 * @param {number} from
 */
function caveatOf({ log_begins: begins }, from) {
  const known =
    begins === null ? "The alarm log is empty" : `The alarm log begins at ${format.time(begins)}`;
  return begins !== null && begins <= from
    ? ""
    : `${known}. Earlier alarms and changes of a limit are not known.`;
}

/**
 * @param {URLSearchParams} query
 * @returns {View}
 */
export function chartsPart(query) {
  const [controls, cards, whole] = [h("div", "row pickers"), h("div", "stack"), h("div", "stack")];
  const keys = h("select", { "aria-label": "Key", onchange: () => load() });
  const stretch = choice("How far back", LONG_STRETCHES, query.get("back") || "90d", () => load());
  let charts = /** @type {ReturnType<typeof makeChart>[]} */ ([]);
  let table = "";

  function closeCharts() {
    charts.forEach((chart) => chart.close());
    charts = [];
  }

  /** @param {KeyHistory} history */
  function drawCharts(history) {
    const hasLimit = (/** @type {string} */ name) =>
      Number(history.limits.some((limit) => limit.quantity === name));
    const all = Array.from(
      new Set(history.readings.series.map(({ name }) => history.quantities[name])),
    ).sort((left, right) => hasLimit(right) - hasLimit(left));
    const shown = all.slice(0, MOST_CHARTS);
    const pictures = shown.map((quantity) => pictureOf(history, quantity));
    const notes = [
      caveatOf(history, Math.min(...pictures.map(({ from }) => from))),
      all.length > shown.length ? `It leaves out ${all.slice(MOST_CHARTS).join(", ")}.` : "",
    ];
    closeCharts();
    charts = shown.map(makeChart);
    cards.replaceChildren(
      ...shown.map((quantity, index) => {
        const limit = history.limits.find((each) => each.quantity === quantity && each.unit);
        const [first, second] = pictures[index].series;
        const name = second ? quantity : first.name;
        return card(limit ? `${name} (${limit.unit})` : name, null, charts[index].element);
      }),
      shown.length
        ? h("p", "faint", notes.join(" ").trim())
        : h("div", "card", empty("This key has no numbers in this stretch.")),
    );
    charts.forEach((chart, index) => chart.draw(pictures[index]));
  }

  const question = () => ({ table, key: keys.value, back: stretch.value });
  const series = slowPart("series", cards, question, drawCharts);

  function load() {
    remember(question());
    series.ask();
  }

  /** @param {{tables: string[], table: string, keys: string[]}} stored */
  function drawPickers(stored) {
    table = stored.table;
    const all = stored.keys.sort(new Intl.Collator(undefined, { numeric: true }).compare);
    const offer = (/** @type {string} */ wanted, /** @type {string} */ part) => {
      const found = all.filter((key) => key.toLowerCase().includes(part.toLowerCase()));
      const first = found.slice(0, KEYS_OFFERED);
      const offered =
        found.includes(wanted) && !first.includes(wanted) ? [wanted, ...first] : first;
      keys.replaceChildren(
        ...offered.map((key) =>
          h("option", { value: key, selected: key === wanted }, key || "(no key)"),
        ),
      );
      series.element.hidden = !offered.length;
      if (offered.length) {
        load();
      }
    };
    const search = searchBox("Find a key", "", () => offer(words(search), words(search)));
    const names = Object.fromEntries(stored.tables.map((name) => [name, name]));
    const tables = choice("Table", names, table, () => {
      location.hash = route("history", {
        table: tables.value,
        key: keys.value,
        back: stretch.value,
      });
    });
    controls.append(tables, ...(all.length > 20 ? [search] : []), keys, stretch);
    const how = "Nothing is kept yet. Give a pipeline an output such as `to: {table: hourly}`.";
    const reason = table ? "This table has no rows yet." : how;
    keys.hidden = stretch.hidden = !all.length;
    controls.hidden = !table;
    whole.append(controls, all.length ? series.element : h("p", "card empty", prose(reason)));
    offer(query.get("key") || "", "");
  }

  const list = slowPart("stored", whole, () => ({ table: query.get("table") }), drawPickers);
  list.ask();
  return { title: "History", element: list.element, close: closeCharts };
}
