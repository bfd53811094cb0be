// inlined.cjs SECONDS does the same work in heavy() and in light(), three times as much in the
// first. The compilers inline both, and replace the loop that calls them while it runs.
"use strict";
function heavy(x) {
  for (let i = 0; i < 300; i++) x = (x * 31 + i) % 65521;
  return x;
}
function light(x) {
  for (let i = 0; i < 100; i++) x = (x * 31 + i) % 65521;
  return x;
}
function both(x) {
  return light(heavy(x)); // One needs the other's result, so the CPU cannot overlap them.
}
function main() {
  let x = 1;
  while (process.cpuUsage().user < process.argv[2] * 1e6)
    for (let i = 0; i < 2000; i++) x = both(x);
  return x;
}
main();
