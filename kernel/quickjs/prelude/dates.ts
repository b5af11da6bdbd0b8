// The engine misreads some dates, such as "2024-03-05 14:30:00-08:00", so the node reads them all.
import { apply, construct, Date, define, global, Proxy, toPrimitive, TypeError, unbind } from "./builtins";
import { host } from "./host";

const getTime = unbind(Date.prototype.getTime);
const isObject = (value: unknown): value is Record<PropertyKey, any> => typeof value === "function" || (typeof value === "object" && value !== null);

function parse(text: unknown): number {
  return +host.callGlobals("date", `${text}`);
}

/** Converts an object as the constructor would, which must not be left to meet the text by itself. */
function primitiveOf(object: Record<PropertyKey, any>): unknown {
  try {
    return getTime(object);
  } catch {
    // It is no Date.
  }
  const convert = object[toPrimitive];
  let value = convert == null ? (typeof object.valueOf === "function" ? object.valueOf() : object) : apply(convert, object, ["default"]);
  if (convert == null && isObject(value)) value = object.toString();
  if (isObject(value)) throw new TypeError("The argument of new Date cannot be turned into a number or a string.");
  return value;
}

const reading: DateConstructor = new Proxy(Date, {
  __proto__: null,
  construct(_, args, target): object {
    if (args.length === 1) {
      const value = isObject(args[0]) ? primitiveOf(args[0]) : args[0];
      args[0] = typeof value === "string" ? parse(value) : value;
    }
    return construct(Date, args, target === reading ? Date : target);
  },
} as ProxyHandler<DateConstructor>);

define(Date, "parse", parse);
define(Date.prototype, "constructor", reading);
define(global, "Date", reading);
