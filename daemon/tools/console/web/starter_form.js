// The dialog that adds a common alarm to the draft, filled in from what Weir has heard.

import { describeField } from "./completion.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { button, choice, failure, prose } from "./parts.js";
import { STARTERS, guessSilence, starterYaml } from "./starters.js";

const OTHER = "other";
const DURATION = "\\s*([0-9.]+ ?[a-z]+ ?)+|0";

/**
 * @param {string} text
 * @param {HTMLElement} control
 */
function labelled(text, control) {
  const [caption, hint] = [h("span", "", text), h("small", "faint")];
  return { caption, hint, element: h("label", "", caption, control, hint) };
}

/**
 * @param {string} name
 * @param {import("./dom.js").Attributes} more
 */
function textBox(name, more = {}) {
  const usual = { type: "text", name, required: true, autocomplete: "off", spellcheck: "false" };
  return h("input", Object.assign(usual, more));
}

/**
 * @param {string} pattern
 * @returns {HeardGroup}
 */
function unheardGroup(pattern) {
  const key = (pattern.match(/\{[^}.]+/g) || []).map((level) => level.slice(1));
  return { name: "readings", pattern, key, topics: 0, pause: 0, fields: [] };
}

/**
 * @param {HeardGroup[]} groups
 * @param {string[]} taken the names that the draft has
 * @param {(addition: string) => Promise<void>} add
 */
export function offerStarters(groups, taken, add) {
  const titles = Object.entries(STARTERS).map(([name, { title }]) => [name, title]);
  const kind = choice("Raise it when", Object.fromEntries(titles), "high", fillField);
  const origins = groups.map((each, index) => [String(index), each.pattern || each.name]);
  origins.push([OTHER, "Other topics…"]);
  const origin = choice("Readings", Object.fromEntries(origins), origins[0][0], fillField);
  const known = h("datalist", { id: "heard-fields" });
  const boxes = {
    topic: textBox("topic", { placeholder: "site/{room}/{device}/telemetry" }),
    field: textBox("field", { list: known.id, placeholder: "temp", onchange: fillValue }),
    value: textBox("value"),
    wait: textBox("wait", { value: "5m", pattern: DURATION, title: "Such as 30s, 5m or 1h" }),
    silence: textBox("silence", { pattern: DURATION, title: "Such as 30s, 5m or 1h" }),
  };
  const labels = {
    origin: labelled("Readings", origin),
    topic: labelled("Topic", boxes.topic),
    field: labelled("Field", boxes.field),
    value: labelled("", boxes.value),
    wait: labelled("", boxes.wait),
    silence: labelled("Silent for", boxes.silence),
  };
  const [preview, trouble] = [h("pre", "preview"), h("div")];
  const confirm = h("button", "primary", "Add to the draft");

  const starter = () => STARTERS[kind.value];
  const group = () => groups[Number(origin.value)] || unheardGroup(boxes.topic.value.trim());

  function yaml() {
    const [field, value, wait, silence] = [boxes.field, boxes.value, boxes.wait, boxes.silence].map(
      (box) => box.value.trim() || "…",
    );
    return starterYaml(starter(), group(), { field, value, wait, silence }, taken);
  }

  function fillField() {
    const { value, wait, numeric, suffix } = starter();
    const { fields, key, topics } = group();
    const usable = fields.filter((each) => !each.is_time && !key.includes(each.name));
    const fitting = usable.filter((each) => (each.least !== undefined) === Boolean(numeric));
    const shown = {
      topic: origin.value === OTHER,
      field: Boolean(value),
      value: Boolean(value),
      wait: Boolean(wait),
      silence: ["high", "low", "silent"].includes(suffix),
    };
    for (const name of /** @type {(keyof typeof shown)[]} */ (Object.keys(shown))) {
      labels[name].element.hidden = boxes[name].disabled = !shown[name];
    }
    show(labels.value.caption, value);
    show(labels.wait.caption, wait);
    show(labels.origin.hint, topics > 0 && `Heard on ${format.count(topics, "topic")}`);
    boxes.value.pattern = numeric ? "\\s*-?[0-9]+(\\.[0-9]+)?\\s*" : ".*";
    boxes.value.title = numeric ? "A number, such as -15 or 7.5" : "";
    show(
      known,
      usable.map(({ name }) => h("option", { value: name })),
    );
    if (usable.length > 0 && !fitting.some(({ name }) => name === boxes.field.value)) {
      boxes.field.value = (fitting[0] || usable[0]).name;
    }
    boxes.silence.value = guessSilence(group());
    fillValue();
  }

  function fillValue() {
    const field = group().fields.find(({ name }) => name === boxes.field.value.trim());
    show(labels.field.hint, field && describeField(field));
    boxes.value.value = field ? starter().guess(field) : boxes.value.value;
    show(preview, yaml());
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await add(yaml());
      dialog.close();
    } catch (error) {
      show(trouble, failure(error));
      confirm.disabled = false;
    }
  }

  show(
    labels.topic.hint,
    prose("Write `{name}` for a level that differs by device. `weir discover` lists the topics."),
  );
  labels.topic.element.classList.add("whole");
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: "wide", "aria-label": "Add an alarm", onclose: () => dialog.remove() },
    h(
      "form",
      { onsubmit, oninput: () => show(preview, yaml()) },
      h("h2", "", "Add an alarm"),
      h(
        "div",
        "settings",
        labelled("Raise it when", kind).element,
        Object.values(labels).map(({ element }) => element),
      ),
      known,
      preview,
      trouble,
      h(
        "div",
        "row",
        button("Cancel", () => dialog.close()),
        confirm,
      ),
    ),
  );
  fillField();
  document.body.append(dialog);
  dialog.showModal();
}
