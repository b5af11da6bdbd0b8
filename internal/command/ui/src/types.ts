// What the server sends. Times that are numbers are Unix milliseconds. Arguments and values are JSON text.

export interface About {
  label: string;
  tenant: string;
  by: string;
  decides: boolean;
  signedIn: boolean;
}

export interface Summary {
  tenant: string;
  id: string;
  conversation?: string;
  status: string;
  started: string;
  ended?: string;
  tools?: string[];
  /** How many calls await a decision. */
  pending?: number;
  /** How many effects may have run, and have no verdict. */
  unsettled?: number;
  wait?: Wait;
}

/** What a parked run waits for. */
export interface Wait {
  for: string;
  until: number;
  events?: string[];
}

export interface Page {
  runs: Summary[];
  next?: string;
}

export interface Inbox {
  total: number;
  calls: number;
  unsettled?: number;
  doubting?: number;
  unlisted?: boolean;
  matching: number;
  runs: InboxEntry[];
}

export interface InboxEntry {
  tenant: string;
  id: string;
  version: string;
}

export interface Approvals {
  tenant: string;
  id: string;
  conversation?: string;
  started: number;
  status: string;
  ended?: boolean;
  stopping?: boolean;
  wait?: { for: string; expires: number; attach?: string };
  calls: HeldCall[];
  descriptions: Record<string, string>;
  doubts?: Doubts;
}

/** The effects that an ended run has left in doubt. */
export interface Doubts {
  hash: string;
  effects: DoubtedCall[];
  successor?: string;
  cancelled?: boolean;
  finish?: string;
}

export interface DoubtedCall {
  call: number;
  name: string;
  description?: string;
  args: string;
  idempotencyKey: string;
  sent: number;
  line?: number;
  source?: string;
  /** Set if the tool gives text, and not JSON. */
  text?: boolean;
  verdict?: Verdict;
}

export interface Verdict {
  ran: boolean;
  value?: string;
  by: string;
  reason?: string;
  at: number;
}

export interface HeldCall {
  call: number;
  digest: string;
  state: "waiting" | "approved" | "denied" | "expired" | "withdrawn";
  decision?: Decision & { at: number };
  progress: string;
  /** Set while the call is waiting. */
  question?: Question;
}

export interface Question {
  name: string;
  args: string;
  reason?: string;
  expires: number;
  line?: number;
  source?: string;
}

export interface StandingDecision extends Decision {
  state: HeldCall["state"];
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
  again?: string[];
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
  attempts: { event: number; void?: boolean; held?: boolean }[];
  value?: string;
  error?: string;
  images?: string[];
  approval?: { event: number; at: number; state: HeldCall["state"]; reason?: string; expires: number };
  decision?: Decision & { event: number; at: number };
  until?: number;
  inheritedFrom?: string;
  retriedFrom?: string;
  verdict?: Verdict;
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
  outcome?: { status: string; text: string; cut?: string; fault?: string };
  damage?: { commit: number; event: number; problem: string };
  events: RunEvent[];
  calls: Call[];
  approvals: Approvals;
  version: string;
  /** The runs that it continues, oldest first. */
  chain?: string[];
  successor?: string;
  wait?: Wait;
  messages?: Message[];
}

/** An event that was sent to a run. */
export interface Message {
  event: number;
  id?: string;
  name: string;
  value: string;
  inherited?: boolean;
  readBy?: number;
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
  /** The result or the error of a run that has ended, without its logs. */
  ending?: { failed?: boolean; text: string; line?: number };
}
