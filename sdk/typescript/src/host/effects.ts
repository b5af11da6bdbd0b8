import { clippedJson } from "../wire/bytes.js";

const MAX_LISTED_EFFECTS = 50;
const MAX_LISTED_ARGUMENT_CHARS = 200;

/** Shortens a call to one line. */
export function spellCall(name: string, args: unknown): string {
  return `${name}(${clippedJson(args, MAX_LISTED_ARGUMENT_CHARS)})`;
}

export interface ListedEffect {
  readonly call: string;
  verdict: "ok" | "failed" | "unfinished (may have run)";
}

/** The effects that an instance started during one wait, for a result in which no journal accounts for them. */
export class EffectList {
  readonly #entries: ListedEffect[] = [];
  #more = 0;

  /** Lists a call that is starting, if there is room. The caller sets the verdict once it is known. */
  add(name: string, args: unknown): ListedEffect | undefined {
    if (this.#entries.length === MAX_LISTED_EFFECTS) return void this.#more++;
    this.#entries.push({ call: spellCall(name, args), verdict: "unfinished (may have run)" });
    return this.#entries.at(-1);
  }

  /** The lines to append to a result, if there are any. */
  text(): string {
    if (this.#entries.length === 0) return "";
    const lines = this.#entries.map(({ call, verdict }) => `\n  ${call}: ${verdict}`);
    return `\nEffects that this host started:${lines.join("")}${this.#more > 0 ? `\n  and ${this.#more} more` : ""}`;
  }
}
