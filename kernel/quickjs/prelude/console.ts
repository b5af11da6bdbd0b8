import { define, global, includes, slice, String, table, unbind } from "./builtins";
import { host } from "./host";
import { load } from "./modules";
import { elapsedMS } from "./timers";

const replaceAll = unbind(String.prototype.replaceAll);

/** Joins strings and plain numbers by itself, so that most programs never load the formatter. */
function format(args: unknown[]): string {
  if (args.length === 1 && typeof args[0] === "string") return args[0];
  let line = "";
  for (let i = 0; i < args.length; i++) {
    const arg = args[i];
    const plain =
      typeof arg === "string" ? i > 0 || !includes(arg, "%")
      : typeof arg === "number" ? arg !== 0 || 1 / arg > 0
      : typeof arg === "boolean" || arg === null || arg === undefined;
    if (!plain) return load("format").formatLog(args);
    line += i > 0 ? " " + arg : arg;
  }
  return line;
}

let indent = "";

function write(text: string): void {
  host.log(indent ? indent + replaceAll(text, "\n", "\n" + indent) : text);
}

function log(...args: unknown[]): void {
  write(format(args));
}

function group(...args: unknown[]): void {
  if (args.length > 0) write(format(args));
  indent += "  ";
}

const counts = table<number>();
const starts = table<number>();

function timeLog(label = "default", ...args: unknown[]): void {
  if (!(label in starts)) return write(`No such label '${label}' for console.time()`);
  write(`${label}: ${elapsedMS() - starts[label]}ms${args.length > 0 ? " " + format(args) : ""}`);
}

define(global, "print", log);
define(global, "console", {
  log,
  info: log,
  warn: log,
  error: log,
  debug: log,
  trace: log,
  dirxml: log,
  dir: (value: unknown): void => log(value),
  table: (data: unknown, columns?: unknown): void => write(load("format").formatTable(data, columns)),
  assert(holds: unknown, ...args: unknown[]): void {
    if (!holds) write(args.length > 0 ? "Assertion failed: " + format(args) : "Assertion failed");
  },
  group,
  groupCollapsed: group,
  groupEnd(): void {
    indent = slice(indent, 2);
  },
  count: (label = "default"): void => write(`${label}: ${(counts[label] = (counts[label] ?? 0) + 1)}`),
  countReset(label = "default"): void {
    delete counts[label];
  },
  time(label = "default"): void {
    starts[label] ??= elapsedMS();
  },
  timeLog,
  timeEnd(label = "default"): void {
    timeLog(label);
    delete starts[label];
  },
  clear(): void {},
});
