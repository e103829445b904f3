// What the front page is told.

interface DeviceCounts {
  devices: number;
  raised: number;
  silent: number;
  blind: number;
}
interface Device {
  label: string;
  key: Key;
  group: string;
  // Seconds since its last reading, or null if it has never sent one.
  age: number | null;
  pipelines: string[];
  // The worst comes first.
  alarms: (Alarm & { pipeline: string })[];
  more_alarms: number;
}
interface DevicePage {
  counts: DeviceCounts;
  matched: number;
  fields: string[];
  group_by: string;
  groups: (DeviceCounts & { name: string })[];
  devices: Device[];
}

interface Trend {
  pipeline: string;
  label: string;
  name: string;
  // As it reaches the pipeline's alerts, and not as it enters the pipeline.
  judged: boolean;
  points: ([number, number] | null)[];
}
// `cell` is a path in the alarm's `data`, and `value` stands in if there is no number there.
interface PlainLimit {
  alert: string;
  field: string;
  upper: boolean;
  value?: number;
  cell?: string;
}
interface Trends {
  trends: Trend[];
  limits: PlainLimit[];
  // Why there are none, if the journal could not be read.
  missing?: string | null;
  // When they were asked for, by the browser's clock.
  at: number;
}
