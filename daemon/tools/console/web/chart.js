// Readings and results over time, with the alerts' periods shaded. Only this file sees dygraphs.

import { h, show } from "./dom.js";
import * as format from "./format.js";
import { empty, toneOf } from "./parts.js";

const COLOURS = 6; // As many as the style sheet has.

/** The library writes its axes' labels as markup. The browser lets through only what holds none. */
function prepareLibrary() {
  Dygraph.PLUGINS = [Dygraph.Plugins.Axes, Dygraph.Plugins.Grid];
  if (window.trustedTypes) {
    window.trustedTypes.createPolicy("default", {
      createHTML: (/** @type {string} */ text) => (/[<&]/.test(text) ? null : text),
    });
  }
}
prepareLibrary();

/** @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {Series} series */
function idOf(series) {
  return `${series.kind} ${series.name}`;
}

/**
 * One row a time, with null where a series has no point.
 * @param {Series[]} all
 */
function rowsOf(all) {
  const rows = new Map();
  all.forEach((series, index) => {
    for (const [at, value] of series.points) {
      const row = rows.get(at) || [new Date(at), ...all.map(() => null)];
      row[index + 1] = value;
      rows.set(at, row);
    }
  });
  return Array.from(rows.values()).sort((left, right) => left[0] - right[0]);
}

/**
 * @param {Series} series
 * @param {number} at
 */
function valueAt(series, at) {
  const point = series.points.filter(([time]) => time <= at).pop();
  return point ? format.number(point[1]) : "";
}

/** @param {Date} date */
function tickText(date) {
  const isMidnight = date.getHours() + date.getMinutes() + date.getSeconds() === 0;
  return isMidnight
    ? date.toLocaleDateString(undefined, { month: "short", day: "numeric" })
    : date.toTimeString().slice(0, date.getSeconds() ? 8 : 5);
}

export function makeChart() {
  const [legend, plot, blank] = [h("div", "legend"), h("div", "plot"), h("div")];
  const picked = /** @type {Map<string, boolean>} */ (new Map());
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  /** @type {Dygraph | undefined} */
  let graph;
  let series = /** @type {Series[]} */ ([]);
  let periods = /** @type {Episode[]} */ ([]);
  let range = [0, 0];

  /**
   * At first, the fields that some step reads.
   * @param {Series} each
   */
  function isShown(each) {
    const choice = picked.get(idOf(each));
    return choice === undefined ? each.used || !series.some((other) => other.used) : choice;
  }

  function drawLegend(at = Infinity) {
    const toggle = (/** @type {Series} */ each) => () => {
      picked.set(idOf(each), !isShown(each));
      redraw();
    };
    show(
      legend,
      series.map((each, index) =>
        h(
          "button",
          { type: "button", "aria-pressed": String(isShown(each)), onclick: toggle(each) },
          h("span", `swatch series-${index % COLOURS}`),
          each.name,
          h("span", "faint", each.kind),
          h("strong", "", isShown(each) && valueAt(each, at)),
        ),
      ),
      periods.length > 0 && h("span", "shade", h("span", "swatch"), "alert raised"),
      h(
        "span",
        "faint at",
        Number.isFinite(at)
          ? format.time(at)
          : series.length > 0 && "Drag to zoom, double-click to go back",
      ),
    );
  }

  /**
   * @param {CanvasRenderingContext2D} canvas
   * @param {{y: number, h: number}} area
   * @param {Dygraph} drawn
   */
  function shade(canvas, area, drawn) {
    for (const period of periods) {
      const left = drawn.toDomXCoord(Date.parse(period.raised));
      const right = drawn.toDomXCoord(period.cleared ? Date.parse(period.cleared) : range[1]);
      canvas.fillStyle = colour(`${toneOf(period.severity)}-shade`);
      canvas.fillRect(left, area.y, Math.max(2, right - left), area.h);
    }
  }

  function redraw() {
    const shown = series.filter(isShown);
    drawLegend();
    plot.hidden = shown.length === 0;
    show(
      blank,
      plot.hidden &&
        empty(series.length ? "Pick a field above." : "No numbers have come in this stretch."),
    );
    if (plot.hidden) {
      return;
    }
    const styles = shown.map((each) => [
      idOf(each),
      {
        color: colour(`series-${series.indexOf(each) % COLOURS}`),
        strokeWidth: each.kind === "result" ? 2.2 : 1.2,
        drawPoints: each.points.length < 60,
      },
    ]);
    const options = Object.assign(
      {
        labels: ["time", ...shown.map(idOf)],
        series: Object.fromEntries(styles),
        connectSeparatedPoints: true,
        pointSize: 2,
        yRangePad: 14,
        xRangePad: 4,
        gridLineColor: colour("line"),
        gridLineWidth: 1,
        axisLineColor: colour("line"),
        axisLabelFontSize: 12,
        axes: {
          x: { drawGrid: false, axisLabelFormatter: tickText, pixelsPerLabel: 64 },
          y: { axisLabelFormatter: format.number, axisLabelWidth: 46, pixelsPerLabel: 44 },
        },
        underlayCallback: shade,
        highlightCallback: (/** @type {Event} */ _event, /** @type {number} */ at) =>
          drawLegend(at),
        unhighlightCallback: () => drawLegend(),
        zoomCallback: () => {
          zoomed = Boolean(graph && graph.isZoomed("x"));
        },
      },
      zoomed ? {} : { dateWindow: range },
    );
    if (graph) {
      graph.updateOptions(Object.assign({ file: rowsOf(shown) }, options));
      graph.resize();
    } else {
      graph = new Dygraph(plot, rowsOf(shown), options);
    }
  }

  let zoomed = false;
  plot.hidden = true;
  scheme.addEventListener("change", redraw);
  return {
    element: h("div", "chart", legend, plot, blank),
    /**
     * @param {Series[]} all
     * @param {Episode[]} raised
     * @param {number} until the journal's end
     */
    draw(all, raised, until) {
      const ends = all.flatMap((each) => [
        each.points[0][0],
        each.points[each.points.length - 1][0],
      ]);
      const last = Math.max(
        ...ends,
        ...raised.map((period) => (period.cleared ? Date.parse(period.cleared) : until)),
      );
      [series, periods, range] = [all, raised, [Math.min(...ends, last - 10000), last]];
      redraw();
    },
    unzoom() {
      zoomed = false;
    },
    close() {
      scheme.removeEventListener("change", redraw);
      if (graph) {
        graph.destroy();
      }
    },
  };
}
