/** Replaces each character that an ASCII identifier cannot have in that place. */
export function identifier(name: string): string {
  return name.replace(/^\d|[^\w$]/gu, "_") || "_";
}

/** Spells a name as a member of an object type. */
export function propertyKey(name: string): string {
  return identifier(name) === name ? name : quote(name);
}

/** Replaces lone surrogates, as a node does when it reads the catalog. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}

export function quote(text: string): string {
  return JSON.stringify(wellFormed(text));
}
