// Sources and pipelines in columns, each to the right of what feeds it, with curves between them.

import { h, show, svg } from "./dom.js";
import * as format from "./format.js";
import { badge, dropBadges, empty, route, toneOf } from "./parts.js";

/**
 * @param {string} name
 * @param {Status} status
 */
function healthOf(name, status) {
  if (status.pipelines.some((each) => each.name === name && each.blind_alerts.length > 0)) {
    return "bad";
  }
  const own = status.problems.find(
    (problem) => problem.severity !== "info" && problem.subject.split(" ").pop() === name,
  );
  return own ? toneOf(own.severity) : "good";
}

/**
 * @param {string} name
 * @param {string} kind
 * @param {Status} status
 */
function heading(name, kind, status) {
  const tone = healthOf(name, status);
  const dot = h("span", {
    class: `dot ${tone}`,
    role: "img",
    title: tone === "good" ? "Healthy" : "Has a problem",
  });
  return h("header", "", dot, h("strong", "", name), h("span", "faint", kind));
}

/**
 * @param {PlanSource} source
 * @param {Status} status
 */
function sourceNode(source, status) {
  const live = status.sources.find((each) => each.name === source.name);
  return h(
    "div",
    { class: "node", "data-name": source.name },
    heading(source.name, "source", status),
    source.topics.map((topic) => h("code", "topic", topic)),
    live &&
      h("div", "row", h("span", "", format.rate(live.messages_per_second)), dropBadges(live.drops)),
  );
}

/**
 * @param {PlanPipeline} pipeline
 * @param {Status} status
 */
function pipelineNode(pipeline, status) {
  const live = status.pipelines.find((each) => each.name === pipeline.name);
  return h(
    "a",
    { class: "node", "data-name": pipeline.name, href: route("pipeline", { name: pipeline.name }) },
    heading(pipeline.name, live ? format.count(live.keys, "key") : "", status),
    h("div", "inputs faint", `from ${pipeline.from.join(", ")}`),
    h(
      "ol",
      "steps",
      pipeline.steps.map((step) => h("li", { title: step.description.join("\n") }, step.step)),
    ),
    pipeline.to.map((output) => h("code", "topic", output.topic && `→ ${output.topic}`)),
    live &&
      h(
        "div",
        "row",
        h(
          "span",
          "",
          `${format.rate(live.in_per_second)} in · ${format.rate(live.out_per_second)} out`,
        ),
        live.alerts_raised > 0 && badge(`${format.number(live.alerts_raised)} raised`, "bad"),
        dropBadges(live.drops),
      ),
  );
}

export function makeGraph() {
  const edges = svg("svg", { "aria-hidden": "true" });
  const columns = h("div", "columns");
  /** @type {{from: string, to: string, busy: boolean}[]} */
  let links = [];

  function drawEdges() {
    const origin = columns.getBoundingClientRect();
    const boxes = new Map(
      Array.from(columns.querySelectorAll(".node"), (node) => [
        node.getAttribute("data-name"),
        node.getBoundingClientRect(),
      ]),
    );
    show(
      edges,
      links.map((link) => {
        const [from, to] = [boxes.get(link.from), boxes.get(link.to)];
        if (!from || !to) {
          return null;
        }
        const [x1, y1] = [from.right - origin.left, from.top + from.height / 2 - origin.top];
        const [x2, y2] = [to.left - origin.left, to.top + to.height / 2 - origin.top];
        const middle = (x1 + x2) / 2;
        return svg("path", {
          class: link.busy && "busy",
          d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`,
        });
      }),
    );
  }

  const resizes = new ResizeObserver(drawEdges);
  resizes.observe(columns);
  return {
    element: h("div", "scroll", h("div", "graph", edges, columns)),
    close: () => resizes.disconnect(),
    /**
     * @param {Plan} plan which has each pipeline after those that feed it
     * @param {Status} status
     */
    draw(plan, status) {
      /** @type {HTMLElement[][]} */
      const nodes = [plan.sources.map((source) => sourceNode(source, status))];
      const depths = new Map();
      for (const pipeline of plan.pipelines) {
        const depth = 1 + Math.max(...pipeline.from.map((name) => depths.get(name) || 0));
        depths.set(pipeline.name, depth);
        nodes[depth] = (nodes[depth] || []).concat(pipelineNode(pipeline, status));
      }
      const isBusy = (/** @type {string} */ name) =>
        status.sources.some((each) => each.name === name && each.messages_per_second > 0) ||
        status.pipelines.some((each) => each.name === name && each.out_per_second > 0);
      links = plan.pipelines.flatMap(({ name, from }) =>
        from.map((input) => ({ from: input, to: name, busy: isBusy(input) })),
      );
      show(
        columns,
        plan.pipelines.length
          ? nodes.map((column) => h("div", "column", column))
          : empty("There are no pipelines yet. Try one in the editor."),
      );
      drawEdges();
    },
  };
}
