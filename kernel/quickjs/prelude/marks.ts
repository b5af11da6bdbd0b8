// The marks that internal/source/marks.go puts into a program, to give its errors a place.
import { define, defineProperty, unbind } from "./builtins";
import { noteThrow } from "./errors";

const nativeSource = unbind(Function.prototype.toString);
const replaceAll = unbind(String.prototype.replaceAll);

/** Returns a function's source as the engine has it, and nothing for another value. */
export function sourceOf(value: unknown): string {
  return typeof value === "function" ? nativeSource(value) : "";
}

defineProperty(Number.prototype, "$thrown", { set: noteThrow });

// A program may send a function's source to a tool, such as a browser, where the marks mean nothing.
const unmarking = {
  toString(this: Function): string {
    return replaceAll(replaceAll(nativeSource(this), "/**/NaN.$thrown=", ""), "/**/NaN?0:", "");
  },
};
define(Function.prototype, "toString", unmarking.toString);
