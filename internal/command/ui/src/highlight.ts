import { type Child, clipped, exact, h } from "./dom";
import { count } from "./format";

/** Longer text is shown plain, since every colour costs an element. */
const maxColouredChars = 100_000;
const maxIndent = 16;
const oneLineChars = 100;

const keywords = "as|async|await|break|case|catch|class|const|continue|default|delete|do|else|enum|export|extends|finally|for|function|if|import|in|instanceof|interface|let|new|of|return|satisfies|switch|throw|try|type|typeof|var|void|while|yield";

// A string or comment that is never closed still matches, so no text is scanned twice.
const codeToken = new RegExp([
  String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|$))`,
  String.raw`(?<string>"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?|${"`(?:[^`\\\\]|\\\\[^])*`?"})`,
  String.raw`(?<tool>\btools\.[\w$]+)`,
  String.raw`(?<!\.)\b(?:(?<keyword>${keywords})|(?<number>\d[\w.]*|true|false|null|undefined))\b`,
  String.raw`[\w$]+|[^]`,
].join("|"), "g");

const jsonToken = /(?<key>"[^"\\]*(?:\\.[^"\\]*)*"(?=\s*:))|(?<string>"[^"\\]*(?:\\.[^"\\]*)*"?)|(?<number>[\w.+-]+)|\{\}|\[\]|\S/g;

function kindOf(match: RegExpExecArray): string | undefined {
  return Object.keys(match.groups!).find((name) => match.groups![name] !== undefined);
}

function coloured(kind: string | undefined, text: string): Child {
  return kind ? h("span", { class: `token-${kind}` }, exact(text)) : exact(text);
}

/** The content of each line. The colours are a reading aid: a regular expression with a quote in it can mislead them. */
export function highlightCode(lines: string[]): Child[][] {
  const code = lines.join("\n");
  if (code.length > maxColouredChars) return lines.map((line) => [exact(line)]);
  const result: Child[][] = [[]];
  for (const match of code.matchAll(codeToken)) {
    match[0].split("\n").forEach((piece, index) => {
      if (index > 0) result.push([]);
      if (piece) result.at(-1)!.push(coloured(kindOf(match), piece));
    });
  }
  return result;
}

interface Token {
  text: string;
  kind?: string;
}

function* tokensOf(json: string): Generator<Token> {
  for (const match of json.matchAll(jsonToken)) yield { text: match[0], kind: kindOf(match) };
}

function depthChange({ text }: Token): number {
  return text === "{" || text === "[" ? 1 : text === "}" || text === "]" ? -1 : 0;
}

function layOut(tokens: Iterable<Token>, oneLine: boolean): Child {
  const parts: Child[] = [];
  let depth = 0;
  const gap = (): string => (oneLine ? " " : `\n${"  ".repeat(Math.min(Math.max(depth, 0), maxIndent))}`);
  for (const token of tokens) {
    const change = depthChange(token);
    depth += change;
    if (change < 0) parts.push(gap());
    parts.push(coloured(token.kind, token.text));
    if (change > 0 || token.text === ",") parts.push(gap());
    else if (token.text === ":") parts.push(" ");
  }
  return parts;
}

/** Lays JSON out without parsing it, so that every token stays as it was recorded. */
export function highlightJSON(json: string): Child {
  return json.length > maxColouredChars ? exact(json) : layOut(tokensOf(json), json.length <= oneLineChars);
}

/** What a folded object keeps. Each member has its own share, so that a long one cannot push an amount out of sight. */
const folding = { fromChars: 600, members: 40, tokensOfMember: 30, charsOfToken: 200 };

/** Lays out an object with its long parts left out, or returns undefined if it has none. */
export function foldJSON(json: string): Child | undefined {
  if (json.length < folding.fromChars) return undefined;
  const kept: Token[] = [];
  const leaveOut = (chars: number): unknown => kept.push({ kind: "folded", text: `… ${count(chars, "more character")}` });
  let [depth, members, spent, skipped] = [0, 1, 0, 0];
  /** The depth of the object or array whose rest is being left out. */
  let skipping = 0;
  for (const token of tokensOf(json)) {
    const change = depthChange(token);
    depth += change;
    if (skipping > 0 && depth >= skipping) {
      skipped += token.text.length;
      continue;
    }
    if (skipping > 0) leaveOut(skipped);
    [skipping, skipped] = [0, 0];
    const text = clipped(token.text, folding.charsOfToken);
    kept.push({ ...token, text });
    if (text !== token.text) leaveOut(token.text.length - text.length);
    if (depth === 1 && token.text === ",") [members, spent] = [members + 1, 0];
    const full = depth > 1 ? ++spent > folding.tokensOfMember : members > folding.members;
    if (full && (change > 0 || token.text === ",")) skipping = depth;
  }
  return kept.some((token) => token.kind === "folded") ? layOut(kept, false) : undefined;
}
