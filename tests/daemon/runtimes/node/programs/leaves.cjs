// leaves.cjs SECONDS spends its time in builtins that make no frame, and in the entry and exit of
// a function that does little else. Only look_up() calls either.
"use strict";
const objects = Array.from({ length: 16 }, (_, n) => ({ [`own${n}`]: 0, value: n }));
function tiny(x) { return x + 1; }
function look_up() {
  let sum = 0;
  for (let i = 0; i < 50000; i++) sum = tiny(sum + objects[i % 16].value) | 0;
  return sum;
}
function main() { look_up(); }
const end = process.cpuUsage().user + process.argv[2] * 1e6;
function repeat() { while (process.cpuUsage().user < end) main(); }
repeat();
