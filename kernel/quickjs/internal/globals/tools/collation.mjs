// Writes collation.json.gz: the weights of the root collation, worked out by comparing
// strings with the ICU inside Node. golang.org/x/text/collate stops at Unicode 6.2, and so
// misplaces Ł, Đ, most emoji and 1,500 common Han characters.
// Run it with Node 20 from the package's directory, then run go generate.
import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const [byLetter, byAccent, byCase, byVariant] = ["base", "accent", "case", "variant"].map((sensitivity) => new Intl.Collator("en-US", { sensitivity }).compare);
const withoutPunctuation = new Intl.Collator("en-US", { ignorePunctuation: true }).compare;

/** Joins with an invisible character, so that neighbours neither contract nor reorder. */
const join = (...texts) => texts.flat().join("\u034f");

/** Splits a sorted list into runs of equals. */
function runs(sorted, compare) {
  const all = [];
  for (const text of sorted) {
    if (all.length > 0 && compare(all.at(-1)[0], text) === 0) all.at(-1).push(text);
    else all.push([text]);
  }
  return all;
}

/** The index of the last item that passes a test which only the first items pass, or -1. */
function lastPassing(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** Every assigned character in NFD, and every sequence that sorts as a unit. */
function collatingUnits() {
  const characters = Array.from({ length: 0x110000 }, (_, n) => String.fromCodePoint(n)).filter((c) => /[^\p{Cn}\p{Co}\p{Cs}]|[\ufffe\uffff]/u.test(c));
  const leading = characters.filter((c) => /\p{Logical_Order_Exception}/u.test(c));
  const pairs = leading.flatMap((c) => characters.filter((d) => Math.abs(d.codePointAt(0) - c.codePointAt(0)) < 128).map((d) => c + d));
  const candidates = [...characters, ...pairs, "l·", "L·", "\u0e4d\u0e32", "\u0ecd\u0eb2", "\u0fb2\u0f71\u0f80", "\u0fb3\u0f71\u0f80"];
  const units = new Set(candidates.map((text) => text.normalize("NFD")));
  return [...units].filter((text) => [...text].length === 1 || byVariant(text, join([...text])) !== 0).sort(byVariant);
}

const [weightless, ...letterRuns] = runs(collatingUnits(), byLetter);
const [invisible, ...markRuns] = runs(weightless, byAccent);

// A letter or a mark has one weight, and the others are spelled with those. Each is the list of its variants.
const letters = [];
for (const run of letterRuns) {
  if (letters.length === 0 || byLetter(run[0], join(letters.at(-1)[0], "\uffff")) > 0) letters.push(runs(run, byAccent)[0]);
}
const marks = markRuns;

/** The letters whose primary weights the text has. */
function spell(text) {
  const spelled = [];
  while (byLetter(join(spelled.map((i) => letters[i][0])), text) !== 0) {
    const next = lastPassing(letters, ([letter]) => byLetter(join(spelled.map((i) => letters[i][0]), letter), text) <= 0);
    if (next < 0 || spelled.length > 20) throw new Error(`cannot spell ${escape(text)}`);
    spelled.push(next);
  }
  return spelled.map((i) => ({ primary: i + 1, secondary: 1, variants: letters[i] }));
}

const plainest = (elements) => elements.map(({ variants }) => variants[0]);

/** Inserts the mark that tells the text from its letters. One that no character has goes between two that do. */
function accent(elements, text, fraction) {
  if (byAccent(join(plainest(elements)), text) === 0) return elements;
  for (let at = Math.min(1, elements.length); ; at++) {
    const against = ([mark]) => byAccent(join(plainest(elements).toSpliced(at, 0, mark)), text);
    const i = lastPassing(marks, (mark) => against(mark) <= 0);
    if (i < 0 && at < elements.length) continue;
    const exact = i >= 0 && against(marks[i]) === 0;
    return elements.toSpliced(at, 0, { primary: 0, secondary: i + 2 + (exact ? 0 : fraction), variants: exact ? marks[i] : undefined });
  }
}

/** Gives each element the tertiary weight of the variant that it equals, or one just above the variant that it follows. */
function vary(elements, text, fraction) {
  if (elements.some(({ variants }) => !variants)) return elements.map((element) => ({ ...element, tertiary: fraction }));
  const chosen = [];
  return elements.map((element, at) => {
    const rest = elements.slice(at + 1);
    const i = Math.max(lastPassing(element.variants, (variant) => byVariant(join(chosen, variant, plainest(rest)), text) <= 0), 0);
    chosen.push(element.variants[i]);
    const above = byVariant(join(chosen, rest.map(({ variants }) => variants.at(-1))), text) < 0;
    const rank = element.variants.findIndex((variant) => byVariant(variant, element.variants[i]) === 0);
    return { ...element, tertiary: rank + (above ? fraction : 0) };
  });
}

/** Marks as upper case the letters that make the spelling equal to the text in case. */
function capitalize(elements, text) {
  const spelled = elements.filter(({ primary }) => primary > 0);
  const chosen = spelled.map(({ variants }) => variants.toSorted(byCase)[0]);
  spelled.forEach((element, at) => {
    const upper = element.variants.find((variant) => byCase(variant, chosen[at]) > 0);
    element.upper = upper !== undefined && byCase(join(chosen.with(at, upper)), text) <= 0;
    if (element.upper) chosen[at] = upper;
  });
  return elements;
}

const weights = new Map(invisible.map((text) => [text, []]));
for (const run of [markRuns.flat(), ...letterRuns]) {
  const spelled = spell(run[0]);
  runs(run, byAccent).forEach((accented, a, accents) => {
    const elements = accent(spelled, accented[0], (a + 1) / (accents.length + 1));
    runs(accented, byVariant).forEach((equals, v, variants) => {
      for (const text of equals) weights.set(text, capitalize(vary(elements, text, (v + 1) / (variants.length + 1)), text));
    });
  });
}

/** Renumbers a level's weights from 1. */
function ranks(level) {
  const values = new Set([...weights.values()].flat().map((element) => element[level]));
  return new Map([...values].sort((a, b) => a - b).map((value, i) => [value, i + 1]));
}

const [secondaries, tertiaries] = [ranks("secondary"), ranks("tertiary")];
const order = letters.map(([text]) => ([...text].length === 1 ? text : "\0"));
const ordered = new Set(order.filter((text) => text !== "\0"));
const others = [...weights].filter(([text, elements]) => !ordered.has(text) || elements[0].upper);

const table = {
  order: order.join(""),
  others: Object.fromEntries(others.map(([text, elements]) => [text, elements.map((e) => [e.primary, secondaries.get(e.secondary), tertiaries.get(e.tertiary), e.upper ? 1 : 0])])),
  lastPunctuation: letters.findLastIndex(([text]) => withoutPunctuation(text, "") === 0) + 1,
  lastAssigned: lastPassing(letters, ([text]) => byLetter(text, "\u0378") < 0) + 1,
  digits: [...weights.keys()].filter((text) => /^\p{Nd}$/u.test(text)).join(""),
};
writeFileSync("collation.json.gz", gzipSync(JSON.stringify(table), { level: 9 }));
