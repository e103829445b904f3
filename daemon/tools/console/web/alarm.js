// One alarm, where a message's link leads: how it stands, its chart, why, and who was told.

import { alarmButtons } from "./actions.js";
import { route } from "./address.js";
import * as say from "./alarm_words.js";
import { get } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { keyChart, verdictList } from "./key_chart.js";
import { age, card, empty, prose, time, toneOf } from "./parts.js";

// Weir's own problems are alarms of this alert, whose pipeline is in no plan.
const OWN = "$weir";

/** @param {string} alert */
async function pipelineOf(alert) {
  /** @type {Plan} */
  const plan = await get("plan");
  const found = plan.pipelines.find((each) =>
    each.steps.some((step) => step.alerts.includes(alert)),
  );
  if (!found && alert !== OWN) {
    throw new Error(`The running configuration has no alert \`${alert}\`.`);
  }
  return found ? found.name : OWN;
}

/**
 * @param {Alarm} alarm
 * @param {Key} key
 * @param {Device | undefined} device
 * @param {() => unknown} changed
 */
function standing(alarm, key, device, changed) {
  const [word, moment] = say.momentOf(alarm);
  const fact = (/** @type {string} */ name, /** @type {Node} */ value) =>
    h("span", "", `${name} `, h("strong", "", value));
  return h(
    "section",
    `card standing ${toneOf(say.stateWord(alarm))}`,
    h(
      "div",
      "",
      h("div", "row", say.stateBadge(alarm), h("h2", "", say.alarmText(alarm) || alarm.alert)),
      h(
        "p",
        "moments faint",
        moment && fact(format.sentence(word), time(moment)),
        device && fact("Last reading", age(device.age)),
        alarm.reminds_at && fact("Next reminder", time(alarm.reminds_at)),
      ),
      say.remarks(alarm).map((text) => h("p", "remark", text)),
    ),
    h("div", "row buttons", alarmButtons(alarm, key, changed)),
  );
}

/** @param {string[]} sentences */
function toldList(sentences) {
  const items = sentences.map((text) => h("li", "", prose(text)));
  return items.length
    ? h("div", "verdict", h("ul", "", items))
    : empty("Nobody is told, as the configuration has no policy under notify.");
}

/**
 * @param {URLSearchParams} _query
 * @param {string[]} parts the alert, then the key's label
 * @returns {View}
 */
export function alarmView(_query, [alert = "", ...rest]) {
  const key = rest.join("/");
  const [head, plot, reasons, told, more] = [h("div"), h("div"), h("div"), h("div"), h("span")];
  const details = h(
    "div",
    { class: "split", hidden: true },
    card("Why", more, reasons),
    card("Who was told", null, told),
  );
  /** @type {ReturnType<typeof keyChart> | undefined} */
  let chart;
  let pipeline = "";
  let stood = "";
  let closed = false;

  /** @param {Why} why */
  function drawReasons(why) {
    const alerts = why.alerts.filter((each) => each.alert === alert);
    show(reasons, verdictList(Object.assign({}, why, { alerts })));
  }

  async function refresh() {
    pipeline = pipeline || (await pipelineOf(alert));
    const [held, notified, site] = await Promise.all([
      get("state", { pipeline, key }),
      get("told", { alert, key }),
      get("devices", { search: key, order: "name" }),
    ]);
    if (closed) {
      return;
    }
    const state = /** @type {KeyState[]} */ (held.keys).find(
      (each) => format.label(each.key) === key,
    );
    const alarms = state ? state.steps.flatMap((step) => step.state.alerts || []) : [];
    const alarm = alarms.find((each) => each.alert === alert);
    // The pipeline's own last record may be a window's result, from long after the last reading.
    const device = /** @type {Device[]} */ (site.devices).find(
      (each) => each.label === key && each.pipelines.includes(pipeline),
    );
    show(
      head,
      state && alarm
        ? standing(alarm, state.key, device, () => refresh().catch(() => {}))
        : h("section", "card", empty("Weir holds no such alarm. Its key may have been forgotten.")),
    );
    show(told, toldList(notified.told));
    show(more, h("a", { href: route("key", { pipeline, key }) }, "All events"));
    details.hidden = false;

    // The chart may take long, and must not hold up what is above it.
    const stands = JSON.stringify(alarm && [say.stateWord(alarm), say.remarks(alarm)]);
    if (!chart) {
      chart = keyChart({ pipeline, key, back: "6h" }, drawReasons);
      plot.append(chart.element);
    }
    Promise.resolve(stands === stood ? chart.refresh() : chart.reload()).catch(() => {});
    stood = stands;
  }

  return {
    title: key ? `${alert} on ${key}` : alert,
    element: h(
      "div",
      "stack",
      h(
        "div",
        "title",
        h("a", { href: "#/alarms" }, "Alarms"),
        h("h1", "", alert, key && [h("span", "faint", " on "), key]),
      ),
      head,
      plot,
      details,
    ),
    refresh,
    close() {
      closed = true;
      if (chart) {
        chart.close();
      }
    },
  };
}
