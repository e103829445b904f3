// Acknowledging and shelving, each through a dialog that asks for a reason.

import { post } from "./api.js";
import { actButton, confirmThen } from "./dialog.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { choice } from "./parts.js";

const LENGTHS = {
  "15m": "15 minutes",
  "1h": "1 hour",
  "8h": "8 hours",
  "24h": "1 day",
  "7d": "1 week",
};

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
  const shelve = (/** @type {string} */ length, /** @type {Signature} */ { by, why }) =>
    send("shelve", { alert: alarm.alert, key: label, for: length, by, why });

  const acknowledge = () =>
    confirmThen(
      {
        verb: "Acknowledge",
        subject,
        effect: "Its reminders stop, and it leaves the list once it has cleared.",
      },
      ({ by, why }) => send("ack", { alert_id: alarm.alert_id, by, why }),
    );
  const putAway = () => {
    const length = choice("For how long", LENGTHS, "1h");
    const effect = "No raise or reminder is announced for that long.";
    const field = h("label", "", "For", length);
    confirmThen({ verb: "Shelve", subject, effect, field }, (signed) =>
      shelve(length.value, signed),
    );
  };
  const takeOut = () =>
    confirmThen(
      { verb: "Unshelve", subject, effect: "If it is raised, that is announced at once." },
      (signed) => shelve("0", signed),
    );
  return [
    Boolean(alarm.time) && !alarm.acknowledged && actButton("Acknowledge", acknowledge),
    alarm.shelved ? actButton("Unshelve", takeOut) : actButton("Shelve", putAway),
  ];
}
