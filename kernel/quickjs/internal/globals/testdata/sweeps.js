// Broad comparisons with Node. Each sweep yields [what was tried, a function that tries it].
const sweeps = (() => {
  let state = 1;
  const below = (n) => (state = (state * 48271) % 2147483647) % n;
  const pick = (items) => items[below(items.length)];
  const some = (items, most) => Array.from({ length: below(most + 1) }, () => pick(items));
  const options = (choices, odds) => Object.fromEntries(Object.entries(choices).filter(() => below(odds) === 0).map(([name, values]) => [name, pick(values)]));
  const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => String.fromCodePoint(first + i));
  const repeat = (times, make) => () => Array.from({ length: times }, make);
  const widths = ["long", "short", "narrow"];
  const digits = ["numeric", "2-digit"];

  const number = () => pick([0, -0, 1, -1, NaN, Infinity, 1.005, 999.5, 999999.5, 99950, 0.00095, (below(2e6) - 1e6) * Number(`1e${below(24) - 12}`), below(2000) / 8, below(1e9) / 100]);
  const numberOptions = {
    minimumIntegerDigits: [1, 2, 5],
    minimumFractionDigits: [0, 1, 2],
    maximumFractionDigits: [0, 1, 2, 6],
    minimumSignificantDigits: [1, 3],
    maximumSignificantDigits: [1, 3, 5],
    notation: ["compact", "compact", "scientific", "engineering"],
    compactDisplay: ["long"],
    useGrouping: [true, false, "min2"],
    signDisplay: ["never", "always", "exceptZero", "negative"],
    roundingMode: ["ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfTrunc", "halfEven"],
    trailingZeroDisplay: ["stripIfInteger"],
    currencyDisplay: ["code", "name", "narrowSymbol"],
    currencySign: ["accounting"],
    unitDisplay: widths,
  };
  const style = () => pick([{}, { style: "percent" }, { style: "currency", currency: pick(["USD", "JPY", "CHF", "BHD", "XOF", "SEK", "BRL", "XCG", "QQQ"]) }, { style: "unit", unit: pick(["byte", "percent", "celsius", "foot", "day", "mile-per-hour"]) }]);
  const dateOptions = { weekday: widths, year: digits, month: [...digits, ...widths], day: digits, hour: digits, minute: digits, second: digits, fractionalSecondDigits: [1, 2, 3], timeZoneName: ["short", "long", "shortOffset", "longOffset"], hourCycle: ["h11", "h12", "h23", "h24"] };
  const calendars = ["2024-03-05", "2024-3-5", "2024/03/05", "03/05/2024", "3/5/24", "13/5/2024", "5.3.2024", "20240305", "2024-02-30", "2024-03", "2024", "0001-01-01", "+012024-03-05", "-000001-03-05", "Mar 5 2024", "March 5, 2024", "5 March 99", "Tue, 05 Mar 2024", "Tuesday Sept 5", "05-Mar-2024", "March 5th, 2024"];
  const clocks = ["", "T14:30", "T14:30:00", "t14:30:00.5", "T24:00:00", "T14:30:00,5", "T143000", " 14:30", " 14:30:00", " 14:30:00.123456", " 14:30:00.0012345678901", " 23:59:60", ", 2:30 PM", " 12:05:01 am", " 2:30\u202fPM", " 2pm", " at 2:30", ":14:30:00"];
  const offsets = ["", "", "Z", " z", " UTC", " GMT", "-08:00", "-0800", "-08", "-8", "+05:30", "+530", " -08:00", " +0000 UTC", " GMT+0100 (Central (European) Time)", " UTC-3", " PST", " edt", " CET", "+24:00", "-08:00:30", "[America/New_York]"];
  const datePieces = [..."  --//::..,+()TZ\t\n\u00a0é_", "0", "1", "5", "00", "03", "12", "24", "31", "32", "59", "60", "99", "100", "0800", "2024", "275760", "12345678901", "Jan", "december", "am", "PM", "GMT", "UT", "EST", "Mon", "x", "2024-03-05", "14:30"];
  const zones = "America/New_York america/los_angeles America/Sao_Paulo America/St_Johns America/Mexico_City America/Nuuk America/Indiana/Knox US/Pacific EST CET Europe/London Europe/Dublin Europe/Amsterdam Europe/Kyiv Europe/Moscow Europe/Istanbul Africa/Casablanca Africa/Cairo Africa/Monrovia Africa/Windhoek Asia/Kolkata Asia/Kathmandu Asia/Tehran Asia/Tokyo Asia/Gaza Asia/Almaty Australia/Sydney Australia/Lord_Howe Pacific/Apia Pacific/Chatham Pacific/Honolulu Antarctica/Troll Atlantic/Reykjavik Etc/GMT+5 Zulu GMT0 Greenwich".split(" ");
  const styles = ["full", "long", "medium", "short"];
  const collatorOptions = { sensitivity: ["base", "accent", "case"], numeric: [true], caseFirst: ["upper", "lower"], ignorePunctuation: [true] };
  const collation = (alphabet) => () => {
    const [prefix, o] = [some(alphabet, 2).join(""), options(collatorOptions, 3)];
    const [a, b] = [prefix + some(alphabet, 3).join(""), prefix + some(alphabet, 3).join("")];
    return [[a, b, o], () => a.localeCompare(b, "en-US", o)];
  };
  const urlPieces = ["http:", "https://", "file:", "x:", "//", "/", "\\", "example.com", "É.example", "192.0.2.1", "[2001:db8::1]", ":80", ":8", "@", ":", "..", ".", "%2e", "%", "?", "#", " ", "a", "C|", "'\"<`{^", "é😀", "\t", "?a=b&"];
  const urlParts = ["href", "origin", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];
  const bytes = [0, 0x41, 0x80, 0x8f, 0x90, 0xa0, 0xbb, 0xbf, 0xc0, 0xc2, 0xd8, 0xdc, 0xe0, 0xe2, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff];

  return {
    numbers: repeat(8000, () => {
      const [n, o] = [number(), { ...style(), ...options(numberOptions, 4) }];
      return [[`${n}`, o], () => n.toLocaleString("en-US", o)];
    }),
    rounding: repeat(1500, () => {
      const [n, o] = [number(), pick([{ roundingIncrement: pick([5, 25, 100]), minimumFractionDigits: 2, maximumFractionDigits: 2 }, { roundingPriority: pick(["morePrecision", "lessPrecision"]), maximumFractionDigits: below(4), maximumSignificantDigits: 1 + below(4) }])];
      return [[`${n}`, o], () => [n.toLocaleString("en-US", o), ...["cardinal", "ordinal"].map((type) => new Intl.PluralRules("en", { type }).select(n % 1e9))]];
    }),
    dates: repeat(8000, () => {
      const date = new Date(pick([0, 432e5, below(2e9) * 1001, -below(2e9) * 40001]));
      const o = below(8) ? options(dateOptions, 2 + below(3)) : options({ dateStyle: styles, timeStyle: styles, hourCycle: dateOptions.hourCycle }, 1 + below(2));
      const method = pick(["toLocaleString", "toLocaleDateString", "toLocaleTimeString", undefined]);
      return [[date, method, o], () => (method ? date[method]("en-US", o) : new Intl.DateTimeFormat("en-US", o).formatToParts(date))];
    }),
    spellings: repeat(8000, () => {
      const text = pick(calendars) + pick(clocks) + pick(offsets);
      const at = below(text.length);
      const spelling = below(3) ? text : text.slice(0, at) + some(datePieces, 2).join("") + text.slice(at + below(3));
      return [spelling, () => new Date(spelling).getTime()];
    }),
    scraps: repeat(12000, () => {
      const text = some(datePieces, 9).join("");
      return [text, () => Date.parse(text)];
    }),
    zones: repeat(6000, () => {
      const date = new Date(1000 * pick([below(2e9), below(2e9), 17e8 + below(1e8), below(2e9) * 9, -below(2e9) * 2]));
      const o = { timeZone: pick(zones), ...pick([{ dateStyle: "full", timeStyle: pick(styles) }, { timeZoneName: pick(dateOptions.timeZoneName) }, options(dateOptions, 3)]) };
      return [[date, o], () => [date.toLocaleString("en-US", o), new Intl.DateTimeFormat("en-US", o).resolvedOptions().timeZone]];
    }),
    phrases: repeat(1500, () => {
      const [n, unit, o] = [pick([number(), 1.001, -0.004, 0.999, -1, 0]), pick(["year", "quarters", "month", "week", "day", "hour", "minute", "second"]), options({ style: widths, numeric: ["auto"], type: ["disjunction", "unit"] }, 2)];
      const list = some(["a", "b c"], 4);
      return [[`${n}`, unit, list, o], () => [new Intl.RelativeTimeFormat("en", o).formatToParts(n, unit), new Intl.ListFormat("en", o).formatToParts(list)]];
    }),
    asciiOrder: repeat(4000, collation([...range(32, 126), ..."aAaAbB001299".repeat(8)])),
    latinOrder: repeat(6000, collation([..."aAáÁàäÄåæÆeEéÉoOøØœŒsSßẞlLłŁdDđðĐfiﬁ²½012٣ -’·\u0301\u0323\u00ad\t"])),
    worldOrder: repeat(6000, collation([...range(0xa0, 0x24f), ...range(0x370, 0x6ff), ...range(0x900, 0x97f), ...range(0xe01, 0xe4e), ...range(0x2000, 0x218f), ...range(0x3041, 0x30ff), ...range(0x4e00, 0x4eff), ...range(0xac00, 0xac40), ...range(0x1f900, 0x1f9ff), "\ue000", "\ufffd"])),
    urls: repeat(5000, () => {
      const [input, base] = [some(urlPieces, 6).join(""), pick([undefined, "https://u:p@example.org/a/b?q#f", "https://example.org"])];
      return [[input, base], () => ((url) => urlParts.map((part) => url[part]))(new URL(input, base))];
    }),
    urlSetters: repeat(3000, () => {
      // Node 20 departs from the standard for a port that is no number, and for the host of a scheme it does not know.
      const [start, part] = [pick(["https://u:p@example.org:8/a/b?q#f", "http://example.org", "mailto:a@example.org"]), pick(urlParts.slice(2))];
      const value = part === "port" ? pick(["", "0", "80", "443", "8x", "65536"]) : some(urlPieces, 2).join("");
      return [[start, part, value], () => Object.assign(new URL(start), { [part]: value }).href];
    }),
    decoding: repeat(3000, () => {
      const [chunks, label] = [[some(bytes, 4), some(bytes, 4)], pick(["utf-8", "utf-16le"])];
      return [[chunks, label], () => {
        const decoder = new TextDecoder(label);
        return [chunks.map((chunk) => decoder.decode(new Uint8Array(chunk), { stream: true })).join("") + decoder.decode(), Buffer.from(chunks.flat()).toString(label)];
      }];
    }),
    buffers: repeat(3000, () => {
      const [text, encoding, from] = [some([..."abF09+/-_= \né"], 7).join(""), pick(["utf8", "hex", "base64", "latin1", "utf16le"]), below(9) - 3];
      return [[text, encoding, from], () => ((b) => [b.toString("hex"), b.toString(encoding, from, 5), b.indexOf("a", from), b.lastIndexOf("a", from), b.write("é€", 0), b.toString("hex")])(Buffer.from(text, encoding))];
    }),
  };
})();

/** One line for each trial. */
function sweep(name) {
  return sweeps[name]().map(([tried, run]) => {
    let outcome;
    try {
      outcome = JSON.stringify(run());
    } catch (error) {
      outcome = /not available/.test(error.message) ? "a refusal" : `throws ${error.name}`;
    }
    return `${JSON.stringify(tried)} gives ${outcome}`;
  }).join("\n");
}
