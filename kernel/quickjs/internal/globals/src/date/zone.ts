// Time zones. Their rules and names stay in the node (zones.go), so they cost a guest no memory.

export const zoneStyles = ["short", "long", "shortOffset", "longOffset"] as const;

/** How a zone stands at one time. A name is empty if it is not known. */
export interface ZoneState {
  offsetSeconds: number;
  short: string;
  long: string;
}

/** Returns a zone's canonical ID. */
export function resolveZone(timeZone: unknown = "UTC"): string {
  const id = `${timeZone}`;
  const canonical = /^(etc\/)?(utc|gmt)$/i.test(id) ? "UTC" : host("zone", id.slice(0, 64));
  if (!canonical) throw new RangeError(`The timeZone "${id}" is not available: use an IANA name such as "America/New_York", or "UTC"`);
  return canonical;
}

export function zoneAt(zone: string, time: number): ZoneState {
  if (zone === "UTC") return { offsetSeconds: 0, short: "UTC", long: "Coordinated Universal Time" };
  const [offset, short, long] = host("zoneAt", `${zone}|${Math.floor(time / 1000)}`).split("|");
  return { offsetSeconds: Number(offset), short, long };
}

export function zoneName(state: ZoneState, style: (typeof zoneStyles)[number]): string {
  if (style === "short" || style === "long") {
    if (!state[style]) throw new RangeError('The name of this zone at this time is not available: use timeZoneName: "longOffset"');
    return state[style];
  }
  const size = Math.abs(state.offsetSeconds);
  const [hours, minutes, seconds] = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
  const padded = (n: number): string => `${n}`.padStart(2, "0");
  const long = style === "longOffset";
  const rest = (long || minutes || seconds ? `:${padded(minutes)}` : "") + (seconds ? `:${padded(seconds)}` : "");
  return `GMT${state.offsetSeconds < 0 ? "-" : "+"}${long ? padded(hours) : hours}${rest}`;
}
