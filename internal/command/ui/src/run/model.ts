import type { Call, Replay, Run, RunEvent, TracedCall } from "../types";

/** A run, indexed for stepping. Events count from 1. */
export class Model {
  readonly calls: Map<number, Call>;
  /** The verdict on this very journal, once it has come. */
  replay?: Replay;
  private readonly journaled: TracedCall[];

  /** Until then, the replay of a live run's earlier state still tells of the earlier events. */
  constructor(readonly run: Run, private readonly earlier?: Replay) {
    this.calls = new Map(run.calls.map((call) => [call.call, call]));
    this.journaled = run.calls.map(({ call, name, args, line, event, resultEvent }) => ({ call, name, args, line, made: event, settled: resultEvent }));
  }

  get trace(): Replay | undefined {
    return this.replay ?? this.earlier;
  }

  get lastEvent(): number {
    return this.run.events.length;
  }

  event(number: number): RunEvent {
    return this.run.events[number - 1];
  }

  callAt(number: number): Call | undefined {
    return this.calls.get(this.event(number).call ?? 0);
  }

  /** The line that threw, if the event is the run's outcome. */
  failedLineAt(number: number): number | undefined {
    return number === this.lastEvent ? this.replay?.ending?.line : undefined;
  }

  elapsed(number: number): number {
    return this.event(number).at - this.run.started;
  }

  /** What the program was waiting for, as the replay found it, or else as the journal says. */
  pendingAt(number: number): TracedCall[] {
    if (this.run.outcome && number === this.lastEvent) return [];
    const calls = this.trace && number <= this.trace.through ? this.trace.traced : this.journaled;
    return calls.filter((call) => call.made <= number && (!call.settled || number < call.settled));
  }
}

/** The first of some events that comes after another, or else the first of all. */
export function following(events: number[], after: number): number | undefined {
  return events.find((event) => event > after) ?? events[0];
}

/** Moves the page to an event. */
export type Seek = (event: number | undefined) => void;
