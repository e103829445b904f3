// Acknowledging and shelving, each through a dialog that asks for a reason.

import { post } from "./api.js";
import { h, show } from "./dom.js";
import * as format from "./format.js";
import { button, choice, failure } from "./parts.js";

const LENGTHS = {
  "15m": "15 minutes",
  "1h": "1 hour",
  "8h": "8 hours",
  "24h": "1 day",
  "7d": "1 week",
};

/**
 * @param {{verb: string, effect: string, subject: string, field?: HTMLElement}} wording
 * @param {(why: string) => Promise<unknown>} act
 */
function confirmThen({ verb, effect, subject, field }, act) {
  const why = h("input", {
    type: "text",
    maxlength: 200,
    placeholder: "Goes into the history",
    autofocus: true,
  });
  const trouble = h("div");
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    act(why.value).then(
      () => dialog.close(),
      (error) => show(trouble, failure(error)),
    );
  };
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { onclose: () => dialog.remove(), "aria-label": verb },
    h(
      "form",
      { onsubmit },
      h("h2", "", `${verb} ${subject}`),
      h("p", "faint", effect),
      field,
      h("label", "", "Reason", why),
      trouble,
      h(
        "div",
        "row",
        button("Cancel", () => dialog.close()),
        h("button", "primary", verb),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {Alarm} alarm
 * @param {Key} key
 * @param {() => unknown} changed
 */
export function alarmButtons(alarm, key, changed) {
  const label = format.label(key);
  const subject = label ? `${alarm.alert} on ${label}` : alarm.alert;
  const send = (/** @type {string} */ command, /** @type {object} */ fields) =>
    post(command, fields).then(() => {
      changed();
    });
  const shelve = (/** @type {string} */ length, /** @type {string} */ why) =>
    send("shelve", { alert: alarm.alert, key: label, for: length, why });

  const acknowledge = () =>
    confirmThen(
      {
        verb: "Acknowledge",
        subject,
        effect: "Its reminders stop, and it leaves the list once it has cleared.",
      },
      (why) => send("ack", { alert_id: alarm.alert_id, why }),
    );
  const putAway = () => {
    const length = choice("For how long", LENGTHS, "1h");
    const effect = "No raise or reminder is announced for that long.";
    confirmThen({ verb: "Shelve", subject, effect, field: h("label", "", "For", length) }, (why) =>
      shelve(length.value, why),
    );
  };
  const takeOut = () =>
    confirmThen(
      { verb: "Unshelve", subject, effect: "If it is raised, that is announced at once." },
      (why) => shelve("0", why),
    );
  return [
    Boolean(alarm.time) && !alarm.acknowledged && button("Acknowledge", acknowledge),
    alarm.shelved ? button("Unshelve", takeOut) : button("Shelve", putAway),
  ];
}
