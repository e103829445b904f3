// Charts, limits and the history. Times are RFC 3339 if they are text, and else milliseconds.

// A time and a value, and for a point that stands for several rows their lowest and highest.
type Point = [number, number] | [number, number, number, number];

interface Series {
  name: string;
  kind: string; // A `limit` holds until its next point, and is NaN while there is none.
  used: boolean; // A step reads it. Of a limit: it still stands.
  reading?: string; // What a limit is on.
  part: number; // It has been thinned to parts of this length.
  points: Point[];
}
interface Period {
  alert: string;
  severity: string;
  no_data: boolean;
  held: boolean;
  from: number;
  until: number | null;
}
interface Picture {
  series: Series[];
  periods: Period[];
  from: number;
  until: number;
}

interface Column {
  name: string;
  key: boolean;
  editable: boolean;
  type?: string;
  label?: string;
  unit?: string;
  min?: unknown;
  max?: unknown;
  default?: unknown;
  choices?: unknown[];
}
interface TableOutline {
  name: string;
  read: boolean;
  row_count: number;
  changed_cells: number;
  columns: Column[];
}
interface TableRow {
  key: string;
  cells: Record<string, unknown>;
  changed: Record<string, { original: unknown; by: string; why: string; at: string }>;
}
interface TablePage extends TableOutline {
  matched: number;
  rows: TableRow[];
}
interface CellChange {
  at: string;
  reason: string;
  key?: string;
  column?: string;
  old?: unknown;
  new?: unknown;
  by?: string;
  why?: string;
  message?: string;
}
interface CellTrial {
  problem?: string;
  from: string;
  messages: number;
  comparison: {
    new: number;
    gone: number;
    moved: number;
    changes: { change: string; before?: Episode; after?: Episode }[];
  };
}

interface KeyHistory {
  since: number;
  until: number;
  log_begins: number | null;
  readings: { step: number; series: { name: string; points: number[][] }[] };
  quantities: Record<string, string>;
  limits: { name: string; quantity: string; unit: string; points: [number, number | null][] }[];
  periods: Period[];
}
interface Excursion {
  alert: string;
  key: string;
  severity: string;
  no_data: boolean;
  began: string;
  ended: string | null;
  ending: string | null;
  held_by: string | null;
  told: string[];
  actions: { event: string; by: string; why: string }[];
}
interface AlarmReport {
  caveats: string[];
  health: {
    alarms: number;
    measures: { name: string; text: string; target: string | null; met: boolean | null }[];
    worst: { alert: string; key: string; alarms: number }[];
  };
  other_excursions: Excursion[];
  outages: { event: string; cause: string | null; since: string; until: string | null }[];
}
interface Candidate {
  for: string;
  clear_for: string;
  clear: string | null;
  for_seconds: number | null;
  delay_seconds: number | null;
  added_delay_seconds: number | null;
  alarms: number;
  chatter: number;
  stale: number;
  missed: number;
  current: boolean;
  suggested: boolean;
  best: boolean;
}
interface Tuning {
  alert: string;
  when: string;
  from: string;
  messages: number;
  crossings: number;
  long_seconds: number;
  excursion_count: number;
  candidates: Candidate[];
  suggestion: Record<string, string> | null;
  verdict: string;
}

declare class Dygraph {
  static PLUGINS: unknown[];
  static Plugins: { Axes: unknown; Grid: unknown };
  static defaultInteractionModel: object;
  constructor(element: HTMLElement, rows: unknown[], options: object);
  updateOptions(options: object): void;
  toDomXCoord(x: number): number;
  xAxisRange(): [number, number];
  clearSelection(): void;
  resize(): void;
  destroy(): void;
}
