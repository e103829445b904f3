// The rows of a table, a page at a time, and the log of their changes.

import { remember, route } from "./address.js";
import { get, oneAtATime, post } from "./api.js";
import { actButton } from "./dialog.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { cellText, editRow, resetRow } from "./limit_form.js";
import {
  card,
  choice,
  empty,
  failure,
  note,
  pager,
  prose,
  searchBox,
  table,
  time,
  words,
} from "./parts.js";

const PAGE = 50; // As the server has it.
const CHANGES_ON_A_PAGE = 20;
// Reading the log takes a process, so it is read again only after this long, or when rows change.
const LOG_REST_MS = 60000;
/** @type {Record<string, string>} */
const AUTHORS = { file: "The table's file", reload: "A reload" };

/** @param {Column} column */
function titleOf(column) {
  return column.label || column.name;
}

/**
 * @param {Column} column
 * @param {TableRow} row
 */
function cellParts(column, row) {
  const change = row.changed[column.name];
  const title = change && `${format.time(change.at)}${change.why && `: ${change.why}`}`;
  return [
    h("span", "label", titleOf(column)),
    h(change ? "mark" : "span", "", cellText(column, row.cells[column.name])),
    change &&
      h(
        "small",
        { class: "faint", title },
        `was ${cellText(column, change.original)}, by ${change.by}`,
      ),
  ];
}

/**
 * @param {TablePage} page
 * @param {(answer: {waiting?: boolean}) => void} saved
 */
function rowTable(page, saved) {
  const keys = page.columns.filter((column) => column.key);
  const others = page.columns.filter((column) => !column.key);
  const buttons = (/** @type {TableRow} */ row) => [
    Object.keys(row.changed).length > 0 && actButton("Reset", () => resetRow(page, row, saved)),
    others.some((each) => each.editable) && actButton("Change", () => editRow(page, row, saved)),
  ];
  return table(
    "limit-rows",
    [keys.map(titleOf).join(" / "), ...others.map(titleOf), ""],
    page.rows.map((row) => [
      h("strong", "", row.key),
      ...others.map((column) => cellParts(column, row)),
      h("div", "row", buttons(row)),
    ]),
    page.rows.map((row) => row.key),
  );
}

/**
 * @param {CellChange[]} changes
 * @param {Column[]} columns
 */
function changeTable(changes, columns) {
  const rows = changes.map((change) => {
    const column = columns.find((each) => each.name === change.column);
    return [
      time(change.at),
      h("strong", "", change.key),
      change.message || [
        `${column ? titleOf(column) : change.column}: ${cellText(column, change.old)} → `,
        h("strong", "", cellText(column, change.new)),
        change.reason === "reset" && h("span", "faint", " (reset)"),
      ],
      change.by || h("span", "faint", AUTHORS[change.reason]),
      change.why,
    ];
  });
  return table("limit-log", ["When", "Row", "Change", "Who", "Why"], rows);
}

/**
 * @param {URLSearchParams} query
 * @returns {View}
 */
export function limitsView(query) {
  const [tabs, news, rows, log] = [h("div", "tabs"), h("div"), h("div"), h("div")];
  const filtered = () => {
    [skip, logSkip, logDue] = [0, 0, 0];
    update();
  };
  const search = searchBox("Find a row", query.get("search") || "", filtered);
  const kinds = { "": "All rows", yes: "Changed rows" };
  const only = choice("Which rows", kinds, query.get("changed") || "", filtered);
  const cards = h(
    "div",
    { class: "stack", hidden: true },
    card("In force", [search, only], rows),
    card("Log of changes", null, log),
  );
  const nothing = h("div", { class: "card", hidden: true });
  let name = query.get("table") || "";
  let skip = Number(query.get("skip")) || 0;
  let columns = /** @type {Column[]} */ ([]);
  let logged = { matched: 0, changes: /** @type {CellChange[]} */ ([]) };
  let [logSkip, logDue, lastRows] = [0, 0, ""];

  function drawLog() {
    const { matched, changes } = logged;
    const turn = (/** @type {number} */ next) => {
      logSkip = next;
      drawLog();
    };
    const older = `Find a row to see the ${format.number(matched - changes.length)} older changes.`;
    show(
      log,
      changes.length
        ? changeTable(changes.slice(logSkip, logSkip + CHANGES_ON_A_PAGE), columns)
        : empty("The alarm log has no change of these rows."),
      pager(logSkip, CHANGES_ON_A_PAGE, changes.length, turn),
      matched > changes.length && h("footer", "faint", older),
    );
  }

  const loadLog = oneAtATime(async (isStale) => {
    logDue = performance.now() + LOG_REST_MS;
    try {
      const answer = await post("changes", { table: name, search: words(search) });
      if (!isStale()) {
        logged = { matched: answer.matched, changes: answer.changes.reverse() };
        drawLog();
      }
    } catch (error) {
      logDue = 0;
      show(log, failure(error));
    }
  });

  /** @param {{waiting?: boolean}} answer */
  function saved(answer) {
    const behind = "The pipelines are behind. The change takes effect after the input that waits.";
    show(news, answer.waiting && note("warn", behind));
    logDue = 0;
    update();
  }

  /** @param {TableOutline[]} tables */
  function chooseAmong(tables) {
    const editable = tables.find((each) => each.columns.some((column) => column.editable));
    const chosen = tables.find((each) => each.name === name) || editable || tables[0];
    name = chosen ? chosen.name : "";
    const tab = (/** @type {TableOutline} */ each) =>
      h(
        "a",
        { href: route("limits", { table: each.name }), "aria-current": each === chosen && "page" },
        each.name,
      );
    show(tabs, tables.length > 1 && tables.map(tab));
    [cards.hidden, nothing.hidden] = [!chosen, Boolean(chosen)];
  }

  /** @param {TablePage} page */
  function drawRows(page) {
    const turn = (/** @type {number} */ next) => {
      skip = next;
      update();
    };
    const fixed = "No column of this table is `editable`, so it changes only with its file.";
    show(
      rows,
      page.rows.length
        ? rowTable(page, saved)
        : empty(page.read ? "No row matches." : "The table has not been read yet."),
      pager(skip, PAGE, page.matched, turn),
      !page.columns.some((each) => each.editable) &&
        h("footer", "faint", h("span", "", prose(fixed))),
    );
  }

  const load = oneAtATime(async (isStale) => {
    chooseAmong((await get("table")).tables);
    if (!name) {
      return;
    }
    const asked = { table: name, search: words(search), changed: only.value, skip: String(skip) };
    /** @type {TablePage} */
    const page = await get("table", asked);
    if (isStale() || !rows.isConnected) {
      return;
    }
    if (skip > 0 && !page.rows.length) {
      skip = 0;
      update();
      return;
    }
    remember(Object.assign(asked, { skip }));
    columns = page.columns;
    drawRows(page);
    const seen = JSON.stringify([page.changed_cells, page.rows]);
    if (seen !== lastRows || performance.now() >= logDue) {
      lastRows = seen;
      loadLog();
    }
  });

  function update() {
    load().catch((error) => show(rows, failure(error)));
  }

  const how = "There are no tables. Put limits in one, and mark its columns `editable`.";
  show(nothing, h("p", "empty", prose(how)));
  return {
    title: "Limits",
    element: h(
      "div",
      "stack",
      h("div", "heading", h("h1", "", "Limits"), tabs),
      news,
      nothing,
      cards,
    ),
    refresh: load,
  };
}
