// The server's replies, and the part of Chart.js 3 that the pages use. Times are epoch milliseconds, null where
// infinite, and durations are milliseconds.

interface Point { x: number; y: number }

declare class Chart {
  static defaults: any;
  constructor(canvas: HTMLElement, configuration: object);
  data: { labels: string[]; datasets: Record<string, any>[] };
  options: any;
  ctx: CanvasRenderingContext2D;
  chartArea: { left: number; right: number; top: number; bottom: number; width: number; height: number };
  scales: Record<string, { getPixelForValue(value: number): number }>;
  update(): void;
}

interface PartitionStatus {
  name: string; records: number; watermark: number | null;
  idle: boolean; ended: boolean; paused: boolean; waiting: boolean; holdsBack: boolean;
}
interface GraphNode {
  kind: 'input' | 'step' | 'merge' | 'stateful' | 'output';
  name: string; label: string; parents: number[];
  rate: number; recordsIn: number; recordsOut: number; late: number;
  keys: number; stateBytes: number; queued: number; queueCapacity: number;
}
interface OutputStatus { name: string; bound: boolean; rows: number; committed: number; failures: number }
interface Sample {
  at: number; records: number; late: number; rejected: number; checkpoints: number; checkpointSeconds: number;
}

/** /api/status */
interface JobStatus {
  job: string; seconds: number;
  records: number; late: number; rejected: number;
  workers: number; busy: number; blocked: number;
  health: { state: 'starting' | 'running' | 'quiet' | 'finished' | 'stuck'; problems: string[]; notes: string[] };
  checkpoints: { enabled: boolean; completed: number; failed: number; ageSeconds: number; bytes: number };
  inputs: { name: string; delay: string | null; advice: string | null; partitions: PartitionStatus[] }[];
  nodes: GraphNode[];
  outputs: OutputStatus[];
  history: Sample[];
}

type Row = Record<string, any>;

/** /api/rows */
interface RecentRows { keyFields: string[]; rows: Row[] }

/** /api/file */
interface ExploredFile {
  name: string; generated: boolean; records: number; rejected: number; rejection: string; worstDisorder: number;
  window: string; delay: string; lateness: string; sizes: string[]; delays: string[]; keys: string[];
}

interface Dot extends Point { key: string }
interface DrawnWindow {
  key: string; start: number; end: number; count: number; sum: string;
  state: 'open' | 'closed' | 'corrected' | 'retracted';
  /** Numbers of arrivals. */
  closesAt: number; forgottenAt: number;
}

/** /api/scene */
interface Scene {
  command: string; delay: number; from: number; to: number; earliest: number; latest: number;
  watermark: number | null;
  totals: Record<
    'arrived' | 'counted' | 'corrected' | 'late' | 'partlyLate' | 'results' | 'corrections' | 'retractions' | 'open',
    number>;
  sampled: boolean;
  dots: Record<'counted' | 'corrected' | 'late' | 'future', Dot[]>;
  watermarks: Point[];
  keys: string[]; windowsDropped: boolean; windows: DrawnWindow[];
}

/** /api/curve */
interface Curve { points: { delay: number; late: number }[] }
