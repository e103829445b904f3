// Every view of the console. To add one, list it here, and name its style sheet in index.html.

import { alarmView } from "./alarm.js";
import { alertsView } from "./alerts.js";
import { editorView } from "./editor.js";
import { historyView } from "./history.js";
import { keyView } from "./key.js";
import { limitsView } from "./limits.js";
import { overviewView } from "./overview.js";
import { pipelineView } from "./pipeline.js";
import { siteView } from "./site.js";

/**
 * By the first part of the address. `tab` is the tab that it belongs to, and `acts` keeps it from a
 * token that can only look. An `offline` view is not dimmed while the daemon is away.
 * @type {Record<string, {
 *   make: (query: URLSearchParams, parts: string[]) => View, tab: string,
 *   acts?: boolean, offline?: boolean}>}
 */
export const VIEWS = {
  "": { make: siteView, tab: "" },
  alarms: { make: alertsView, tab: "alarms" },
  alarm: { make: alarmView, tab: "alarms" },
  limits: { make: limitsView, tab: "limits" },
  history: { make: historyView, tab: "history", offline: true },
  pipelines: { make: overviewView, tab: "pipelines" },
  pipeline: { make: pipelineView, tab: "pipelines" },
  key: { make: keyView, tab: "pipelines" },
  editor: { make: editorView, tab: "editor", acts: true, offline: true },
};

/** The text of each tab, by the view that it opens. */
export const TABS = {
  "": "Site",
  alarms: "Alarms",
  limits: "Limits",
  history: "History",
  pipelines: "Pipelines",
  editor: "Editor",
};
