// The picture of a tuning: each setting that was tried, by its alarms and its delay. Both axes are
// logarithmic, since the settings that matter crowd near zero.

import { svg } from "./dom.js";
import * as format from "./format.js";

const HEIGHT = 320;
const MARGIN = { left: 52, right: 24, top: 34, bottom: 46 };
const DELAY_TICKS = [0, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
const ALARM_TICKS = [0, 1, 3, 10, 30, 100, 300, 1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6];

/**
 * With no long excursion to measure it by, a setting's delay is its `for`.
 * @param {Candidate} setting
 */
function delayOf(setting) {
  return Math.max(
    0,
    setting.delay_seconds === null ? setting.for_seconds || 0 : setting.delay_seconds,
  );
}

/**
 * @param {number[]} values
 * @param {number[]} marks where ticks may stand
 * @param {{unit: number, from: number, to: number, apart: number}} layout in pixels, but for
 *   `unit`, below which the scale is nearly linear
 */
function axisFor(values, marks, { unit, from, to, apart }) {
  const most = Math.max(marks[2], ...values);
  const end = marks.find((mark) => mark >= most) || most;
  const place = (/** @type {number} */ value) =>
    from + ((to - from) * Math.log1p(value / unit)) / Math.log1p(end / unit);
  const ticks = [0];
  for (const mark of marks) {
    if (mark <= end && Math.abs(place(mark) - place(ticks[ticks.length - 1])) >= apart) {
      ticks.push(mark);
    }
  }
  return { place, ticks };
}

/** @param {Candidate} setting */
function describe(setting) {
  const clear = setting.clear ? `, clear: ${setting.clear}` : "";
  const faults = `${setting.missed} missed, ${setting.stale} stale`;
  const counts = `${format.count(setting.alarms, "alarm")}, ${faults}`;
  return `for: ${setting.for}, clear_for: ${setting.clear_for}${clear}\n${counts}`;
}

/**
 * @param {Candidate[]} settings
 * @param {number} width in pixels
 */
export function tradeOff(settings, width) {
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const across = { unit: 20, from: MARGIN.left + 12, to: right, apart: 40 };
  const x = axisFor(settings.map(delayOf), DELAY_TICKS, across);
  const counts = settings.map((each) => each.alarms);
  const y = axisFor(counts, ALARM_TICKS, { unit: 1, from: bottom, to: MARGIN.top, apart: 24 });
  const at = (/** @type {Candidate} */ each) => [x.place(delayOf(each)), y.place(each.alarms)];

  const mark = (/** @type {Candidate} */ each) => {
    const [cx, cy] = at(each);
    const title = svg("title", {}, describe(each));
    return each.missed + each.stale > 0
      ? svg("path", { class: "unsafe", d: `M${cx - 4} ${cy - 4}l8 8m0 -8l-8 8` }, title)
      : svg("circle", { class: each.best ? "best" : "other", cx, cy, r: each.best ? 4 : 3 }, title);
  };
  const ring = (/** @type {Candidate} */ each) => {
    const [cx, cy] = at(each);
    const name = each.current ? "now" : "suggested";
    const onLeft = cx > width * 0.6;
    const label = { x: cx + (onLeft ? -12 : 12), y: cy - 11, "text-anchor": onLeft && "end" };
    return svg(
      "g",
      { class: name },
      svg("circle", { cx, cy, r: 8 }),
      svg("text", label, `${name}: ${format.number(each.alarms)}`),
    );
  };
  const front = settings
    .filter((each) => each.best)
    .sort((one, two) => delayOf(one) - delayOf(two));
  return svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": "Alarms against delay, for each setting" },
    y.ticks.flatMap((tick) => [
      svg("path", { class: "grid", d: `M${MARGIN.left} ${y.place(tick)}H${right}` }),
      svg(
        "text",
        { x: MARGIN.left - 6, y: y.place(tick) + 4, "text-anchor": "end" },
        format.number(tick),
      ),
    ]),
    x.ticks.map((tick) =>
      svg("text", { x: x.place(tick), y: bottom + 18, "text-anchor": "middle" }, format.span(tick)),
    ),
    svg("text", { x: 16, y: 14 }, "Alarms"),
    svg("text", { x: right, y: HEIGHT - 8, "text-anchor": "end" }, "Delay of a real alarm"),
    svg("polyline", { class: "front", points: front.map(at).join(" ") }),
    settings.filter((each) => !front.some((best) => `${at(best)}` === `${at(each)}`)).map(mark),
    front.map(mark),
    settings.filter((each) => each.current || each.suggested).map(ring),
  );
}
