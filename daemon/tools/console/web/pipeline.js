// One pipeline: its steps, and its keys a page at a time.

import { get, oneAtATime } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { badge, card, dropBadges, empty, keyLink, pager, table, tiles } from "./parts.js";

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
  const search = h("input", {
    type: "search",
    placeholder: "Find a key",
    "aria-label": "Find a key",
    oninput: () => turn(0),
  });
  let skip = 0;

  const listKeys = oneAtATime(async () => {
    const from = skip;
    /** @type {KeyPage} */
    const page = await get("keys", { pipeline: name, search: search.value, skip: String(from) });
    const rows = page.keys.map((key) => [
      keyLink(name, key.label),
      key.alerts && badge(key.alerts),
      `${format.span(key.silent_for)} ago`,
    ]);
    const nothing = search.value ? "No key contains that." : "No record has come yet.";
    show(
      keys,
      rows.length ? table("keys", ["Key", "Alerts", "Last record"], rows) : empty(nothing),
      pager(from, PAGE, page.matched, turn),
    );
  });

  /** @param {number} to */
  function turn(to) {
    skip = to;
    listKeys().catch(() => {}); // The next refresh reports it.
  }

  return {
    title: name,
    element: h(
      "div",
      "stack",
      h("div", "title", h("a", { href: "#" }, "Pipelines"), h("h1", "", name), drops),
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
            ["Alerts raised", format.number(live.alerts_raised), live.alerts_raised ? "bad" : ""],
            ["Keys", format.number(live.keys)],
            ["Records in", format.rate(live.in_per_second)],
            ["Records out", format.rate(live.out_per_second)],
            ["Memory", format.size(live.memory_bytes)],
          ]),
      );
    },
  };
}
