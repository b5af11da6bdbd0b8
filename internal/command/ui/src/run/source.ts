import { fill, h, panel } from "../dom";
import { count, figure } from "../format";
import { highlightCode } from "../highlight";
import { following, type Model, type Seek } from "./model";

/** A longer program is shown a part at a time. */
const partLines = 2000;

/** The program, with the line of the current event and those of pending calls marked. */
export class Source {
  readonly element: HTMLElement;
  private readonly body = h("div", { class: "code scroll", tabindex: 0 });
  private readonly where = h("span", { class: "muted" });
  private lines: string[] = [];
  private drawn: HTMLElement[] = [];
  private firstLine = 1;
  private marked: HTMLElement[] = [];
  private eventsOfLine = new Map<number, number[]>();
  private current = 1;
  /** Where the program was last scrolled to for the person. */
  private placedAt = 0;

  constructor(private readonly seek: Seek) {
    this.element = panel("Program", h("header", {}, h("h2", {}, "Program"), this.where), this.body);
  }

  setRun(model: Model): void {
    this.lines = model.run.header.code.replace(/\r?\n$/, "").split(/\r\n|[\n\r\u2028\u2029]/);
    const byLine = Map.groupBy(model.run.calls, (call) => call.line ?? 0);
    this.eventsOfLine = new Map([...byLine].map(([line, calls]) => [line, calls.map((call) => call.event)]));
    this.draw(this.firstLine);
  }

  /** Unless the person is `seeking`, the line is brought into view only if they have not scrolled away. */
  show(model: Model, event: number, seeking: boolean): void {
    const reveal = seeking || this.body.scrollTop === this.placedAt;
    this.current = event;
    const failed = model.failedLineAt(event);
    const line = failed ?? model.callAt(event)?.line;
    const pending = model.pendingAt(event).flatMap((call) => call.line ?? []);
    const inView = line ?? pending[0];
    if (reveal && inView && inView <= this.lines.length && !this.lineAt(inView)) this.draw(inView - ((inView - 1) % partLines));
    for (const element of this.marked) {
      element.classList.remove("pending");
      element.ariaCurrent = null;
    }
    this.marked = [...new Set(pending)].flatMap((each) => this.lineAt(each) ?? []);
    for (const element of this.marked) element.classList.add("pending");
    const current = this.lineAt(line);
    if (current) {
      current.ariaCurrent = "step";
      this.marked.push(current);
    }
    fill(this.where, line ? `${failed ? "failed " : ""}at line ${line}` : pending.length > 0 && `waiting at line ${pending[0]}`);
    this.body.classList.toggle("failed", failed !== undefined);
    if (reveal) this.reveal(this.lineAt(inView));
  }

  private lineAt(line: number | undefined): HTMLElement | undefined {
    return this.drawn[(line ?? 0) - this.firstLine];
  }

  private reveal(line: HTMLElement | undefined): void {
    const { scrollTop, clientHeight } = this.body;
    if (line && (line.offsetTop < scrollTop || line.offsetTop + line.offsetHeight > scrollTop + clientHeight)) this.body.scrollTop = line.offsetTop - clientHeight / 3;
    this.placedAt = this.body.scrollTop;
  }

  private draw(firstLine: number): void {
    this.firstLine = firstLine;
    this.drawn = highlightCode(this.lines.slice(firstLine - 1, firstLine - 1 + partLines)).map((content, index) => {
      const line = firstLine + index;
      const events = this.eventsOfLine.get(line);
      return h("div", { class: "line" },
        h("span", { class: "number" }, String(line)),
        h("code", {}, content),
        events && h("button", { "data-focus": `line ${line}`, title: "Go to this line's next call", onclick: () => this.seek(following(events, this.current)) }, count(events.length, "call")));
    });
    const other = (first: number): HTMLElement => h("button", { class: "quiet", onclick: () => this.draw(first) }, `Show from line ${figure(first)}`);
    fill(this.body, firstLine > 1 && other(firstLine - partLines), this.drawn, firstLine + partLines <= this.lines.length && other(firstLine + partLines));
  }
}
