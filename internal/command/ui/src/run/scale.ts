import type { RunEvent } from "../types";

/** The most that one wait, and all together, may add to the width of the run's work. */
const waitShare = 0.2;
const allWaitsShare = 0.6;

export interface Fold {
  from: number;
  to: number;
  ms: number;
}

/** Places events between 0 and 1 by time. Long waits are folded, or a day's would squeeze the calls to nothing. */
export class Scale {
  readonly folds: Fold[] = [];
  private readonly places: number[];

  constructor(events: RunEvent[]) {
    const gaps = events.map((event, index) => ({
      ms: index === 0 ? 0 : Math.max(0, event.at - events[index - 1].at),
      idle: event.type === "resume" || events[index - 1]?.type === "park",
    }));
    const work = gaps.reduce((sum, gap) => sum + (gap.idle ? 0 : gap.ms), 0);
    const longest = Math.max(work, 1) * Math.min(waitShare, allWaitsShare / gaps.filter((gap) => gap.idle).length);
    let width = 0;
    const ends = gaps.map((gap) => (width += gap.idle ? Math.min(gap.ms, longest) : gap.ms));
    this.places = ends.map((end) => end / (width || 1));
    gaps.forEach(({ idle, ms }, index) => {
      if (idle && ms > longest) this.folds.push({ from: this.places[index - 1], to: this.places[index], ms });
    });
  }

  /** An event that has not come lies at the end. */
  at(event: number | undefined): number {
    return event ? this.places[event - 1] : 1;
  }
}
