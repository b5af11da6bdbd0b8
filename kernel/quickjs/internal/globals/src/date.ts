import { type Defaults, type Layout, readLayout } from "./date/pattern";
import { resolveZone, zoneAt, zoneName, type ZoneState } from "./date/zone";
import { choice, defined, joinParts, type Options, type Part, resolveLocale, reusing, Service } from "./intl/options";

const months = "January February March April May June July August September October November December".split(" ");
const weekdays = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const fieldTypes: Record<string, string> = {
  E: "weekday",
  y: "year",
  M: "month",
  d: "day",
  h: "hour",
  m: "minute",
  s: "second",
  S: "fractionalSecond",
  a: "dayPeriod",
  z: "timeZoneName",
};

/** A run of one pattern letter, or the text between two such runs. */
const token = /([a-zA-Z])\1*|(?:'[^']*'|[^a-zA-Z'])+/g;

class Formatter extends Service {
  #locale: string;
  #zone: string;
  #layout: Layout;
  #tokens: string[];

  constructor(locales: unknown, options: Options = {}, defaults: Defaults) {
    super();
    this.#locale = resolveLocale(locales, "toISOString().slice(0, 10) for YYYY-MM-DD");
    choice(options, "calendar", ["gregory"]);
    choice(options, "numberingSystem", ["latn"]);
    this.#zone = resolveZone(options.timeZone);
    this.#layout = readLayout(options, defaults);
    this.#tokens = this.#layout.pattern.match(token) ?? [];
  }

  /** Bound, so that it can be passed to map. As in Node, only the parts keep the narrow space before AM. */
  get format(): (date?: Date | number) => string {
    return (date) => joinParts(this.formatToParts(date)).replace("\u202f", " ");
  }

  formatToParts(input: Date | number = Date.now()): Part[] {
    const time = new Date(Number(input)).getTime();
    if (Number.isNaN(time)) throw new RangeError("Invalid time value: pass a valid Date or a number of milliseconds");
    const zone = zoneAt(this.#zone, time);
    const date = new Date(time + zone.offsetSeconds * 1000);
    if (Number.isNaN(date.getTime())) throw new RangeError('A local time past the last Date is not available: use timeZone: "UTC"');
    return this.#tokens.map((text) => {
      const type = fieldTypes[text[0]];
      return type ? { type, value: fieldText(text, date, zone, this.#layout) } : { type: "literal", value: text.replaceAll("'", "") };
    });
  }

  formatRange(): never {
    throw new RangeError("formatRange is not available: format each end and join them");
  }

  resolvedOptions(): Options {
    const { hourCycle, dateStyle, timeStyle, fractionalSecondDigits, timeZoneName } = this.#layout;
    const resolved: Options = { locale: this.#locale, calendar: "gregory", numberingSystem: "latn", timeZone: this.#zone === "Etc/Greenwich" ? "UTC" : this.#zone };
    if (this.#tokens.some((text) => text[0] === "h")) Object.assign(resolved, { hourCycle, hour12: hourCycle === "h11" || hourCycle === "h12" });
    if (dateStyle || timeStyle) return defined({ ...resolved, dateStyle, timeStyle });
    for (const letter of "EyMdhms") {
      const text = this.#tokens.find((candidate) => candidate[0] === letter);
      if (text) resolved[fieldTypes[letter]] = text === "E" ? "short" : ["numeric", "2-digit", "short", "long", "narrow"][text.length - 1];
    }
    return defined({ ...resolved, fractionalSecondDigits, timeZoneName });
  }
}

export class DateTimeFormat extends Formatter {
  constructor(locales?: unknown, options?: Options) {
    super(locales, options, "any");
  }
}

/** The date's UTC fields are those of the zone's clock. */
function fieldText(letters: string, date: Date, zone: ZoneState, layout: Layout): string {
  const width = letters.length;
  const number = (n: number): string => `${n}`.padStart(width, "0");
  const name = (full: string): string => (width === 4 ? full : full.slice(0, width === 5 ? 1 : 3));
  switch (letters[0]) {
    case "E":
      return name(weekdays[date.getUTCDay()]);
    case "y": {
      const year = date.getUTCFullYear();
      const yearOfEra = year > 0 ? year : 1 - year;
      return number(width === 2 ? yearOfEra % 100 : yearOfEra);
    }
    case "M":
      return width > 2 ? name(months[date.getUTCMonth()]) : number(date.getUTCMonth() + 1);
    case "d":
      return number(date.getUTCDate());
    case "h": {
      const hour = date.getUTCHours();
      return number({ h11: hour % 12, h12: hour % 12 || 12, h23: hour, h24: hour || 24 }[layout.hourCycle]);
    }
    case "m":
      return number(date.getUTCMinutes());
    case "s":
      return number(date.getUTCSeconds());
    case "S":
      return `${date.getUTCMilliseconds()}`.padStart(3, "0").slice(0, layout.fractionalSecondDigits);
    case "a":
      return date.getUTCHours() < 12 ? "AM" : "PM";
    default:
      return zoneName(zone, layout.timeZoneName ?? "short");
  }
}

function method(defaults: Defaults): (this: Date, locales?: unknown, options?: Options) => string {
  const formatFor = reusing((locales, options) => new Formatter(locales, options, defaults).format);
  return function (locales, options) {
    const time = this.getTime();
    return Number.isNaN(time) ? "Invalid Date" : formatFor(locales, options)(time);
  };
}

const toLocaleString = method("both");
const toLocaleDateString = method("date");
const toLocaleTimeString = method("time");

export {
  toLocaleString as "Date.prototype.toLocaleString",
  toLocaleDateString as "Date.prototype.toLocaleDateString",
  toLocaleTimeString as "Date.prototype.toLocaleTimeString",
};
