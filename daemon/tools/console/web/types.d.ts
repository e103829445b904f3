// What the console's server answers, as far as the page reads it. Times are RFC 3339.

type Drops = Record<string, number>;
type Key = Record<string, unknown>;

interface Problem {
  severity: string;
  code: string;
  subject: string;
  message: string;
  advice: string;
}
interface SourceStatus {
  name: string;
  messages_per_second: number;
  drops: Drops;
}
interface PipelineStatus {
  name: string;
  in_per_second: number;
  out_per_second: number;
  keys: number;
  memory_bytes: number;
  alerts_raised: number;
  drops: Drops;
  blind_alerts: unknown[];
}
interface Status {
  as_of: string;
  uptime: number;
  failover?: { role: string };
  messages: number;
  messages_per_second: number;
  published_per_second: number;
  queued: number;
  drops: Drops;
  problems: Problem[];
  sources: SourceStatus[];
  pipelines: PipelineStatus[];
  brokers: { name: string; connected: boolean }[];
  disk: { journal_bytes: number };
}

interface PlanSource {
  name: string;
  topics: string[];
}
interface PlanPipeline {
  name: string;
  from: string[];
  key: string[];
  steps: { step: string; description: string[]; alerts: string[] }[];
  to: { topic?: string }[];
}
interface Plan {
  // It changes with the configuration.
  edition: string;
  sources: PlanSource[];
  pipelines: PlanPipeline[];
}

interface KeyPage {
  matched: number;
  keys: { label: string; age: number | null; alerts: string | null }[];
}

interface Action {
  by: string;
  why: string;
  until?: string;
}
interface Alarm {
  alert: string;
  state: string;
  severity?: string;
  alert_id?: string;
  since?: string;
  time?: string;
  raises_at?: string;
  reason?: string;
  message: string | null;
  data?: Record<string, unknown>;
  reminds_at?: string;
  no_data_at?: string;
  blind?: string;
  schedule?: string;
  inhibited?: boolean;
  acknowledged?: Action;
  shelved?: Action;
}
interface ListedAlarm extends Alarm {
  pipeline: string;
  key: Key;
}
interface Happening {
  at: string;
  event: string;
  pipeline: string;
  alert: string;
  key: Key;
  severity?: string;
  message?: string;
  reminder?: number;
  reason?: string;
  until?: string;
  by?: string;
  why?: string;
}

interface Entry {
  number: number;
  at: string;
  origin: string;
  key: string;
  lines: { kind: string; step: string; text: string }[];
}
interface Episode {
  pipeline: string;
  alert: string;
  key: string;
  severity: string;
  raised: string;
  cleared: string | null;
  message: string;
}
interface KeyState {
  key: Key;
  clock: string;
  newest: string;
  silent_for: number;
  age: number | null;
  bad_clock: boolean;
  memory: number;
  steps: { step: string; state: { alerts?: Alarm[]; windows?: Key[]; [name: string]: unknown } }[];
}
interface Why {
  running: boolean;
  alerts: { alert: string; state: string; summary: string; reasons: string[] }[];
  notes: string[];
  entries: Entry[];
  horizon: string[];
  from: string | null;
  until: string | null;
  state: KeyState | null;
  series: Series[];
  periods: Period[];
}

// Who does something, and why.
interface Signature {
  by: string;
  why: string;
}

// A view stands on the page until the route changes. `refresh` is called while it can be seen.
interface View {
  title: string;
  element: HTMLElement;
  refresh?(): Promise<void>;
  close?(): void;
}

interface Window {
  trustedTypes?: { createPolicy(name: string, rules: object): unknown };
}
