import type { Approvals } from "../types";
import { Card, type Setting } from "./card";
import { DoubtCard } from "./doubt";

/** Whether a run's cards can no longer change. */
export function isFinal({ ended, doubts }: Approvals): boolean {
  return ended === true && (!doubts || doubts.successor !== undefined);
}

/**
 * One run's cards. A card never moves, vanishes or gains a call: later calls get a card of their own at the end
 * of the list. So a button always covers what its user has been reading.
 */
export class Cards {
  private readonly cards: (Card | DoubtCard)[] = [];
  private readonly shown = new Set<string>();
  private over = false;

  constructor(private readonly list: HTMLElement, private readonly setting: Setting) {}

  /** Takes the run's latest state, or undefined if it is no longer stored. */
  update(run: Approvals | undefined): void {
    this.over = !run || isFinal(run);
    for (const card of this.cards) card.update(run);
    for (const effect of run?.doubts?.effects ?? []) {
      const key = `${effect.call} ${run!.doubts!.hash}`;
      if (!this.shown.has(key)) this.add(new DoubtCard(run!, effect, this.setting));
      this.shown.add(key);
    }
    const fresh = run?.calls.filter((held) => held.question && !this.shown.has(`${held.call} ${held.digest}`)) ?? [];
    if (!run || fresh.length === 0) return;
    for (const held of fresh) this.shown.add(`${held.call} ${held.digest}`);
    this.add(new Card(run, fresh, this.setting));
  }

  private add(card: Card | DoubtCard): void {
    this.cards.push(card);
    this.list.append(card.element);
  }

  /** Whether the run can still change, and the person would see it. */
  worthWatching(): boolean {
    return !this.over && this.cards.some(({ element }) => {
      const { top, bottom } = element.getBoundingClientRect();
      return bottom > 0 && top < innerHeight;
    });
  }
}
