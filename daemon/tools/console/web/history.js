// The view that looks far back. Each of its parts asks only when it is opened or changed.

import { route } from "./address.js";
import { h } from "./dom.js";
import { chartsPart } from "./history_charts.js";
import { reportPart } from "./report.js";
import { tunePart } from "./tune.js";

/** @type {Record<string, (query: URLSearchParams) => View>} */
const PARTS = { charts: chartsPart, report: reportPart, tune: tunePart };
const TITLES = { charts: "Charts", report: "Report", tune: "Tuning" };

/**
 * @param {URLSearchParams} query
 * @returns {View}
 */
export function historyView(query) {
  const chosen = Object.keys(PARTS).find((name) => name === query.get("tab")) || "charts";
  const part = PARTS[chosen](query);
  const tabs = Object.entries(TITLES).map(([tab, text]) =>
    h("a", { href: route("history", { tab }), "aria-current": tab === chosen && "page" }, text),
  );
  const heading = h("div", "heading", h("h1", "", "History"), h("div", "tabs", tabs));
  return Object.assign(part, { element: h("div", "stack", heading, part.element) });
}
