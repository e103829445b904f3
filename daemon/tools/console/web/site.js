// The front page: the site's devices, worst first. The daemon sorts, filters and pages them.

import { remember } from "./address.js";
import { get, oneAtATime, post } from "./api.js";
import { deviceRow } from "./device.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { badge, button, choice, empty, pager, problemNote, searchBox, words } from "./parts.js";
import { session } from "./session.js";

const PAGE = 50; // As the server's.
const MOST_PROBLEMS = 3;
const ORDERS = { worst: "Worst first", name: "By name", age: "Longest silent first" };
const NO_GROUPS = "-";
// Sparklines run the journal again. Resting this many times as long keeps that cheap.
const REST = { perWork: 20, leastMs: 5000, mostMs: 60000 };

/** The filters, each with its count, its name and the tone of a count above zero. */
const FILTERS = /** @type {const} */ ([
  ["", "devices", "Devices", ""],
  ["raised", "raised", "Raised", "bad"],
  ["silent", "silent", "Silent", "warn"],
  ["blind", "blind", "Blind", "warn"],
]);

/** @type {Trends} */
const NO_TRENDS = { trends: [], limits: [], at: 0 };

function problemNotes() {
  const all = session.status ? session.status.problems : [];
  const grave = all.filter((problem) => problem.severity !== "info");
  const more = grave.length - MOST_PROBLEMS;
  return [
    ...grave.slice(0, MOST_PROBLEMS).map(problemNote),
    more > 0 && h("a", { href: "#/pipelines" }, `and ${format.count(more, "more problem")}`),
  ];
}

/** @param {Device} device */
function isInTrouble(device) {
  return device.alarms.some((alarm) => alarm.state === "raised" || alarm.blind);
}

/**
 * @param {URLSearchParams} query
 * @returns {View}
 */
export function siteView(query) {
  const state = { search: "", only: "", order: "", by: "", group: "", skip: "" };
  for (const name of /** @type {(keyof state)[]} */ (Object.keys(state))) {
    state[name] = query.get(name) || "";
  }
  const [filters, problems, choices] = [h("div", "filters"), h("div", "stack"), h("div", "row")];
  const [list, trouble] = [h("div", "stack"), h("p", "faint")];
  const search = searchBox("Find a device", state.search, () => change({ search: words(search) }));
  /** @type {DevicePage | undefined} */
  let page;
  let trends = NO_TRENDS;
  let restUntil = 0;
  let closed = false;

  /** @param {Partial<typeof state>} changes */
  function change(changes) {
    remember(Object.assign(state, { skip: "" }, changes));
    restUntil = 0;
    refresh().catch(() => {}); // The next refresh reports it.
  }

  /**
   * @param {DevicePage} shown
   * @param {string} name
   * @param {Device[]} devices
   */
  function groupCard(shown, name, devices) {
    const counts = shown.groups.find((each) => each.name === name) || shown.counts;
    const heading =
      name &&
      h(
        "header",
        "",
        h(
          "h2",
          "",
          h("span", "faint", `${shown.group_by} `),
          button(name, () => change({ group: name }), { class: "link" }),
        ),
        h(
          "div",
          "tools faint",
          counts.raised > 0 && badge(`${format.number(counts.raised)} raised`, "bad"),
          devices.length < counts.devices && `${devices.length} of `,
          format.count(counts.devices, "device"),
        ),
      );
    const rows = devices.map((device) => deviceRow(device, shown.group_by, trends));
    return h("section", { class: "card group", "data-id": name }, heading, h("ul", "", rows));
  }

  /** @param {Device[]} devices */
  function troubleCard(devices) {
    const rows = devices.map((device) => deviceRow(device, "", trends));
    const heading = h("header", "", h("h2", "", "In trouble"));
    return h("section", "card group", heading, h("ul", "", rows));
  }

  /** @param {DevicePage} shown */
  function drawTools(shown) {
    show(
      filters,
      FILTERS.map(([only, count, name, tone]) =>
        h(
          "button",
          { "aria-pressed": String(state.only === only), onclick: () => change({ only }) },
          h("span", "", name),
          h("strong", shown.counts[count] > 0 ? tone : "", format.number(shown.counts[count])),
        ),
      ),
    );
    const groupings = Object.fromEntries(shown.fields.map((name) => [name, `Group by ${name}`]));
    groupings[NO_GROUPS] = "No groups";
    show(
      choices,
      choice("Order", ORDERS, state.order || "worst", (event) =>
        change({ order: event.target.value }),
      ),
      shown.fields.length > 0 &&
        choice("Groups", groupings, shown.group_by || NO_GROUPS, (event) =>
          change({ by: event.target.value, group: "" }),
        ),
      state.group && button(`Only ${state.group} ✕`, () => change({ group: "" })),
    );
  }

  function draw() {
    if (!page || closed) {
      return;
    }
    const shown = page;
    drawTools(shown);
    show(problems, problemNotes());
    // Left in its group, a device in trouble could stand below a screenful of quiet ones.
    const isLed = shown.group_by && (state.order || "worst") === "worst" && !state.only;
    const leading = isLed && !state.group ? shown.devices.filter(isInTrouble) : [];
    const rest = shown.devices.filter((device) => !leading.includes(device));
    const membersOf = (/** @type {string} */ name) => rest.filter(({ group }) => group === name);
    // A group stands where its first device does, so the order of the whole site is kept.
    const groups = Array.from(new Set(rest.map((device) => device.group)));
    const nothing =
      state.search || state.only || state.group
        ? "No device matches."
        : "No device yet. Each appears once a pipeline with an alert or a window has heard it.";
    show(
      list,
      leading.length > 0 && troubleCard(leading),
      groups.map((name) => groupCard(shown, name, membersOf(name))),
      shown.devices.length === 0 && h("section", "card", empty(nothing)),
      pager(Number(state.skip), PAGE, shown.matched, (to) => {
        change({ skip: to ? String(to) : "" });
        scrollTo(0, 0);
      }),
    );
  }

  const loadTrends = oneAtATime(async () => {
    if (!page || closed || performance.now() < restUntil) {
      return;
    }
    const [began, at] = [performance.now(), Date.now()];
    const keys = page.devices.flatMap(({ label, pipelines }) =>
      pipelines.map((pipeline) => ({ pipeline, label })),
    );
    restUntil = Infinity;
    try {
      trends = Object.assign(await post("trends", { keys }), { at });
      show(trouble, trends.missing && `No sparklines: ${trends.missing}.`);
    } catch (error) {
      trends = Object.assign({}, NO_TRENDS, { limits: trends.limits });
      show(trouble, `No sparklines. ${error instanceof Error ? error.message : ""}`);
    }
    // A change of the list meanwhile has asked for them at once.
    if (restUntil > 0) {
      const rest = Math.max(REST.leastMs, REST.perWork * (performance.now() - began));
      restUntil = performance.now() + Math.min(rest, REST.mostMs);
    }
    draw();
  });

  const refresh = oneAtATime(async (isStale) => {
    const asked = Object.fromEntries(Object.entries(state).filter(([, value]) => value));
    if (state.by === NO_GROUPS) {
      asked.by = "";
    }
    /** @type {DevicePage} */
    const answer = await get("devices", asked);
    if (closed || isStale()) {
      return;
    }
    if (answer.devices.length === 0 && state.skip) {
      change({});
      return;
    }
    page = answer;
    draw();
    loadTrends();
  });

  return {
    title: "Site",
    element: h(
      "div",
      "stack site",
      problems,
      h("div", "toolbar", filters, h("div", "finders", search, choices)),
      list,
      trouble,
    ),
    refresh,
    close() {
      closed = true;
    },
  };
}
