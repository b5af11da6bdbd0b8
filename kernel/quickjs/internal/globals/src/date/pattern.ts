// Chooses a pattern for a set of options. Patterns use the letters of Unicode's
// LDML, such as "MMM d, y", except that h is the hour of any cycle.
import { choice, defined, integer, type Options, widths } from "../intl/options";
import cldr from "./cldr.json";
import { zoneStyles } from "./zone";

/** Each table maps the letters that were asked for to the pattern that shows them. */
const { dates, h12, h23 }: Record<string, Record<string, string>> = cldr;

/** Which fields a method needs at least one of, and adds if there are none. */
export type Defaults = "date" | "time" | "both" | "any";

const styles = ["full", "long", "medium", "short"] as const;
const dateStyles = { full: "EEEEyMMMMd", long: "yMMMMd", medium: "yMMMd", short: "yyMd" };
const timeStyles = { full: "hmmssz", long: "hmmssz", medium: "hmmss", short: "hmm" };
const repeats = { numeric: 1, "2-digit": 2, short: 3, long: 4, narrow: 5 };
const digits = ["numeric", "2-digit"] as const;

export interface Layout {
  pattern: string;
  hourCycle: "h11" | "h12" | "h23" | "h24";
  dateStyle?: (typeof styles)[number];
  timeStyle?: (typeof styles)[number];
  fractionalSecondDigits?: number;
  timeZoneName?: (typeof zoneStyles)[number];
}

export function readLayout(options: Options, defaults: Defaults): Layout {
  for (const name of ["era", "dayPeriod"]) {
    if (options[name] !== undefined) throw new RangeError(`The option ${name} is not available: derive it from getUTCFullYear or getUTCHours`);
  }
  const cycle = choice(options, "hourCycle", ["h11", "h12", "h23", "h24"]) ?? "h12";
  const hourCycle = options.hour12 === undefined ? cycle : options.hour12 ? "h12" : "h23";
  const dateStyle = choice(options, "dateStyle", styles);
  const timeStyle = choice(options, "timeStyle", styles);
  const fractionalSecondDigits = integer(options, "fractionalSecondDigits", 1, 3);
  let timeZoneName = choice(options, "timeZoneName", zoneStyles);

  const field = (name: string, letter: string, allowed: readonly (keyof typeof repeats)[] = digits): string => {
    const width = choice(options, name, allowed);
    return width ? letter.repeat(repeats[width]) : "";
  };
  let date = field("weekday", "E", widths).replace(/^EEE$/, "E") + field("year", "y") + field("month", "M", [...digits, ...widths]) + field("day", "d");
  let time = field("hour", "h") + field("minute", "m") + field("second", "s") + (fractionalSecondDigits ? "S" : "");

  if (dateStyle || timeStyle) {
    if (date || time || timeZoneName) throw new TypeError("dateStyle and timeStyle cannot be combined with single fields such as year or hour");
    if (defaults === "date" && timeStyle) throw new TypeError("toLocaleDateString takes no timeStyle: use toLocaleString");
    if (defaults === "time" && dateStyle) throw new TypeError("toLocaleTimeString takes no dateStyle: use toLocaleString");
    date = dateStyle ? dateStyles[dateStyle] : "";
    time = timeStyle ? timeStyles[timeStyle] : "";
    timeZoneName = timeStyle === "full" ? "long" : "short";
  } else {
    const empty = !date && !time;
    if (defaults === "date" ? !date : empty && defaults !== "time") date = "yMd";
    if (defaults === "time" ? !time : empty && defaults === "both") time = "hms";
    if (timeZoneName) time += "z";
  }

  const twelve = hourCycle === "h11" || hourCycle === "h12";
  const clock = time === "z" ? time : (twelve ? h12 : h23)[time];
  if (time && !clock) throw new RangeError("This mix of time fields is not available: ask for hour, minute and second with none left out between them");
  const pattern = date && time ? dates[date] + joint(date, time, twelve) + clock : (dates[date] ?? clock);
  return defined({ pattern, hourCycle, dateStyle, timeStyle, fractionalSecondDigits, timeZoneName });
}

function joint(date: string, time: string, twelve: boolean): string {
  if (/^E+$/.test(date) && /^h+(m+s*)?$/.test(time) && (twelve || time.includes("m"))) return " ";
  return /(^|[^M])MMMM($|[^M])/.test(date) ? " 'at' " : ", ";
}
