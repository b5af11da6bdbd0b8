import type { Stop } from "../stop.js";
import type { Pending, Status } from "../wire/messages.js";
import type { Instance } from "./instance.js";
import { ACKNOWLEDGE_MS, exchange, retry } from "./requests.js";

/** Few enough for a node to read within one try. */
const RUNS_PER_PAGE = 250;

/** Selects runs of the host's tenant. A field that is left out selects all. */
export interface RunFilter {
  readonly conversation?: string | undefined;
  /** The exact name of a tool or action that the run has called, or waits to. */
  readonly tool?: string | undefined;
  /** "waiting" selects every run with a call that awaits a decision, and "unsettled" the ended runs with an effect for `settle`. */
  readonly status?: Status | "unsettled" | undefined;
  /** Leaves out the runs that have ended. */
  readonly unfinished?: boolean | undefined;
  /** With `until`, bounds a run's start. `since` is included, and `until` is not. */
  readonly since?: Date | undefined;
  readonly until?: Date | undefined;
}

/** Says where a run stands. `status` gives its text. */
export interface RunSummary {
  readonly id: string;
  readonly conversation: string | undefined;
  readonly status: Status;
  readonly started: Date;
  readonly ended: Date | undefined;
  /** The tools and actions that it called, once it has ended. */
  readonly called: readonly string[];
  /** The calls that await a decision. */
  readonly pending: readonly Pending[];
}

interface SentSummary extends Pick<RunSummary, "id" | "status">, Partial<Pick<RunSummary, "conversation" | "called" | "pending">> {
  readonly started: string;
  readonly ended?: string;
}

interface Page<Summary> {
  readonly runs: readonly Summary[];
  readonly next?: string;
  /** Set on a page of changes that stops short of the present. */
  readonly more?: boolean;
}

export async function pageOfRuns(
  instance: Instance,
  { conversation, tool, status, unfinished, since, until }: RunFilter,
  place: { cursor: string | undefined; changes?: boolean },
  caller: Stop,
): Promise<Page<RunSummary>> {
  // JSON would send it as null, which selects all.
  if ([since, until].some((time) => time instanceof Date && Number.isNaN(time.getTime()))) throw new Error("since and until must be valid dates");
  const json = JSON.stringify({ conversation, tool, status, unfinished, since, until, limit: RUNS_PER_PAGE, ...place });
  const page = await retry(instance, caller, ACKNOWLEDGE_MS, (timeoutMs, stop) => exchange<Page<SentSummary>>(instance, "runs", json, timeoutMs, stop));
  // A node of the first release does not know `unfinished`.
  return { ...page, runs: page.runs.filter((run) => !(unfinished && run.ended)).map(summaryOf) };
}

function summaryOf({ id, conversation, status, started, ended, called = [], pending = [] }: SentSummary): RunSummary {
  return { id, conversation, status, started: new Date(started), ended: ended ? new Date(ended) : undefined, called, pending };
}

export async function* listRuns(instance: Instance, filter: RunFilter, caller: Stop): AsyncGenerator<RunSummary, void> {
  let cursor: string | undefined;
  do {
    const page = await pageOfRuns(instance, filter, { cursor }, caller);
    yield* page.runs;
    cursor = page.next;
  } while (cursor);
}
