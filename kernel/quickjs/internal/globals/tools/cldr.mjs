// Writes src/*/cldr.json: the en-US names and patterns, read from the ICU inside Node.
// Run it with Node 20 from the package's directory, then run go generate.
import { writeFileSync } from "node:fs";

const widths = ["long", "short", "narrow"];
const table = (keys, valueOf) => Object.fromEntries(keys.map((key) => [key, valueOf(key)]));
const template = (parts) => parts.map((part) => (part.type === "integer" ? "#" : part.value)).join("");
const numberParts = (options, n) => new Intl.NumberFormat("en-US", options).formatToParts(n);

/** One line for each entry of each table, so that a diff can be read. */
function write(folder, tables) {
  const lines = (entries) => Object.entries(entries).map(([key, value]) => `    ${JSON.stringify(key)}: ${JSON.stringify(value)}`);
  const body = Object.entries(tables).map(([name, entries]) => `  "${name}": {\n${lines(entries).join(",\n")}\n  }`);
  writeFileSync(`src/${folder}/cldr.json`, `{\n${body.join(",\n")}\n}\n`);
}

function currency(code) {
  const options = { style: "currency", currency: code };
  const shown = (currencyDisplay, n) => numberParts({ ...options, currencyDisplay, maximumFractionDigits: 0 }, n).find((part) => part.type === "currency").value;
  const digits = new Intl.NumberFormat("en-US", options).resolvedOptions().maximumFractionDigits;
  return [digits, shown("symbol", 1), shown("narrowSymbol", 1), shown("name", 1), shown("name", 2)].join("|");
}

const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
const codes = letters.flatMap((a) => letters.flatMap((b) => letters.map((c) => a + b + c)));
const rates = ["bit", "byte", "kilobit", "kilobyte", "megabit", "megabyte", "gigabit", "gigabyte", "meter"].map((unit) => `${unit}-per-second`);
const units = [...Intl.supportedValuesOf("unit"), ...rates, "kilometer-per-hour", "mile-per-hour", "mile-per-gallon", "liter-per-kilometer"];

write("number", {
  currencies: Object.fromEntries(Object.entries(table(codes, currency)).filter(([code, row]) => row !== `2${`|${code}`.repeat(4)}`)),
  units: table(units, (unit) => widths.flatMap((unitDisplay) => [1, 2].map((n) => template(numberParts({ style: "unit", unit, unitDisplay }, n)))).join("|")),
});

write(
  "intl",
  table(widths, (style) =>
    table(["year", "quarter", "month", "week", "day", "hour", "minute", "second"], (unit) => {
      const phrase = (numeric) => (n) => template(new Intl.RelativeTimeFormat("en-US", { style, numeric }).formatToParts(n, unit));
      return [...[-1, -2, 1, 2].map(phrase("always")), ...[-1, 0, 1].map(phrase("auto"))].join("|");
    }),
  ),
);

// Every field of this instant shows its own width.
const probe = new Date("2003-02-04T01:05:06.789Z");
const symbols = {
  weekday: { T: "EEEEE", Tue: "E", Tuesday: "EEEE" },
  year: { 2003: "y", "03": "yy" },
  month: { 2: "M", "02": "MM", F: "MMMMM", Feb: "MMM", February: "MMMM" },
  day: { 4: "d", "04": "dd" },
  hour: { 1: "h", "01": "hh" },
  minute: { 5: "m", "05": "mm" },
  second: { 6: "s", "06": "ss" },
  fractionalSecond: { 789: "S" },
  dayPeriod: { AM: "a" },
  timeZoneName: { UTC: "z" },
};

function pattern(options) {
  const parts = new Intl.DateTimeFormat("en-US", { ...options, timeZone: "UTC" }).formatToParts(probe);
  return parts.map(({ type, value }) => (type === "literal" ? value.replace(/[a-z]+/gi, "'$&'") : symbols[type][value])).join("");
}

/** Maps the skeleton of every combination of the fields to its pattern. */
function patterns(fields, fixed) {
  let combinations = [["", fixed]];
  for (const [name, choices] of Object.entries(fields)) {
    combinations = combinations.flatMap(([key, options]) => [[key, options], ...Object.entries(choices).map(([symbol, value]) => [key + symbol, { ...options, [name]: value }])]);
  }
  // ICU has no sound pattern for a time with a gap in it, nor for "ssS".
  return Object.fromEntries(combinations.filter(([key]) => !/^z?$|hs|(^|[^s])S|^ssS/.test(key)).map(([key, options]) => [key, pattern(options)]));
}

const digits = (symbol) => ({ [symbol]: "numeric", [symbol + symbol]: "2-digit" });
const clock = { hour: digits("h"), minute: digits("m"), second: digits("s"), fractionalSecondDigits: { S: 3 }, timeZoneName: { z: "short" } };

write("date", {
  dates: patterns({ weekday: { E: "short", EEEE: "long", EEEEE: "narrow" }, year: digits("y"), month: { ...digits("M"), MMM: "short", MMMM: "long", MMMMM: "narrow" }, day: digits("d") }, {}),
  h12: patterns(clock, { hourCycle: "h12" }),
  h23: patterns(clock, { hourCycle: "h23" }),
});
