// What the editor's routes answer, and the libraries that it loads.

interface Diagnostic {
  level: string;
  line: number;
  column: number;
  message: string;
  help: string;
}
interface DraftChange {
  section: string;
  name: string;
  kind: "added" | "changed" | "removed";
  keys: string[];
}
// The members that may be missing are there if the draft is valid.
interface Verdict {
  valid: boolean;
  diagnostics: Diagnostic[];
  running: string;
  tests?: { name: string; differences: string[] }[];
  changes?: DraftChange[];
  file?: string;
}

/** The names that an expression can call. */
interface Callable {
  functions: string[];
  aggregates: string[];
}

interface HeardField {
  name: string;
  kinds: string[];
  examples: string[];
  is_time: boolean;
  least?: number;
  greatest?: number;
}
// A running source, or else, with a `pattern`, one that a starter has to add.
interface HeardGroup {
  name: string;
  key: string[];
  topics: number;
  pause: number;
  fields: HeardField[];
  pattern?: string;
  exclude?: string[];
  format?: string;
  broker?: string;
}

interface Schema {
  $ref?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  definitions?: Record<string, Schema>;
}

interface Change {
  change: string;
  before?: Episode;
  after?: Episode;
}
interface Comparison {
  same: number;
  new: number;
  gone: number;
  moved: number;
  left_out: number;
  changes: Change[];
  messages: {
    same: number;
    added: number;
    spared: number;
    changes: { change: string; time: string; contact: string; title: string }[];
  };
}
interface Step {
  at: string;
  topic?: string;
  payload?: string;
  capture?: string;
  entries: Entry[];
  outputs: { topic: string; payload: string }[];
}
interface Simulation {
  from: string;
  until: string;
  last_message?: string;
  messages: number;
  published: number;
  raised: number;
  summary: string[];
  notes: string[];
  silent_sources: string[];
  alerts: Episode[];
  steps: Step[];
  more_steps: boolean;
  comparison?: Comparison;
}

declare const CodeMirror: any;
declare const Diff: {
  // These two take names, both texts, headers and options.
  createPatch(...given: (string | { context: number })[]): string;
  structuredPatch(...given: (string | { context: number })[]): {
    hunks: { newStart: number; lines: string[] }[];
  };
  applyPatch(text: string, patch: string): string | false;
};
