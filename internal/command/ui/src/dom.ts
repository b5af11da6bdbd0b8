// Everything on the page is made here, from elements and text nodes. Nothing is parsed as markup.

export type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: never) => void)>;

const commands = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const joiningLetter = `[${["Arabic", "Syriac", "Devanagari", "Bengali", "Gurmukhi", "Gujarati", "Oriya", "Tamil", "Telugu", "Kannada", "Malayalam", "Sinhala"].map((script) => String.raw`\p{scx=${script}}`).join("")}]`;
/** Where an invisible character is part of a word's spelling or of an emoji, its work can be seen. */
const atWork = [
  String.raw`(?<=${joiningLetter})(?<=[\p{L}\p{M}])[\u200c\u200d](?=${joiningLetter})(?=[\p{L}\p{M}])`,
  String.raw`(?<=\p{Extended_Pictographic})\ufe0f`,
  String.raw`(?<=[\d#*])\ufe0f(?=\u20e3)`,
  String.raw`(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})`,
].join("|");
const hidden = String.raw`[\p{Cf}\p{Default_Ignorable_Code_Point}]`;
const invisible = new RegExp(`(?=${hidden})(?!${atWork})${hidden}`, "gu");

/** A browser can take quadratic time to wrap one line, so longer text is laid out in pieces. */
const pieceChars = 4000;
const graphemes = new Intl.Segmenter();

function spell(character: string): string {
  return character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join("");
}

/** Spells out the characters that could reorder or hide the text around them. */
export function inert(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(commands, spell);
}

/** Also spells out invisible characters, for text that must be read exactly. JSON keeps its value. */
export function exact(text: string): string {
  return text.replace(invisible, spell);
}

/** The start of a text, cut between two of the characters that a reader sees. */
export function clipped(text: string, chars: number): string {
  if (text.length <= chars) return text;
  return text.slice(0, graphemes.segment(text.slice(0, chars + 2)).containing(chars)!.index || chars);
}

function pieces(text: string): HTMLElement[] {
  const found: HTMLElement[] = [];
  for (let from = 0; from < text.length; ) {
    let piece = clipped(text.slice(from, from + pieceChars + 2), pieceChars);
    const gap = piece.lastIndexOf("\n") + 1 || piece.lastIndexOf(" ") + 1;
    if (gap > 0 && from + piece.length < text.length) piece = piece.slice(0, gap);
    found.push(h("span", { class: "piece" }, piece));
    from += piece.length;
  }
  return found;
}

export function h<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Attributes = {}, ...children: Child[]): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value as EventListener);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  append(element, children);
  return element;
}

function append(parent: Element, child: Child): void {
  if (Array.isArray(child)) for (const each of child) append(parent, each);
  else if (typeof child === "string" && child.length > pieceChars) append(parent, pieces(child));
  else if (child) parent.append(typeof child === "string" ? inert(child) : child);
}

/** Replaces an element's content. If that held the focus, its successor with the same data-focus gets it. */
export function fill(parent: Element, ...children: Child[]): void {
  const focused = document.activeElement;
  const name = focused instanceof HTMLElement && parent.contains(focused) ? focused.dataset.focus : undefined;
  parent.replaceChildren();
  append(parent, children);
  if (name) [...parent.querySelectorAll<HTMLElement>("[data-focus]")].find((element) => element.dataset.focus === name)?.focus();
}

/** Sets an element's extent as fractions of its parent's width. */
export function place<E extends HTMLElement>(element: E, from: number, to?: number): E {
  element.style.left = `${from * 100}%`;
  if (to !== undefined) element.style.width = `${(to - from) * 100}%`;
  return element;
}

export function atEnd({ scrollTop, scrollHeight, clientHeight }: Element): boolean {
  return scrollTop + clientHeight >= scrollHeight - 2;
}

export function badge(state: string, text: string = state): HTMLElement {
  return h("span", { class: "badge", "data-state": state }, text);
}

/** A list of names and values. Those without a value are left out. */
export function facts(entries: [string, Child][]): HTMLElement {
  return h("dl", { class: "facts" }, entries.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))));
}

export function panel(title: string, ...children: Child[]): HTMLElement {
  return h("section", { class: "panel", "aria-label": title }, children);
}
