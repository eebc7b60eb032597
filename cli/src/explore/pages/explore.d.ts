// The explorer's requests and replies. Times are epoch milliseconds, null where infinite, and lengths are milliseconds.

type Box = 'size' | 'hop' | 'delay' | 'lateness';

/** What the controls say, as text. Every request but /api/file has these parameters. */
type Choice = Record<'shape' | Box, string>;

interface SliderStop { text: string; length: number }

/** /api/file */
interface ExploredFile {
  name: string; generated: boolean; records: number; rejected: number; rejection: string; keys: string[];
  worstDisorder: number; outliers: number; firstOutlier: number;
  window: string; delay: string; lateness: string; firstSize: string; sizes: SliderStop[]; delays: SliderStop[];
}

/** /api/choice */
type CheckedChoice = { command: string; lengths: Record<Box, number> } | ChoiceProblem;
interface ChoiceProblem { problem: string; box?: Box; example?: string }

type Fate = 'counted' | 'corrected' | 'partlyLate' | 'late';
interface Dot { time: number; arrival: number; key: string }
interface NewestRecord extends Dot {
  fate: Fate;
  /** Its tumbling or sliding windows, and how many of them, from the first, it missed. */
  reach?: { firstStart: number; windows: number; missed: number };
}
interface DrawnWindow {
  key: string; start: number; end: number; count: number; sum: string;
  state: 'open' | 'closed' | 'corrected' | 'retracted';
  /** Numbers of arrivals. */
  closesAt: number; forgottenAt: number;
}

/** /api/scene. `hop` is 0 unless the windows slide. */
interface Scene {
  size: number; hop: number; delay: number; from: number; to: number; earliest: number; latest: number;
  watermark: number | null;
  totals: Record<Fate | 'arrived' | 'results' | 'corrections' | 'retractions' | 'open', number>;
  newest?: NewestRecord;
  sampled: boolean;
  dots: Record<Fate | 'future', Dot[]>;
  watermarks: Point[];
  keys: string[]; windowsDropped: boolean; windows: DrawnWindow[];
}

/** /api/curve. `incomplete` counts the late and the partly late. */
interface Curve {
  points: { delay: number; late: number; incomplete: number }[];
  noneLateAt: string; noneLostAt: string;
}
