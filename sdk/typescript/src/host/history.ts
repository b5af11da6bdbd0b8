// What stays of a run's calls once their records are forgotten. It shows when a journal has gone back.
import type { CallMessage } from "../wire/messages.js";

/** How long a history outlives its run. A run that has not been heard of for that long is asked about. */
const HISTORY_MS = 3_600_000;
/** Bounds the runs that keep one. Those that have ended go first. */
const MAX_HISTORIES = 1 << 16;
const SWEEP_MS = 60_000;
const MARKS_PER_WORD = 15;

// What a call's number has been seen to be. Zero is nothing yet.
const REPEATABLE = 1;
const EFFECT_ASKED = 2;
const EFFECT_STARTED = 3;

/** Holds two bits for each call. It goes by their numbers, because a run that starts over has new keys. */
export class History {
  /** Counts those that started. */
  effects = 0;
  /** Once this is set, no more of the run's effects start. */
  rewound = false;
  /** A late copy, a revoke or a recovery of a forgotten effect came. A node that was paused sends one, and so does a node whose journal has lost the result. */
  askedLate = false;
  ended = false;
  expires = 0;
  /** The highest number of an effect that started. The journal once held every call up to that one. */
  #lastEffect = 0;
  readonly #marks = new Map<number, number>();
  readonly #onRewind: (fault: Error) => void;

  constructor(onRewind: (fault: Error) => void) {
    this.#onRewind = onRewind;
  }

  /** Takes a call under whose key no effect has started, and says whether it may be, or may follow from, a repeat of an effect. */
  forbids({ call: number, effect = false, mode }: CallMessage, late: boolean): boolean {
    const seen = this.#mark(number);
    if (seen === EFFECT_STARTED && effect && (late || mode)) return (this.askedLate = true);
    if (seen === EFFECT_STARTED || (seen === REPEATABLE && effect && number < this.#lastEffect)) this.rewind();
    else this.#raise(number, effect ? EFFECT_ASKED : REPEATABLE);
    return this.rewound && effect;
  }

  /** The last check of an effect. Another call may have taken its number while it was in its hooks. */
  start(number: number): boolean {
    if (this.#mark(number) === EFFECT_STARTED) this.rewind();
    if (this.rewound) return false;
    this.#raise(number, EFFECT_STARTED);
    this.effects++;
    this.#lastEffect = Math.max(this.#lastEffect, number);
    return true;
  }

  rewind(): void {
    if (this.rewound) return;
    this.rewound = true;
    this.#onRewind(new Error(
      "the run's journal has gone back: it asks for calls that this host has already served, " +
        "so the host starts no more of its effects; check the fleet's store for lost data",
    ));
  }

  #mark(number: number): number {
    return ((this.#marks.get(Math.floor(number / MARKS_PER_WORD)) ?? 0) >> ((number % MARKS_PER_WORD) * 2)) & 3;
  }

  #raise(number: number, to: number): void {
    const word = Math.floor(number / MARKS_PER_WORD);
    const rise = Math.max(to - this.#mark(number), 0);
    this.#marks.set(word, (this.#marks.get(word) ?? 0) + (rise << ((number % MARKS_PER_WORD) * 2)));
  }
}

export type OnRewind = (fault: Error, run: string, conversation: string | undefined) => void;

/** Keeps each run's history for as long as the run lives, and an hour after. */
export class Histories {
  readonly #byRun = new Map<string, History>();
  /** The runs that have not been heard to end. */
  readonly #living = new Set<string>();
  readonly #clock: () => number;
  readonly #onRewind: OnRewind;
  #sweptAt = 0;

  constructor(clock: () => number, onRewind: OnRewind) {
    this.#clock = clock;
    this.#onRewind = onRewind;
  }

  /** Whether some run may have to be asked about. */
  get pending(): boolean {
    return this.#living.size > 0;
  }

  get(run: string): History | undefined {
    const history = this.#byRun.get(run);
    return history?.ended && history.expires <= this.#clock() ? undefined : history;
  }

  /** The history of a call's run, unless the call has no number, or was sent ahead and so has none for good. */
  of({ run, conversation, call, ahead }: CallMessage): History | undefined {
    if (ahead) return undefined;
    if (!Number.isSafeInteger(call) || call < 1) return undefined;
    const history = this.get(run) ?? new History((fault) => this.#onRewind(fault, run, conversation));
    this.#byRun.set(run, history);
    if (!history.ended) {
      this.#living.add(run);
      history.expires = this.#clock() + HISTORY_MS;
    }
    return history;
  }

  end(run: string): void {
    const history = this.#byRun.get(run);
    if (!history || !this.#living.delete(run)) return;
    if (history.effects === 0) this.#byRun.delete(run);
    history.ended = true;
    history.expires = this.#clock() + HISTORY_MS;
  }

  /** Drops those that have expired, and then those that must go. It returns the runs that are to be asked about. */
  sweep(): string[] {
    const now = this.#clock();
    if (now < this.#sweptAt + SWEEP_MS) return [];
    this.#sweptAt = now;
    const silent: string[] = [];
    const spent = (history: History): boolean => history.ended || history.effects === 0;
    for (const [run, history] of this.#byRun) {
      if (history.expires > now) continue;
      history.expires = now + HISTORY_MS;
      if (spent(history)) this.#drop(run);
      else silent.push(run);
    }
    if (this.#byRun.size > MAX_HISTORIES) {
      const leastNeededFirst = [...this.#byRun].sort(([, a], [, b]) => Number(spent(b)) - Number(spent(a)) || a.expires - b.expires);
      for (const [run] of leastNeededFirst.slice(0, -MAX_HISTORIES)) this.#drop(run);
    }
    return silent;
  }

  #drop(run: string): void {
    this.#byRun.delete(run);
    this.#living.delete(run);
  }
}
