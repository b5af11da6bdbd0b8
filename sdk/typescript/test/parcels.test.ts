import assert from "node:assert/strict";
import { test } from "node:test";
import { Parcels } from "../src/wire/parcels.js";

const bytes = Uint8Array.of(1, 2);

for (const overlap of [true, false]) {
  test(`a finished request leaves an equal one its parcel, if that came ${overlap ? "before" : "after"} the fetch`, () => {
    const parcels = new Parcels();
    const withdrawFirst = parcels.hold("p", bytes);
    const early = overlap ? parcels.hold("p", bytes) : undefined;
    parcels.part("p", 0, 2);
    const withdrawSecond = early ?? parcels.hold("p", bytes);
    withdrawFirst();
    assert.deepEqual([...parcels.part("p", 0, 1)], [1]);
    withdrawSecond();
    assert.equal(parcels.part("p", 0, 1).length, 0);
  });
}
