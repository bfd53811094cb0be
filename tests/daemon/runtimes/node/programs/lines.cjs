// lines.cjs SECONDS calls spin() from several lines, through functions that the compilers inline.
// It prints the functions and lines above it as V8 itself has them. Needs --allow-natives-syntax.
"use strict";
Error.prepareStackTrace = (_, sites) => sites;
let rounds = 0;

function tell() {
  const sites = new Error().stack.slice(2).filter((site) => site.getFileName() == __filename);
  const stack = sites.map((site) => [site.getFunctionName() || "(anonymous)", site.getLineNumber()]);
  require("fs").writeSync(1, JSON.stringify(stack.reverse()) + "\n");
}
let telling = true;

// The test knows the lines of this function.
function spin(x) {
  if (telling) tell();
  for (let i = 0; i < rounds; i++)
    x = (x * 31 + i) & 65535;
  return x;
}
%NeverOptimizeFunction(spin);

function inner(x) {
  return spin(x) + 1;
}
function outer(x) {
  x = inner(x + 1000) + 100000; // Such numbers need bytecodes with a prefix.
  x = spin(x - 100000) + 1000;
  return inner(x) + 1;
}
function main(x) {
  x = outer(x);
  return outer(x) + 1;
}

for (let turn = 0, end = Infinity; process.cpuUsage().user < end; turn++) {
  for (let i = 0; i < (turn ? 50 : 1); i++) main(i);
  telling = false;
  if (turn == 40) [rounds, end] = [300, process.cpuUsage().user + process.argv[2] * 1e6];
}
