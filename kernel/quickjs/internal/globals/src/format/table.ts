import { inspect } from "./inspect";
import { formatLog } from "./log";

type Column = [heading: string, cells: (string | undefined)[]];

/** The text of `console.table(data, columns)`. */
export function formatTable(data: unknown, columns?: readonly string[]): string {
  if (columns !== undefined && !Array.isArray(columns)) throw new TypeError("console.table: columns must be an array of property names");
  if (typeof data !== "object" || data === null) return formatLog([data]);
  if (data instanceof Map || data instanceof Set) {
    const values = Array.from<unknown, string>(data.values(), inspect);
    const keys: Column[] = data instanceof Map ? [["Key", Array.from(data.keys(), inspect)]] : [];
    return draw([["(iteration index)", values.map((_, i) => `${i}`)], ...keys, ["Values", values]]);
  }
  // These keep their contents outside their properties, so a table of them would be empty.
  if (data instanceof Iterator || data instanceof Promise || data instanceof Error) return inspect(data);
  return draw(propertyColumns(data, columns));
}

function propertyColumns(data: object, wanted?: readonly string[]): Column[] {
  const cells: Record<string, string[]> = Object.create(null);
  const values: string[] = [];
  for (const name of wanted ?? []) cells[name] = [];
  Object.values(data).forEach((row, i) => {
    if (typeof row !== "object" || row === null || isOpaque(row)) {
      if (!wanted) values[i] = inspect(row);
      return;
    }
    for (const name of wanted ?? Object.keys(row)) {
      if (Object.hasOwn(row, name)) (cells[name] ??= [])[i] = inspect(row[name]);
    }
  });
  const rest: Column[] = values.length > 0 ? [["Values", values]] : [];
  return [["(index)", Object.keys(data)], ...Object.entries(cells), ...rest];
}

function isOpaque(row: object): boolean {
  return [Map, Set, Date, RegExp, Error, Promise].some((kind) => row instanceof kind);
}

function draw(columns: Column[]): string {
  const widths = columns.map(([heading, cells]) => cells.reduce((most, cell) => Math.max(most, width(cell ?? "")), width(heading)));
  const rule = (left: string, middle: string, right: string): string => left + widths.map((w) => "─".repeat(w + 2)).join(middle) + right;
  const line = (texts: string[]): string => `│ ${texts.map((text, i) => text + " ".repeat(widths[i] - width(text))).join(" │ ")} │`;
  return [
    rule("┌", "┬", "┐"),
    line(columns.map(([heading]) => heading)),
    rule("├", "┼", "┤"),
    ...columns[0][1].map((_, row) => line(columns.map(([, cells]) => cells[row] ?? ""))),
    rule("└", "┴", "┘"),
  ].join("\n");
}

/** Terminal cells: none for a combining mark, two for an emoji or an East Asian wide character. */
function width(text: string): number {
  if (!/[^\0-\x7f]/.test(text)) return text.length;
  const wide = /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\u{20000}-\u{3fffd}]/gu;
  return [...text.replace(/[\p{Mn}\p{Me}\p{Cf}]/gu, "").replace(wide, "  ")].length;
}
