import { atEnd, fill, h } from "../dom";

const rowHeight = 26;
const spareRows = 6;
/** Browsers cut off taller elements. Past it, a pixel of scrolling passes over more than a pixel of rows. */
const maxHeight = 8_000_000;

/** A list box that makes elements only for the rows in view. */
export class Rows {
  readonly element: HTMLElement;
  private readonly extent = h("div", { class: "extent" });
  private readonly window = h("div", { class: "window" });
  private length = 0;
  private selected = -1;
  private render: (index: number) => HTMLElement = () => h("div");
  private drawnFrom = -1;

  constructor(label: string, backdrop: HTMLElement, signal: AbortSignal) {
    this.extent.append(backdrop, this.window);
    this.element = h("div", { class: "rows", role: "listbox", tabindex: 0, "aria-label": label, onscroll: () => this.scrolled() }, this.extent);
    const resizing = new ResizeObserver(() => this.select(this.selected, true));
    resizing.observe(this.element);
    signal.addEventListener("abort", () => resizing.disconnect());
  }

  set(length: number, render: (index: number) => HTMLElement): void {
    this.length = length;
    this.render = render;
    this.extent.style.height = `${length * rowHeight * this.squeeze()}px`;
  }

  select(index: number, reveal: boolean): void {
    this.selected = index;
    const { scrollTop, clientHeight } = this.element;
    const top = index * rowHeight - scrollTop / this.squeeze();
    if (reveal && index >= 0 && (top < 0 || top + rowHeight > clientHeight)) {
      this.element.scrollTop = (index * rowHeight - clientHeight / 2) * this.squeeze();
    }
    this.draw();
  }

  scrollToEnd(): void {
    this.element.scrollTop = this.element.scrollHeight;
    this.draw();
  }

  private squeeze(): number {
    return Math.min(1, maxHeight / (this.length * rowHeight));
  }

  private scrolled(): void {
    if (this.element.scrollTop !== this.drawnFrom) this.draw();
  }

  private draw(): void {
    const { scrollTop, clientHeight } = this.element;
    const inView = Math.ceil(clientHeight / rowHeight);
    const offset = this.squeeze() < 1 && atEnd(this.element) ? this.length * rowHeight - clientHeight : scrollTop / this.squeeze();
    const first = Math.max(0, Math.floor(offset / rowHeight) - spareRows);
    const rows = Array.from({ length: Math.min(this.length - first, inView + 2 * spareRows) }, (_, place) => {
      const index = first + place;
      const state = { id: `row-${index}`, role: "option", ariaSelected: String(index === this.selected), ariaPosInSet: String(index + 1), ariaSetSize: String(this.length) };
      return Object.assign(this.render(index), state);
    });
    this.drawnFrom = scrollTop;
    this.window.style.top = `${scrollTop + first * rowHeight - offset}px`;
    this.element.setAttribute("aria-activedescendant", `row-${this.selected}`);
    fill(this.window, rows);
  }
}
