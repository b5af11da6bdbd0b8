// The token is no cookie, which a browser would also send to every other port of the host.
const storageKey = "fabric-token";

export function token(): string | null {
  return sessionStorage.getItem(storageKey);
}

export function setToken(value: string): void {
  sessionStorage.setItem(storageKey, value);
}

/** The token at the end of an address that "fabric ui" printed. */
export function tokenIn(address: string): string | undefined {
  return /#token=([!-~]+)$/.exec(address)?.[1];
}
