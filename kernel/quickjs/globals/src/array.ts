type Item = { toLocaleString(locales: unknown, options: unknown): string } | null | undefined;

/** The engine's own method does not hand the locale and the options on to the items. */
function toLocaleString(this: ArrayLike<Item>, locales?: unknown, options?: unknown): string {
  return Array.from(this, (item) => item?.toLocaleString(locales, options) ?? "").join(",");
}

export { toLocaleString as "Array.prototype.toLocaleString" };
