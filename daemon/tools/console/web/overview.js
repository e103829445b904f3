// The daemon at a glance: its figures, its problems and its pipelines.

import { get } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { makeGraph } from "./graph.js";
import { card, problemNote, tiles } from "./parts.js";

/** @param {Status} status */
function figures(status) {
  const sum = (/** @type {number[]} */ numbers) => numbers.reduce((total, each) => total + each, 0);
  const raised = sum(status.pipelines.map((each) => each.alerts_raised));
  const dropped = sum(Object.values(status.drops));
  const connected = status.brokers.filter((broker) => broker.connected).length;
  return tiles([
    ["Alarms raised", format.number(raised), raised ? "bad" : ""],
    ["Messages in", format.rate(status.messages_per_second)],
    ["Published", format.rate(status.published_per_second)],
    ["Dropped", format.number(dropped), dropped ? "warn" : ""],
    ["Queued", format.number(status.queued)],
    [
      "Brokers up",
      `${connected} of ${status.brokers.length}`,
      connected < status.brokers.length ? "bad" : "",
    ],
  ]);
}

/** @returns {View} */
export function overviewView() {
  const top = h("div", "stack");
  const since = h("span", "faint");
  const graph = makeGraph();
  return {
    title: "Pipelines",
    element: h("div", "stack", top, card("Pipelines", since, graph.element)),
    async refresh() {
      const [status, plan] = /** @type {[Status, Plan]} */ (
        await Promise.all([get("status"), get("plan")])
      );
      show(top, figures(status), status.problems.map(problemNote));
      show(
        since,
        `Up ${format.span(status.uptime)} · journal ${format.size(status.disk.journal_bytes)}`,
      );
      graph.draw(plan, status);
    },
    close: graph.close,
  };
}
