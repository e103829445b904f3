// A series in a small picture, with its limits as dashed lines.

import { svg } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [160, 36, 3];

/**
 * @param {Trend["points"]} points in order of time, with a null for each pause
 * @param {number[]} limits
 * @param {number} silence milliseconds since the last point, which are left blank
 */
export function sparkline(points, limits, silence) {
  const known = points.flatMap((point) => (point ? [point] : []));
  const values = known.map(([, value]) => value).concat(limits);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const [first, last] = [known[0][0], known[known.length - 1][0]];
  const share = (/** @type {number} */ part, /** @type {number} */ whole) =>
    whole > 0 ? part / whole : 0.5;
  const x = (/** @type {number} */ at) =>
    (MARGIN + (WIDTH - 2 * MARGIN) * share(at - first, last - first + silence)).toFixed(1);
  const y = (/** @type {number} */ value) =>
    (MARGIN + (HEIGHT - 2 * MARGIN) * share(high - value, high - low)).toFixed(1);
  // Each stretch begins with a line of no length, so that a lone point shows as a dot.
  const line = points.map((point, index) => {
    const place = point && `${x(point[0])} ${y(point[1])}`;
    return place && (points[index - 1] ? `L${place}` : `M${place}h0`);
  });
  return svg(
    "svg",
    { class: "sparkline", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": "true" },
    limits.map((limit) => svg("path", { class: "limit", d: `M0 ${y(limit)}H${WIDTH}` })),
    svg("path", { class: "line", d: line.join("") }),
    svg("circle", { cx: x(last), cy: y(known[known.length - 1][1]), r: 2.5 }),
  );
}
