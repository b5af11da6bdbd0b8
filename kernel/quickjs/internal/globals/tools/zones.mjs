// Writes zones.json.gz: each time zone's rules, and what Node's ICU calls it at each time.
// Run it with Node 20 from the package's directory, then run go generate. Its argument is a
// zoneinfo folder of Node's release, compiled without the file "backzone" as conda-forge's tzdata is.
import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const day = 86400;
const [first, last] = [Date.UTC(1880, 0) / 1000, Date.UTC(2030, 0) / 1000];

const folder = process.argv[2];
const index = readFileSync(`${folder}/tzdata.zi`, "utf8");
if (!index.startsWith(`# version ${process.versions.tz}\n`)) throw new Error(`this Node needs release ${process.versions.tz} of the zone data`);

/** Within an era, each offset has one short and one long name. */
function eras(timeZone) {
  const formats = ["longOffset", "short", "long"].map((timeZoneName) => new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName, year: "numeric" }));
  const namesAt = (time) => formats.map((format) => format.format(time * 1000).replace(/^\d+, /, "")).join("|");
  const found = [{ from: first, names: {} }];
  let known;
  const note = (from) => {
    known = namesAt(from);
    const [gmt, ...names] = known.split("|");
    const [hours = 0, minutes = 0, seconds = 0] = gmt.match(/\d+/g) ?? [];
    const offset = (gmt.includes("-") ? -1 : 1) * (hours * 3600 + minutes * 60 + +seconds);
    if (`${found.at(-1).names[offset] ?? names}` !== `${names}`) found.push({ from, names: {} });
    found.at(-1).names[offset] = names;
  };
  note(first);
  for (let time = first; time < last; ) {
    let next = time + (time < 0 ? 120 : 40) * day;
    if (namesAt(next) !== known) {
      while (next - time > 1) {
        const middle = Math.floor((time + next) / 2);
        if (namesAt(middle) === known) time = middle;
        else next = middle;
      }
      note(next);
    }
    time = next;
  }
  return found;
}

const ids = {};
const zones = {};
for (const [, id] of index.matchAll(/^(?:Z|L \S+) (\S+)/gm)) {
  if (id === "Factory") continue; // It stands for no place, and Node refuses it.
  const format = new Intl.DateTimeFormat("en-US", { timeZone: id, timeZoneName: "short" });
  let { timeZone } = format.resolvedOptions();
  if (timeZone === "UTC" && format.format(1e12).endsWith("GMT")) timeZone = "Etc/Greenwich"; // It resolves to UTC, but has other names.
  ids[id.toLowerCase()] = timeZone;
  zones[timeZone] ??= { rules: readFileSync(`${folder}/${timeZone}`, "base64"), eras: eras(timeZone) };
}
writeFileSync("zones.json.gz", gzipSync(JSON.stringify({ release: process.versions.tz, ids, zones }), { level: 9 }));
