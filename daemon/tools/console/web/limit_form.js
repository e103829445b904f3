// The dialogs that change a table's row. Each shows first what the change would have done.

import { oneAtATime, post } from "./api.js";
import { confirmThen } from "./dialog.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { badge, choice, failure, note, prose, time, toneOf } from "./parts.js";

const TYPING_MS = 350;
const TRIED_ON = { "24h": "the last day", "3d": "the last 3 days", all: "the whole journal" };
/** @type {Record<string, string>} */
const OUTCOMES = { new: "added", gone: "spared", moved: "changed" };

/**
 * As `set` takes it.
 * @param {unknown} cell
 */
function written(cell) {
  return cell === null || cell === undefined ? "" : format.plain(cell);
}

/**
 * With all its digits, and its unit.
 * @param {Column | undefined} column
 * @param {unknown} cell
 */
export function cellText(column, cell) {
  const unit = column && column.unit ? `\u00a0${column.unit}` : "";
  return written(cell) === "" ? "–" : written(cell) + unit;
}

/**
 * @param {Column} column
 * @param {string} value
 */
function inputFor(column, value) {
  const mayBeEmpty = column.default === null;
  const choices = (column.type === "bool" ? [true, false] : column.choices || []).map(written);
  if (choices.length) {
    const all = mayBeEmpty ? ["", ...choices] : choices;
    return choice(column.label || "", Object.fromEntries(all.map((each) => [each, each])), value);
  }
  const bounds = {
    type: "number",
    step: "any",
    min: written(column.min),
    max: written(column.max),
  };
  const kind = column.type === "number" ? bounds : { type: "text", maxlength: 500 };
  return h("input", Object.assign({ value, required: !mayBeEmpty, autocomplete: "off" }, kind));
}

/**
 * @param {Column} column
 * @param {TableRow} row
 */
function hintFor(column, row) {
  const [min, max] = [column.min, column.max].map(
    (each) => written(each) && cellText(column, each),
  );
  const change = row.changed[column.name];
  return [
    min && max
      ? `From ${min} to ${max}.`
      : (min && `At least ${min}.`) || (max && `At most ${max}.`),
    column.type === "duration" && "With a unit, such as 90s, 10m or 2h.",
    change && `The table's own value is ${cellText(column, change.original)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {Episode} episode */
function episodeText({ severity, raised, cleared }) {
  const length = cleared && format.span((Date.parse(cleared) - Date.parse(raised)) / 1000);
  return [`${severity} from `, time(raised), length ? ` for ${length}` : ", still raised"];
}

/** @param {CellTrial} trial */
function trialParts(trial) {
  if (trial.problem) {
    return [note("warn", "It cannot be tried: ", prose(trial.problem))];
  }
  const { changes, new: added, gone, moved } = trial.comparison;
  const counts = [
    added > 0 && `added ${format.count(added, "alarm")}`,
    gone > 0 && `spared ${format.count(gone, "alarm")}`,
    moved > 0 && `changed the time or severity of ${format.count(moved, "alarm")}`,
  ].filter(Boolean);
  const items = changes.map(({ change, before, after }) => {
    const episode = /** @type {Episode} */ (after || before);
    return h(
      "li",
      "",
      badge(OUTCOMES[change], toneOf(change)),
      h(
        "div",
        "",
        h("strong", "", `${episode.alert} ${episode.key}`),
        h("p", "", episodeText(episode)),
        before && after && h("p", "faint", "was ", episodeText(before)),
      ),
    );
  });
  const unlisted = added + gone + moved - changes.length;
  return [
    h("p", "summary", `It would have ${counts.join(" and ") || "changed no alarm"}.`),
    h("ul", "", items, unlisted > 0 && h("li", "faint", `and ${format.number(unlisted)} more`)),
    h(
      "p",
      "faint",
      `From ${format.count(trial.messages, "message")} since `,
      time(trial.from),
      ".",
    ),
  ];
}

/**
 * It can be confirmed only once the trial of what it then holds has been shown.
 * @param {{verb: string, effect: string, table: string, key: string, fields: HTMLElement}} form
 * @param {() => object | null} change the `values` or `reset`; null while there is nothing to save
 * @param {(answer: {waiting?: boolean}) => void} saved
 */
function confirmChange({ verb, effect, table, key, fields }, change, saved) {
  const outcome = h("div", { class: "effects", "aria-live": "polite" });
  const back = choice("Try it on", TRIED_ON, "24h", () => changed());
  const field = h(
    "div",
    "cell-form",
    fields,
    h("div", "trial", h("div", "row", h("span", "faint", "Tried on"), back), outcome),
  );
  const request = (/** @type {object} */ more) => Object.assign({ table, key }, change(), more);
  confirmThen({ verb, subject: `${key} in ${table}`, effect, field }, (signed) =>
    post("set", request(signed)).then(saved),
  );
  const dialog = field.closest("dialog");
  if (!dialog) {
    return;
  }
  const confirm = /** @type {HTMLButtonElement} */ (dialog.querySelector("button.primary"));
  let timer = 0;
  let edits = 0;

  const tryOut = oneAtATime(async () => {
    const tried = edits;
    if (change() && field.isConnected) {
      const parts = await post("tryset", request({ back: back.value })).then(
        (answer) => trialParts(answer.back_test),
        failure,
      );
      if (tried === edits) {
        show(outcome, parts);
        confirm.disabled = false;
      }
    }
  });
  function changed() {
    edits++;
    confirm.disabled = true;
    const waiting = change() ? "Trying it…" : "Change a value to see what it would have done.";
    show(outcome, h("p", "faint", waiting));
    clearTimeout(timer);
    timer = setTimeout(tryOut, TYPING_MS);
  }
  fields.oninput = changed;
  changed();
}

/**
 * @param {TableOutline} table
 * @param {TableRow} row
 * @param {(answer: {waiting?: boolean}) => void} saved
 */
export function editRow(table, row, saved) {
  const cells = table.columns
    .filter((column) => column.editable)
    .map((column) => {
      const was = written(row.cells[column.name]);
      const input = Object.assign(inputFor(column, was), { name: column.name });
      return { column, was, input };
    });
  const labels = cells.map(({ column, input }) =>
    h(
      "label",
      "",
      column.unit ? `${column.label} (${column.unit})` : column.label,
      input,
      h("small", "faint", hintFor(column, row)),
    ),
  );
  // Only the cells that were edited are sent, so that another person's change of the rest stands.
  const change = () => {
    const edited = cells.filter(({ was, input }) => input.value.trim() !== was);
    const values = edited.map(({ column, input }) => [column.name, input.value.trim()]);
    return edited.length && !edited.some(({ input }) => input.validity.badInput)
      ? { values: Object.fromEntries(values) }
      : null;
  };
  const effect = "It takes effect at once, and the last reading is judged again.";
  const fields = h("div", "cells", labels);
  confirmChange({ verb: "Change", effect, table: table.name, key: row.key, fields }, change, saved);
  cells[0].input.focus();
}

/**
 * @param {TableOutline} table
 * @param {TableRow} row
 * @param {(answer: {waiting?: boolean}) => void} saved
 */
export function resetRow(table, row, saved) {
  const columns = table.columns.filter((column) => row.changed[column.name]);
  const lines = columns.map((column) =>
    h(
      "p",
      "",
      `${column.label}: ${cellText(column, row.cells[column.name])} → `,
      h("strong", "", cellText(column, row.changed[column.name].original)),
    ),
  );
  const effect = "The table's own values hold again.";
  confirmChange(
    { verb: "Reset", effect, table: table.name, key: row.key, fields: h("div", "", lines) },
    () => ({ reset: columns.map((column) => column.name) }),
    saved,
  );
}
