// What the server sends. Times that are numbers are Unix milliseconds. Arguments and values are JSON text.

export interface About {
  label: string;
  tenant: string;
  by: string;
  decides: boolean;
}

export interface Summary<Waiting> {
  tenant: string;
  id: string;
  conversation?: string;
  status: string;
  started: string;
  ended?: string;
  called?: string[];
  pending?: Waiting[];
}

export interface Page<Waiting> {
  runs: Summary<Waiting>[];
  next?: string;
}

export interface Pending {
  call: number;
  name: string;
  args: string;
  reason?: string;
  expires: number;
  digest: string;
}

export interface Decision {
  call: number;
  approved: boolean;
  by: string;
  reason?: string;
}

export interface Header {
  engine: string;
  code: string;
  host: string;
  pool?: string;
  conversation?: string;
  payloads?: Record<string, string>;
  scope?: Record<string, string>;
  settings: { timeoutMs: number };
}

export interface RunEvent {
  event: number;
  commit: number;
  at: number;
  type: string;
  node: string;
  call?: number;
  takeover?: boolean;
  text: string;
}

export interface Call {
  call: number;
  name: string;
  args: string;
  effect?: boolean;
  line?: number;
  state: string;
  idempotencyKey?: string;
  event: number;
  resultEvent?: number;
  durationMs: number;
  node: string;
  host: string;
  attempts: { event: number; void?: boolean }[];
  value?: string;
  error?: string;
  images?: string[];
  approval?: { event: number; at: number; reason?: string; expires: number };
  decision?: Decision & { event: number; at: number };
  cut?: boolean;
  repeats?: number;
}

export interface Run {
  tenant: string;
  id: string;
  status: string;
  header: Header;
  started: number;
  last: number;
  chargedMs: number;
  commits: number;
  hash: string;
  takeovers: number;
  outcome?: { status: string; text: string; fault?: string };
  damage?: { commit: number; event: number; problem: string };
  events: RunEvent[];
  calls: Call[];
  pending: Pending[];
}

/** A call is pending from the event `made` until the event `settled`. */
export interface TracedCall {
  call: number;
  name: string;
  args: string;
  line?: number;
  made: number;
  settled?: number;
}

export interface Replay {
  verified: boolean;
  problems?: { kind: string; event: number; message: string }[];
  cut?: string;
  engine: string;
  replayEngine: string;
  through: number;
  logs: { event: number; text: string }[];
  logsDropped: number;
  traced: TracedCall[];
}
