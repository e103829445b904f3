// From a series' points to the line that is drawn, which is broken wherever nothing was heard.

// A pause is a gap if it is this many times the usual one, as the pauses around it show that.
const GAP_FACTOR = 4;
const NEIGHBOURS = 8;

/**
 * The longest pause after a point that is not yet a gap.
 * @param {Series} series
 * @param {number} index
 */
function patienceAt({ points, part }, index) {
  const pauses = [];
  const end = Math.min(points.length - 1, index + NEIGHBOURS + 1);
  for (let other = Math.max(0, index - NEIGHBOURS); other < end; other++) {
    if (other !== index) {
      pauses.push(points[other + 1][0] - points[other][0]);
    }
  }
  pauses.sort((left, right) => left - right);
  const usual = pauses.length ? pauses[pauses.length >> 1] : Infinity;
  return Math.max(GAP_FACTOR * usual, 2 * part);
}

/**
 * The points, with one of NaN where each gap begins. A limit becomes steps, which reach to `until`
 * if it still stands.
 * @param {Series} series
 * @param {number} until
 * @returns {Point[]}
 */
export function lineOf(series, until) {
  return series.points.flatMap((point, index) => {
    const [at, value] = point;
    const next = index + 1 < series.points.length ? series.points[index + 1][0] : until + 1;
    if (series.kind === "limit" && next > until && !series.used) {
      return [point, [at + 1, NaN]];
    }
    if (series.kind === "limit") {
      return next - 1 > at ? [point, [next - 1, value]] : [point];
    }
    return next - at > patienceAt(series, index) ? [point, [at + 1, NaN]] : [point];
  });
}

/**
 * The last point of a line up to that time; none in a gap.
 * @param {Point[]} line
 * @param {number} at
 */
export function pointAt(line, at) {
  const point = line.filter(([time]) => time <= at).pop();
  return point && !Number.isNaN(point[1]) ? point : undefined;
}

/**
 * One row a time, as the chart library takes them, with null where a line has no point.
 * @param {Point[][]} lines
 */
export function rowsOf(lines) {
  const rows = new Map();
  lines.forEach((line, index) => {
    for (const [at, value, lowest = value, highest = value] of line) {
      const row = rows.get(at) || [new Date(at), ...lines.map(() => null)];
      row[index + 1] = [lowest, value, highest];
      rows.set(at, row);
    }
  });
  return Array.from(rows.values()).sort((left, right) => left[0] - right[0]);
}
