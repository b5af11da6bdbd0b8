import { get, messageOf } from "../api";
import { clipped, fill, h } from "../dom";
import { count } from "../format";
import type { Approvals, Replay } from "../types";

const shownLines = 20;
const lineChars = 500;

/** The end of what a run has printed. It takes a replay, so it waits to be asked for. */
export function logsOf({ tenant, id }: Approvals): HTMLElement {
  const body = h("pre");
  const load = async (): Promise<void> => {
    if (!details.open) return;
    fill(body, "Replaying…");
    try {
      const { logs, logsDropped } = await get<Replay>("replay", { tenant, id });
      fill(body,
        logs.length === 0 && "The program has printed nothing.",
        logs.length > shownLines && `… ${count(logs.length - shownLines, "earlier line")}\n`,
        logs.slice(-shownLines).map(({ text }) => [clipped(text, lineChars), text.length > lineChars && "…", "\n"]),
        logsDropped > 0 && `… ${count(logsDropped, "later line")} not kept`);
    } catch (error) {
      fill(body, messageOf(error));
    }
  };
  const details = h("details", { ontoggle: load }, h("summary", {}, "Logs"), body);
  return details;
}
