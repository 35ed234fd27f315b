// Has a set-up script draw the same numbers on every run, and others than the next script does.
"use strict";

const { createHash } = require("crypto");
const { basename } = require("path");

const script = process.argv.slice(1).map((word) => basename(word)).join(" ");
let state = createHash("sha256").update(script).digest().readBigUInt64BE();

// A linear congruential generator, of which the top 53 bits are used.
Math.random = () => {
  state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
  return Number(state >> 11n) / 2 ** 53;
};
