// One pipeline: its steps, and its keys a page at a time.

import { remember } from "./address.js";
import { get, oneAtATime } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import {
  age,
  badge,
  card,
  dropBadges,
  empty,
  keyLink,
  pager,
  searchBox,
  table,
  tiles,
  words,
} from "./parts.js";

const PAGE = 50; // As the server's.

/** @param {PlanPipeline} pipeline */
function outline(pipeline) {
  const part = (/** @type {string} */ name, /** @type {string[]} */ lines) =>
    lines.length > 0 && h("li", "", h("span", "step", name), h("pre", "", lines.join("\n")));
  return h(
    "ul",
    "lines outline",
    part("from", pipeline.from),
    part("by", pipeline.key),
    pipeline.steps.map((step, index) => part(`${index + 1} ${step.step}`, step.description)),
    part(
      "to",
      pipeline.to.flatMap((output) => output.topic || []),
    ),
  );
}

/**
 * @param {URLSearchParams} query
 * @returns {View}
 */
export function pipelineView(query) {
  const name = query.get("name") || "";
  const [figures, drops, steps, keys] = [h("div"), h("div", "row"), h("div"), h("div")];
  const search = searchBox("Find a key", query.get("search") || "", () => turn(0));
  let skip = Number(query.get("skip")) || 0;

  const listKeys = oneAtATime(async () => {
    const from = skip;
    /** @type {KeyPage} */
    const page = await get("keys", { pipeline: name, search: words(search), skip: String(from) });
    const rows = page.keys.map((key) => [
      keyLink(name, key.label),
      key.alerts && badge(key.alerts),
      age(key.age),
    ]);
    const labels = page.keys.map((key) => key.label);
    const nothing = words(search) ? "No key contains that." : "No record has come yet.";
    show(
      keys,
      rows.length ? table("keys", ["Key", "Alerts", "Last record"], rows, labels) : empty(nothing),
      pager(from, PAGE, page.matched, turn),
    );
  });

  /** @param {number} to */
  function turn(to) {
    skip = to;
    remember({ search: words(search), skip });
    listKeys().catch(() => {}); // The next refresh reports it.
  }

  return {
    title: name,
    element: h(
      "div",
      "stack",
      h("div", "title", h("a", { href: "#/pipelines" }, "Pipelines"), h("h1", "", name), drops),
      figures,
      h("div", "split", card("Keys", search, keys), card("Steps", null, steps)),
    ),
    async refresh() {
      const [status, plan] = /** @type {[Status, Plan, void]} */ (
        await Promise.all([get("status"), get("plan"), listKeys()])
      );
      const live = status.pipelines.find((each) => each.name === name);
      const pipeline = plan.pipelines.find((each) => each.name === name);
      show(steps, pipeline && outline(pipeline));
      show(drops, live && dropBadges(live.drops));
      show(
        figures,
        live &&
          tiles([
            ["Alarms raised", format.number(live.alerts_raised), live.alerts_raised ? "bad" : ""],
            ["Keys", format.number(live.keys)],
            ["Records in", format.rate(live.in_per_second)],
            ["Records out", format.rate(live.out_per_second)],
            ["Memory", format.size(live.memory_bytes)],
          ]),
      );
    },
  };
}
