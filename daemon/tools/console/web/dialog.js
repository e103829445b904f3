// The one way in which the page changes anything: a button, then a dialog that asks who and why.

import { h, show } from "./dom.js";
import { button, failure } from "./parts.js";
import { canAct, operatorName, setOperatorName } from "./session.js";

// The second click of a double click would land on whatever the first has put under the pointer.
addEventListener(
  "click",
  (event) => {
    const target = event.target;
    if (event.detail > 1 && target instanceof Element && target.closest(".act, dialog button")) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

/**
 * The style sheet hides it whenever the token can only look, or the daemon does not answer.
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {string} kind a further class
 */
export function actButton(text, onclick, kind = "") {
  return button(text, onclick, { class: `act ${kind}`.trim(), "data-id": text });
}

/** The name is asked for once. After that it is shown, and can be changed. */
function signature() {
  const known = operatorName();
  const name = h("input", {
    type: "text",
    name: "by",
    maxlength: 64,
    required: true,
    pattern: ".*\\S.*",
    autocomplete: "name",
    autofocus: !known,
    value: known,
  });
  const field = h("label", { hidden: Boolean(known) }, "Your name", name);
  const change = () => {
    field.hidden = false;
    line.hidden = true;
    name.select();
  };
  /** @type {HTMLElement} */
  const line = h(
    "p",
    { class: "faint", hidden: !known },
    "Recorded as by ",
    h("strong", "", known),
    ". ",
    button("Not you?", change, { class: "link info" }),
  );
  return { name, field, line };
}

/**
 * Calls `act` once for each confirmation. What has been sent cannot be taken back, so until it is
 * answered the dialog can be neither cancelled nor confirmed again.
 * @param {{verb: string, effect: string, subject: string, field?: HTMLElement}} wording
 * @param {(signed: Signature) => Promise<unknown>} act
 */
export function confirmThen({ verb, effect, subject, field }, act) {
  if (document.querySelector("dialog")) {
    return;
  }
  const who = signature();
  const why = h("input", {
    type: "text",
    name: "why",
    maxlength: 200,
    placeholder: "Goes into the alarm log",
    autofocus: Boolean(operatorName()),
  });
  const trouble = h("div");
  const confirm = h("button", "primary", verb);
  const controls = h(
    "fieldset",
    "",
    who.field,
    field,
    h("label", "", "Reason", why),
    who.line,
    trouble,
    h(
      "div",
      "row",
      button("Cancel", () => dialog.close()),
      confirm,
    ),
  );
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (controls.disabled) {
      return;
    }
    controls.disabled = true;
    show(confirm, "Saving…");
    try {
      if (!canAct()) {
        throw new Error("There is no contact with Weir, so nothing was changed.");
      }
      setOperatorName(who.name.value.trim());
      await act({ by: operatorName(), why: why.value.trim() });
      controls.disabled = false;
      dialog.close();
    } catch (error) {
      show(trouble, failure(error));
      show(confirm, verb);
      controls.disabled = false;
    }
  };
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    {
      "aria-label": verb,
      oncancel: () => !controls.disabled,
      // A browser may close it on Escape whatever `oncancel` says.
      onclose: () => (controls.disabled ? dialog.showModal() : dialog.remove()),
    },
    h("form", { onsubmit }, h("h2", "", `${verb} ${subject}`), h("p", "faint", effect), controls),
  );
  document.body.append(dialog);
  dialog.showModal();
}
