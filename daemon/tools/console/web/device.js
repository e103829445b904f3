// One device on the front page: its alarms, its latest values, its sparkline and limit, its age.

import { route } from "./address.js";
import * as say from "./alarm_words.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { age, toneOf } from "./parts.js";
import { sparkline } from "./sparkline.js";

const MOST_VALUES = 3;
const MOST_ALARMS = 3;

/**
 * @param {unknown} record
 * @param {string} path such as `ENERGY.Power`
 * @returns {unknown}
 */
function valueAt(record, path) {
  return path.split(".").reduce((map, name) => map && Object(map)[name], record);
}

/** @param {Trend | undefined} trend */
function lastValue(trend) {
  const last = trend && trend.points[trend.points.length - 1];
  return last ? last[1] : undefined;
}

/**
 * The limits of the device's alerts that can be told, those of its worst alarm first. Trends are
 * made with the tables as they stand, while an alarm's `data` has the row as its record found it.
 * @param {Device} device
 * @param {Trend[]} trends
 * @param {PlainLimit[]} limits
 */
function limitsOf(device, trends, limits) {
  return device.alarms.flatMap((alarm) => {
    const judged = trends.filter((each) => each.judged && each.pipeline === alarm.pipeline);
    const cellValue = (/** @type {string} */ cell) =>
      judged.length
        ? lastValue(judged.find((each) => each.name === cell))
        : valueAt(alarm.data, cell);
    return limits
      .filter((limit) => limit.alert === alarm.alert)
      .flatMap(({ field, upper, value, cell }) => {
        const found = [cell && cellValue(cell), value].find((each) => typeof each === "number");
        return found === undefined ? [] : [{ alarm, field, upper, value: Number(found) }];
      });
  });
}

/**
 * What an alarm last saw is as new as this refresh. The journal fills in the other fields.
 * @param {Device} device
 * @param {Trend[]} trends
 * @param {string[]} first the names to put first
 */
function valuesOf(device, trends, first) {
  const isPlain = (/** @type {[string, unknown]} */ [name, value]) =>
    !(name in device.key) &&
    (typeof value === "boolean" ||
      (typeof value === "string" && value.length <= 12) ||
      (typeof value === "number" && Math.abs(value) < 1e9));
  const names = first.concat(
    trends.filter((trend) => !trend.judged).map((trend) => trend.name),
    device.alarms.flatMap((alarm) =>
      Object.entries(alarm.data || {})
        .filter(isPlain)
        .map(([name]) => name),
    ),
  );
  return Array.from(new Set(names)).flatMap((name) => {
    const value = device.alarms
      .map((alarm) => valueAt(alarm.data, name))
      .concat(lastValue(trends.find((each) => each.name === name)))
      .find((each) => each !== undefined && each !== null);
    return value === undefined ? [] : [{ name, value }];
  });
}

/** @param {unknown} value */
function shortValue(value) {
  return typeof value === "number" ? format.reading(value) : format.plain(value);
}

/** @param {Alarm} alarm */
function isNotable(alarm) {
  const lingers = alarm.state === "cleared" && !alarm.acknowledged;
  return ["raised", "pending"].includes(alarm.state) || alarm.blind || alarm.shelved || lingers;
}

/** @param {Device} device */
function alarmLines(device) {
  const notable = device.alarms.filter(isNotable);
  const more = Math.max(0, notable.length - MOST_ALARMS) + device.more_alarms;
  const line = (/** @type {Alarm} */ alarm) =>
    h(
      "a",
      { href: say.alarmRoute(alarm.alert, device.label), "data-id": alarm.alert },
      say.stateBadge(alarm),
      h(
        "span",
        "",
        h("strong", "", alarm.alert),
        (alarm.blind || alarm.state !== "cleared") && ` ${say.alarmText(alarm)}`,
        say.remarks(alarm).map((text) => h("span", "remark", text)),
      ),
    );
  return [
    ...notable.slice(0, MOST_ALARMS).map(line),
    more > 0 && h("a", { href: route("alarms", { search: device.label }) }, `and ${more} more`),
  ];
}

/**
 * Whether an alert would compare one of its values with a table's cell.
 * @param {Device} device
 * @param {{name: string}[]} values
 * @param {PlainLimit[]} limits
 */
function wantsLimit(device, values, limits) {
  return limits.some(
    ({ alert, field, cell }) =>
      cell &&
      device.alarms.some((alarm) => alarm.alert === alert) &&
      values.some(({ name }) => name === field),
  );
}

/**
 * @param {Device} device
 * @param {boolean} lacksLimit
 */
function toneOfDevice(device, lacksLimit) {
  const worst = device.alarms[0];
  if (worst && (worst.blind || ["raised", "pending"].includes(worst.state))) {
    return toneOf(say.stateWord(worst));
  }
  // Green says that some alert has judged the device, and found nothing.
  const judged = device.alarms.some((alarm) => alarm.data || alarm.no_data_at);
  return judged && !lacksLimit && device.age !== null ? "good" : "plain";
}

/** @param {{name: string, value: unknown}[]} values the main one first */
function valuesCell([main, ...others]) {
  const small = others
    .slice(0, MOST_VALUES - 1)
    .map(({ name, value }) => h("span", "", `${name} ${shortValue(value)}`));
  return h(
    "div",
    "values",
    main && h("p", "", h("strong", "", shortValue(main.value)), ` ${main.name}`),
    h("p", "others", small),
  );
}

/** @param {{upper: boolean, value: number}[]} limits */
function limitsCell(limits) {
  const texts = limits.map(({ upper, value }) => `${upper ? "max" : "min"} ${shortValue(value)}`);
  return h(
    "div",
    "limits",
    Array.from(new Set(texts), (text) => h("span", "", text)),
  );
}

/**
 * @param {Device} device
 * @param {string} groupBy the key field that its group's heading has already
 */
function nameCell(device, groupBy) {
  const name = Object.keys(device.key)
    .filter((field) => field !== groupBy)
    .map((field) => format.plain(device.key[field]))
    .join("/");
  const pipeline = device.alarms.length ? device.alarms[0].pipeline : device.pipelines[0];
  return h(
    "a",
    { class: "name", href: route("key", { pipeline, key: device.label }) },
    h("span", "dot"),
    name || device.label || "The whole site",
  );
}

/**
 * @param {Device} device
 * @param {string} groupBy
 * @param {Trends} known
 */
export function deviceRow(device, groupBy, known) {
  const trends = known.trends.filter(
    (each) => each.label === device.label && device.pipelines.includes(each.pipeline),
  );
  const all = limitsOf(device, trends, known.limits);
  const limits = all.filter((each) => each.field === all[0].field);
  const values = valuesOf(device, trends, limits.length ? [limits[0].field] : []);
  // A limit belongs to the value as its alert gets it, which earlier steps may have changed.
  const isDrawn = (/** @type {Trend} */ each) =>
    limits.length
      ? each.judged && each.name === limits[0].field && each.pipeline === limits[0].alarm.pipeline
      : values.length > 0 && each.name === values[0].name;
  const trend = trends.find(isDrawn);
  const lacksLimit = limits.length === 0 && wantsLimit(device, values, known.limits);
  const lines = limits.map((each) => each.value);
  const silence = Math.max(0, 1000 * (device.age || 0) - (Date.now() - known.at));
  const silent = device.age === null || device.alarms.some((each) => each.reason === "no_data");
  return h(
    "li",
    {
      class: `device ${toneOfDevice(device, lacksLimit)}${silent ? " silent" : ""}`,
      "data-id": JSON.stringify(device.key),
    },
    nameCell(device, groupBy),
    valuesCell(values),
    h("div", "trend", trend && sparkline(trend.points, lines, silence)),
    lacksLimit ? h("div", "limits lacking", "no limit") : limitsCell(limits),
    h("div", "alarms", alarmLines(device)),
    h("div", "heard", age(device.age)),
  );
}
