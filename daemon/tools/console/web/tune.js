// What other waits would have made of an alert, as `weir tune` finds it on the journal.

import { remember } from "./address.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { slowPart } from "./job.js";
import {
  STRETCHES,
  badge,
  button,
  card,
  choice,
  empty,
  prose,
  table,
  time,
  words,
} from "./parts.js";
import { tradeOff } from "./trade_off.js";

/** @param {Candidate} setting */
function settingRow(setting) {
  const added = setting.added_delay_seconds;
  const fault = (/** @type {number} */ count) => (count ? badge(String(count), "bad") : "0");
  return [
    (setting.current && badge("now")) || (setting.suggested && badge("suggested", "good")),
    setting.for,
    format.number(setting.alarms),
    format.number(setting.chatter),
    fault(setting.missed),
    fault(setting.stale),
    added !== null && (added < 0 ? "-" : "") + format.span(Math.abs(added)),
    setting.clear_for,
    setting.clear && h("code", "", setting.clear),
  ];
}

/**
 * A condition may have signs that mean something to YAML. JSON's quoting is YAML too.
 * @param {Record<string, string>} suggestion
 */
function yamlOf(suggestion) {
  return Object.entries(suggestion)
    .map(([name, value]) => `${name}: ${/[:#'"`[{]/.test(value) ? JSON.stringify(value) : value}`)
    .join("\n");
}

/** @param {Tuning} tuning */
function verdictCard(tuning) {
  const long = format.count(tuning.excursion_count, "long excursion");
  return card(
    "Verdict",
    null,
    h(
      "div",
      "verdict",
      h("p", "summary", prose(tuning.verdict)),
      tuning.suggestion && [
        h("p", "", `Put this in the alert ${tuning.alert}, and reload:`),
        h("pre", "suggestion", yamlOf(tuning.suggestion)),
      ],
      h(
        "p",
        "faint",
        h("code", "", tuning.when),
        ` became true ${format.count(tuning.crossings, "time")}, with ${long} of `,
        `${format.span(tuning.long_seconds)} or more, in `,
        `${format.count(tuning.messages, "message")} since `,
        time(tuning.from),
        ".",
      ),
    ),
  );
}

/**
 * @param {URLSearchParams} query
 * @returns {View}
 */
export function tunePart(query) {
  const [whole, content, picture] = [h("div", "stack"), h("div", "stack"), h("div", "trade-off")];
  const key = h("input", {
    "aria-label": "Key",
    placeholder: "All keys",
    value: query.get("key") || "",
  });
  const stretch = choice("How far back", STRETCHES, query.get("back") || "24h");
  const alerts = h("select", { "aria-label": "Alert" });
  let tunable = /** @type {{alert: string, level: string}[]} */ ([]);
  let settings = /** @type {Candidate[]} */ ([]);

  const drawPicture = () =>
    show(picture, picture.clientWidth > 0 && tradeOff(settings, picture.clientWidth));
  const sizes = new ResizeObserver(drawPicture);
  sizes.observe(picture);

  /** @param {Tuning} tuning */
  function draw(tuning) {
    settings = tuning.candidates;
    const legend = h(
      "footer",
      "faint",
      "Each dot is a setting, and the line joins the best way to clear for each wait. " +
        "A cross missed a long excursion, or stayed raised after it.",
    );
    const headings = [
      "",
      "for",
      "Alarms",
      "Chatter",
      "Missed",
      "Stale",
      "Delay added",
      "clear_for",
      "clear",
    ];
    const listed = settings.filter((each) => each.best || each.current || each.suggested);
    content.replaceChildren(verdictCard(tuning));
    if (tuning.crossings > 0) {
      content.replaceChildren(
        h(
          "div",
          "split",
          card("Fewer alarms, or sooner ones", null, picture, legend),
          verdictCard(tuning),
        ),
        card("Settings", null, table("compact tried", headings, listed.map(settingRow))),
      );
      drawPicture();
    }
  }

  const question = () =>
    Object.assign({ key: words(key), back: stretch.value }, tunable[alerts.selectedIndex]);
  const result = slowPart("tune", content, question, draw);

  function load() {
    remember(question());
    result.ask();
  }

  /** @param {{alerts: typeof tunable}} answer */
  function drawPickers(answer) {
    tunable = answer.alerts;
    if (!tunable.length) {
      show(
        whole,
        h("div", "card", empty("No alert has a condition, so there is nothing to tune.")),
      );
      return;
    }
    alerts.append(
      ...tunable.map(({ alert, level }) => h("option", "", level ? `${alert}, ${level}` : alert)),
    );
    const isAsked = (/** @type {typeof tunable[0]} */ { alert, level }) =>
      alert === query.get("alert") && level === (query.get("level") || level);
    alerts.selectedIndex = Math.max(0, tunable.findIndex(isAsked));
    alerts.onchange = key.onchange = stretch.onchange = load;
    whole.append(
      h("div", "row pickers", alerts, key, stretch, button("Tune again", load)),
      result.element,
    );
    load();
  }

  const list = slowPart("tunable", whole, () => ({}), drawPickers);
  list.ask();
  return { title: "Tuning", element: list.element, close: () => sizes.disconnect() };
}
