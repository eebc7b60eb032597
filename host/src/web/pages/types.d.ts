// The job's replies, and the part of Chart.js 3 that the pages use. Times are epoch milliseconds, null where
// infinite, and durations are milliseconds.

/// <reference lib="es2022.intl" />

interface Point { x: number; y: number }

declare class Chart {
  static defaults: any;
  static instances: Record<string, Chart>;
  static register(plugin: object): void;
  constructor(canvas: HTMLElement, configuration: object);
  data: { labels: string[]; datasets: Record<string, any>[] };
  options: any;
  ctx: CanvasRenderingContext2D;
  chartArea: { left: number; right: number; top: number; bottom: number; width: number; height: number };
  scales: Record<string, { getPixelForValue(value: number): number }>;
  update(): void;
}

interface PartitionStatus {
  name: string; records: number; rejected: number; watermark: number | null;
  idle: boolean; ended: boolean; paused: boolean; waiting: boolean; holdsBack: boolean;
}
interface GraphNode {
  kind: 'input' | 'step' | 'merge' | 'stateful' | 'output';
  name: string; label: string; parents: number[];
  rate: number; recordsIn: number; recordsOut: number; late: number; partlyLate: number;
  keys: number; stateBytes: number; queued: number; queueCapacity: number;
}
interface InputStatus { name: string; delay: string | null; advice: string | null; partitions: PartitionStatus[] }
interface OutputStatus {
  name: string; bound: boolean; rows: number; committed: number; failures: number;
  /** Rows that an earlier process left in the checkpoint. */
  inherited: number; inheritedCommitted: number;
}
interface RecordCounts { records: number; late: number; partlyLate: number; rejected: number }
interface Sample extends RecordCounts { at: number; checkpoints: number; checkpointSeconds: number }

interface ShardStatus {
  number: number; state: 'no owner' | 'starting' | 'running' | 'finished'; process: string; own: boolean;
  watermark: number | null; holdsBack: boolean; records: number;
}

/** /api/status. Every count is of this process, but for those under `lifetime`. */
interface JobStatus extends RecordCounts {
  job: string; seconds: number; resumed: boolean; lifetime: RecordCounts; lateShare: string | null;
  workers: number; busy: number; blocked: number;
  health: {
    state: 'starting' | 'running' | 'quiet' | 'waiting' | 'stuck' | 'finished' | 'stopped' | 'failed' | 'standby';
    problems: string[]; notes: string[];
  };
  failure: string | null;
  warnings: { at: number; text: string }[];
  checkpoints: { enabled: boolean; completed: number; failed: number; ageSeconds: number; bytes: number };
  shards: ShardStatus[];
  inputs: InputStatus[];
  nodes: GraphNode[];
  outputs: OutputStatus[];
  history: Sample[];
}

type Row = Record<string, any>;

/** /api/rows. `figure` is empty unless the rows are windows. */
interface RecentRows {
  rows: Row[]; sampled: boolean;
  figure: string; keyFields: string[]; newestEnd: number | null; top: { key: string; figure: number }[];
}
