import { type Child, exact, h } from "./dom";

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

const jsonToken = /(?<key>"(?:[^"\\]|\\.)*"(?=\s*:))|(?<string>"(?:[^"\\]|\\.)*"?)|(?<number>[\w.+-]+)|\{\}|\[\]|\S/g;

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

/** Lays JSON out without parsing it, so that every token stays as it was recorded. */
export function highlightJSON(json: string): Child {
  if (json.length > maxColouredChars) return exact(json);
  const parts: Child[] = [];
  let depth = 0;
  const gap = (level: number): string => (json.length <= oneLineChars ? " " : `\n${"  ".repeat(Math.min(Math.max(level, 0), maxIndent))}`);
  for (const match of json.matchAll(jsonToken)) {
    const [text] = match;
    if (text === "}" || text === "]") parts.push(gap(--depth));
    parts.push(coloured(kindOf(match), text));
    if (text === "{" || text === "[") parts.push(gap(++depth));
    else if (text === ",") parts.push(gap(depth));
    else if (text === ":") parts.push(" ");
  }
  return parts;
}
