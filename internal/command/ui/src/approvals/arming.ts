/** How long a person needs to notice that something else is under the pointer. */
const armingMs = 600;

const watched = new Set<Arming>();

/**
 * Says when an element may take a click: once it has stood still for a moment. So a click that was meant for
 * something else cannot land on it, whatever made it appear or move. The person's own scrolling is no move.
 */
export class Arming {
  armed = false;
  private place?: { onScreen: string; inPage: string; pageHeight: number };
  private timer: number | undefined;

  constructor(private readonly element: HTMLElement, private readonly changed: () => void, signal: AbortSignal) {
    watched.add(this);
    signal.addEventListener("abort", () => watched.delete(this));
  }

  /** Notes where the element is, and reports whether the page has moved it there. */
  locate(): boolean {
    const { x, y } = this.element.getBoundingClientRect();
    const { scrollTop = 0, scrollHeight = 0 } = this.element.closest("main") ?? {};
    const before = this.place;
    const now = (this.place = { onScreen: `${Math.round(x)} ${Math.round(y)}`, inPage: `${Math.round(x)} ${Math.round(y + scrollTop)}`, pageHeight: scrollHeight });
    // A page that gets shorter can scroll by itself.
    return !before || (now.onScreen !== before.onScreen && (now.inPage !== before.inPage || now.pageHeight < before.pageHeight));
  }

  restart(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.set(true), armingMs);
    this.set(false);
  }

  private set(armed: boolean): void {
    if (this.armed === armed) return;
    this.armed = armed;
    this.changed();
  }
}

function moved(): Arming[] {
  return [...watched].filter((each) => each.locate());
}

function disarmMoved(): void {
  for (const each of moved()) each.restart();
}

// An observer runs before the browser paints a change, or delivers another click.
new MutationObserver(disarmMoved).observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
addEventListener("resize", disarmMoved);
addEventListener("scroll", moved, { capture: true });
