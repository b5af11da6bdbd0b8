type Item = { toLocaleString(locales: unknown, options: unknown): string } | null | undefined;

/** The engine's own method does not hand the locale and the options on to the items. */
function toLocaleString(this: ArrayLike<Item>, locales?: unknown, options?: unknown): string {
  return Array.from(this, (item) => item?.toLocaleString(locales, options) ?? "").join(",");
}

// Every typed array inherits from the second path.
export { toLocaleString as "Array.prototype.toLocaleString", toLocaleString as "Int8Array.prototype.__proto__.toLocaleString" };
