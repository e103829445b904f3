// Every view of the console. To add one, list it here, and name its style sheet in index.html.

import { alertsView } from "./alerts.js";
import { editorView } from "./editor.js";
import { historyView } from "./history.js";
import { keyView } from "./key.js";
import { limitsView } from "./limits.js";
import { overviewView } from "./overview.js";
import { pipelineView } from "./pipeline.js";

/**
 * By the first part of the address. `tab` is the tab that it belongs to, and `acts` keeps it from a
 * token that can only look.
 * @type {Record<string, {
 *   make: (query: URLSearchParams, parts: string[]) => View, tab: string, acts?: boolean}>}
 */
export const VIEWS = {
  "": { make: overviewView, tab: "" },
  alarms: { make: alertsView, tab: "alarms" },
  limits: { make: limitsView, tab: "limits" },
  history: { make: historyView, tab: "history" },
  pipelines: { make: overviewView, tab: "pipelines" },
  pipeline: { make: pipelineView, tab: "pipelines" },
  key: { make: keyView, tab: "pipelines" },
  editor: { make: editorView, tab: "editor", acts: true },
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
