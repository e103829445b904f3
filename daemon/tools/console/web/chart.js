// Series over time, with limits drawn in and alarms' periods shaded. Only this file sees dygraphs.

import { h, show } from "./dom.js";
import * as format from "./format.js";
import { lineOf, pointAt, rowsOf } from "./lines.js";
import { empty, toneOf } from "./parts.js";

const COLOURS = 6; // As many as the style sheet has.
// The picture stands still under the pointer, but not for one that has been left lying there.
const LONGEST_HOLD_MS = 20000;
const PLAIN_TICK = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 13 });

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

// Touches are left to the browser, so a swipe scrolls the page and a tap points.
const MOUSE_ONLY = Object.fromEntries(
  Object.entries(Dygraph.defaultInteractionModel).filter(([name]) => !name.startsWith("touch")),
);

/** @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {Series} series */
function idOf(series) {
  return `${series.kind} ${series.name} ${series.reading || ""}`;
}

/** @param {Date} date */
function timeTick(date) {
  const isMidnight = date.getHours() + date.getMinutes() + date.getSeconds() === 0;
  return isMidnight
    ? date.toLocaleDateString(undefined, { month: "short", day: "numeric" })
    : date.toTimeString().slice(0, date.getSeconds() ? 8 : 5);
}

/** @param {number} value */
function valueTick(value) {
  const size = Math.abs(value);
  const isExtreme = size >= 1e12 || (size > 0 && size < 1e-6);
  return isExtreme ? Number(value.toPrecision(10)).toExponential() : PLAIN_TICK.format(value);
}

/** @param {Point} point */
function pointText([, value, lowest = value, highest = value]) {
  const range = lowest < highest ? ` (${format.number(lowest)} to ${format.number(highest)})` : "";
  return format.number(value) + range;
}

/** @param {Period} period */
function periodTone(period) {
  return period.no_data ? "plain" : toneOf(period.severity);
}

/** @param {Period} period */
function periodText(period) {
  const state = period.no_data ? "no data" : period.severity || "raised";
  return period.held ? `${state}, held back` : state;
}

/**
 * A period that was held back is hatched.
 * @param {CanvasRenderingContext2D} canvas
 * @param {Period} period
 * @param {DOMRect} box
 */
function shade(canvas, period, box) {
  canvas.save();
  canvas.beginPath();
  canvas.rect(box.x, box.y, box.width, box.height);
  canvas.clip();
  canvas.fillStyle = canvas.strokeStyle = colour(`${periodTone(period)}-shade`);
  canvas.fill();
  if (period.held) {
    canvas.beginPath();
    for (let x = box.left; x < box.right + box.height; x += 9) {
      canvas.moveTo(x, box.top);
      canvas.lineTo(x - box.height, box.bottom);
    }
    canvas.lineWidth = 2;
    canvas.stroke();
  }
  canvas.restore();
}

/** @param {Element} element */
function textWidth(element) {
  const range = document.createRange();
  range.selectNodeContents(element);
  return range.getBoundingClientRect().width;
}

export function makeChart() {
  const [legend, plot, blank] = [h("div", "legend"), h("div", "plot"), h("div")];
  const caption = h("div", "caption faint");
  const picked = /** @type {Map<string, boolean>} */ (new Map());
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  /** @type {Dygraph | undefined} */
  let graph;
  /** @type {Picture} */
  let picture = { series: [], periods: [], from: 0, until: 0 };
  /** @type {Picture | undefined} The one that waits for the pointer to leave. */
  let waiting;
  /** @type {[number, number] | undefined} */
  let zoom;
  let lines = /** @type {Map<Series, Point[]>} */ (new Map());
  let hold = 0;
  let labelWidth = 0;

  /**
   * At first, the fields that some step reads, and the limits on those that are shown.
   * @param {Series} each
   * @returns {boolean}
   */
  function isShown(each) {
    const values = picture.series.filter((other) => other.kind !== "limit");
    const choice = picked.get(idOf(each));
    if (choice !== undefined) {
      return choice;
    }
    if (each.kind === "limit") {
      return values.some(
        (other) => isShown(other) && (other.name === each.reading || !each.reading),
      );
    }
    const hasLimit = picture.series.some((other) => other.reading === each.name);
    return each.used || hasLimit || !values.some((other) => other.used);
  }

  /** @param {Series} each */
  function colourName(each) {
    const place = picture.series.filter((other) => other.kind !== "limit").indexOf(each);
    return place < 0 ? "bad" : `series-${place % COLOURS}`;
  }

  /**
   * With no pointer it is the latest value, with its time if nothing has come since.
   * @param {Series} each
   * @param {number} at
   */
  function valueParts(each, at) {
    const point = pointAt(lines.get(each) || [], at);
    const last = each.points[each.points.length - 1];
    if (Number.isFinite(at) || each.kind === "limit") {
      return [h("strong", "", point ? pointText(point) : "–")];
    }
    return last.length > 2
      ? []
      : [
          h("strong", "", pointText(last)),
          !point && h("span", "faint", `at ${format.time(last[0])}`),
        ];
  }

  function drawLegend(at = Infinity) {
    const toggle = (/** @type {Series} */ each) => () => {
      picked.set(idOf(each), !isShown(each));
      redraw();
    };
    show(
      legend,
      picture.series.map((each) =>
        h(
          "button",
          {
            type: "button",
            "data-id": idOf(each),
            "aria-pressed": String(isShown(each)),
            onclick: toggle(each),
          },
          h("span", `swatch ${each.kind === "limit" ? "dashed" : colourName(each)}`),
          each.name,
          each.kind && h("span", "faint", each.kind),
          isShown(each) && valueParts(each, at),
        ),
      ),
    );
    const seen = picture.periods.filter((each) => (each.until || Infinity) >= picture.from);
    const kinds = new Map(seen.map((period) => [periodText(period), period]));
    show(
      caption,
      Array.from(kinds, ([text, period]) =>
        h(
          "span",
          "shade",
          h("span", `swatch ${periodTone(period)} ${period.held ? "held" : ""}`),
          text,
        ),
      ),
      Number.isFinite(at)
        ? h("span", "at", format.time(at))
        : h("span", "at hint", zoom ? "Double-click to zoom out" : "Drag to zoom"),
    );
  }

  /**
   * @param {CanvasRenderingContext2D} canvas
   * @param {{x: number, y: number, w: number, h: number}} area
   * @param {Dygraph} drawn
   */
  function shadePeriods(canvas, area, drawn) {
    for (const period of picture.periods) {
      const left = Math.max(area.x, drawn.toDomXCoord(period.from));
      const right = Math.min(area.x + area.w, drawn.toDomXCoord(period.until || picture.until));
      if (left <= right) {
        shade(canvas, period, new DOMRect(left, area.y, Math.max(2, right - left), area.h));
      }
    }
  }

  /** Gives the values' axis the room that its widest label takes. */
  function fitLabels() {
    const labels = Array.from(plot.querySelectorAll(".dygraph-axis-label-y"));
    const needed = Math.ceil(Math.max(24, ...labels.map(textWidth))) + 8;
    if (graph && needed !== labelWidth) {
      labelWidth = needed;
      graph.updateOptions({ axes: { y: { axisLabelWidth: needed } } });
    }
  }

  /** @param {Series[]} shown */
  function optionsFor(shown) {
    const styles = shown.map((each) => [
      idOf(each),
      {
        color: colour(colourName(each)),
        strokeWidth: each.kind === "result" ? 2.2 : 1.3,
        strokePattern: each.kind === "limit" ? [6, 4] : null,
        drawPoints: each.kind !== "limit" && each.points.length < 60,
        highlightCircleSize: each.kind === "limit" ? 0 : 3.5,
      },
    ]);
    return {
      labels: ["time", ...shown.map(idOf)],
      series: Object.fromEntries(styles),
      dateWindow: zoom || [picture.from, picture.until],
      gridLineColor: colour("line"),
      axisLineColor: colour("line"),
    };
  }

  const fixedOptions = () => ({
    customBars: true,
    fillAlpha: 0.22,
    connectSeparatedPoints: true,
    interactionModel: MOUSE_ONLY,
    pointSize: 2,
    yRangePad: 14,
    xRangePad: 4,
    gridLineWidth: 1,
    axisLabelFontSize: 12,
    axes: {
      x: { drawGrid: false, axisLabelFormatter: timeTick, pixelsPerLabel: 64 },
      y: { axisLabelFormatter: valueTick, pixelsPerLabel: 44 },
    },
    underlayCallback: shadePeriods,
    highlightCallback: (/** @type {Event} */ _event, /** @type {number} */ at) => drawLegend(at),
    unhighlightCallback: () => drawLegend(),
    zoomCallback: (/** @type {number} */ from, /** @type {number} */ until) => {
      zoom = [from, until];
      fitLabels();
    },
  });

  function redraw() {
    const shown = picture.series.filter(isShown);
    drawLegend();
    plot.hidden = caption.hidden = shown.length === 0;
    const reason = picture.series.length
      ? "Pick a field above."
      : "No numbers came in this stretch.";
    show(blank, plot.hidden && empty(reason));
    if (plot.hidden) {
      return;
    }
    const rows = rowsOf(shown.map((each) => lines.get(each) || []));
    if (graph) {
      graph.updateOptions(Object.assign({ file: rows }, optionsFor(shown)));
      graph.resize();
    } else {
      graph = new Dygraph(plot, rows, Object.assign(fixedOptions(), optionsFor(shown)));
    }
    fitLabels();
  }

  /** @param {Picture} next */
  function draw(next) {
    waiting = hold ? next : undefined;
    if (!waiting) {
      picture = next;
      lines = new Map(next.series.map((each) => [each, lineOf(each, next.until)]));
      redraw();
    }
  }

  function release() {
    clearTimeout(hold);
    hold = 0;
    if (graph) {
      graph.clearSelection();
    }
    draw(waiting || picture);
  }

  plot.onmousemove = () => {
    clearTimeout(hold);
    hold = setTimeout(release, LONGEST_HOLD_MS);
  };
  plot.onmouseleave = release;
  plot.ondblclick = () => {
    zoom = undefined;
    redraw();
  };
  plot.hidden = caption.hidden = true;
  scheme.addEventListener("change", redraw);
  return {
    element: h("div", "chart", legend, plot, caption, blank),
    draw,
    /** Before it is given another stretch or key. */
    reset() {
      clearTimeout(hold);
      [hold, zoom] = [0, undefined];
    },
    close() {
      clearTimeout(hold);
      plot.onmouseleave = null;
      scheme.removeEventListener("change", redraw);
      if (graph) {
        graph.destroy();
      }
    },
  };
}
