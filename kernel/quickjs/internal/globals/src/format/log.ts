import { inspect } from "./inspect";

/** The text of `console.log(...args)`. */
export function formatLog(args: unknown[]): string {
  const [template] = args;
  if (typeof template !== "string" || args.length === 1) return args.map(plain).join(" ");
  let next = 1;
  const head = template.replace(/%[sdifjoOc%]/g, (specifier) => {
    if (specifier === "%%") return "%";
    return next < args.length ? substitute(specifier, args[next++]) : specifier;
  });
  return [head, ...args.slice(next).map(plain)].join(" ");
}

function plain(value: unknown): string {
  return typeof value === "string" ? value : inspect(value);
}

function substitute(specifier: string, value: unknown): string {
  switch (specifier) {
    case "%s":
      return hasOwnText(value) ? String(value) : plain(value);
    case "%d":
      return typeof value === "bigint" ? inspect(value) : numeric(value, Number);
    case "%i":
      return typeof value === "bigint" ? inspect(value) : numeric(value, parseInt);
    case "%f":
      return numeric(value, parseFloat);
    case "%j":
      return json(value);
    case "%c":
      return "";
    default:
      return inspect(value);
  }
}

function hasOwnText(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return typeof value === "function";
  return typeof value.toString === "function" && !Function.prototype.toString.call(value.toString).includes("[native code]");
}

function numeric(value: unknown, convert: (text: string) => number): string {
  return typeof value === "symbol" ? "NaN" : inspect(convert(value as string));
}

/** Falls back on Node's notation for what JSON would empty or refuse. */
function json(value: unknown): string {
  let emptied = false;
  try {
    const text = JSON.stringify(value, (_, inner: unknown) => {
      emptied ||= inner instanceof Map || inner instanceof Set || inner instanceof Error;
      return inner;
    });
    return emptied ? inspect(value) : String(text);
  } catch {
    return inspect(value);
  }
}
