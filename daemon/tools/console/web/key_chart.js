// A key's chart from the journal, as a card that keeps itself fresh.

import { address, remember } from "./address.js";
import { oneAtATime, post } from "./api.js";
import { makeChart } from "./chart.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { STRETCHES, card, choice, empty, failure, note, prose } from "./parts.js";

// Each answer runs the journal again, so the card rests in proportion to how long the last two
// took. One slow answer thus delays nothing.
const REST_PER_WORK = 9;
const LONGEST_REST_MS = 30000;
// A key's clock is always some seconds behind.
const NOTABLE_LAG_MS = 5 * 60000;

/**
 * Why each alert stands as it does.
 * @param {Why} why
 * @param {(alert: string) => import("./dom.js").Child} extra what to put under an alert's reasons
 */
export function verdictList(why, extra = () => null) {
  const items = why.alerts.map((each) =>
    h(
      "div",
      { class: "verdict", "data-id": each.alert },
      h("p", "summary", prose(each.summary)),
      h(
        "ul",
        "",
        each.reasons.map((reason) => h("li", "", prose(reason))),
      ),
      extra(each.alert),
    ),
  );
  return [
    ...why.notes.map((text) => note("warn", prose(text))),
    ...items,
    !items.length && empty("This pipeline has no alerts."),
  ];
}

/**
 * Readings and periods are both by the key's own clock, so the picture ends where that stands.
 * @param {Why} why
 * @returns {Picture}
 */
function pictureOf({ series, periods, state }) {
  const ends = series.flatMap(({ points }) => [points[0][0], points[points.length - 1][0]]);
  const until = Math.max(...ends, state ? Date.parse(state.clock) || 0 : 0);
  return { series, periods, from: Math.min(...ends, until - 10000), until };
}

/** @param {Why} why */
function footerText(why) {
  const lag = why.state ? Date.parse(why.until || "") - Date.parse(why.state.clock) : 0;
  const clock = `Times are by this key's clock, which is ${format.span(lag / 1000)} behind.`;
  return [
    why.running ? `As of ${format.time(Date.now())}.` : "Weir is not running.",
    ...(lag > NOTABLE_LAG_MS ? [clock] : []),
    ...why.horizon,
  ].join(" ");
}

/**
 * @param {{pipeline: string, key: string, back?: string}} subject `back` is the usual stretch
 * @param {(why: Why) => void} onAnswer
 */
export function keyChart({ pipeline, key, back = "1h" }, onAnswer) {
  const [trouble, footer] = [h("div"), h("footer", "faint", "Reading the journal…")];
  const chart = makeChart();
  const asked = address().query.get("back") || "";
  const stretch = choice("How far back", STRETCHES, asked in STRETCHES ? asked : back, () => {
    remember({ back: stretch.value });
    chart.reset();
    chart.element.classList.add("stale");
    show(footer, "Reading the journal…");
    reload();
  });
  let lastWork = 0;
  let restUntil = 0;
  let closed = false;

  const reload = oneAtATime(async (isStale) => {
    const began = performance.now();
    restUntil = Infinity; // A refresh meanwhile would make this answer stale, and so each slow one.
    /** @type {Why | Error} */
    const why = await post("why", { pipeline, key, back: stretch.value }).catch((error) => error);
    const work = performance.now() - began;
    const rest = Math.min(REST_PER_WORK * Math.min(work, lastWork), LONGEST_REST_MS);
    [lastWork, restUntil] = [work, performance.now() + rest];
    if (closed || isStale()) {
      return;
    }
    show(trouble, why instanceof Error && failure(why));
    chart.element.classList.toggle("stale", why instanceof Error);
    if (!(why instanceof Error)) {
      show(footer, h("span", "", prose(footerText(why))));
      chart.draw(pictureOf(why));
      onAnswer(why);
    }
  });

  return {
    element: card("Readings", stretch, trouble, chart.element, footer),
    reload,
    refresh: async () => (performance.now() < restUntil ? undefined : reload()),
    close() {
      closed = true;
      chart.close();
    },
  };
}
