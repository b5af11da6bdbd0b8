// What a person has chosen or typed but not yet sent. It outlasts a reload, and other tabs start from it.

const prefix = "fabric-draft ";

interface Draft {
  text: string;
  /** When the call that it concerns expires, in Unix milliseconds. */
  until: number;
}

function read(name: string): Draft | null {
  return JSON.parse(localStorage.getItem(name) ?? "null");
}

/** The browser's clock may be ahead of the fleet's. */
const graceMs = 86_400_000;

for (const name of Object.keys(localStorage)) {
  if (name.startsWith(prefix) && read(name)!.until + graceMs < Date.now()) localStorage.removeItem(name);
}

export function draft(key: string): string {
  return read(prefix + key)?.text ?? "";
}

/** An empty text removes the draft. */
export function saveDraft(key: string, text: string, until: number): void {
  if (text) localStorage.setItem(prefix + key, JSON.stringify({ text, until } satisfies Draft));
  else localStorage.removeItem(prefix + key);
}
