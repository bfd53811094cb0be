// shapes.cjs SECONDS SHAPE... spends that much CPU time in spin() under each shape of stack. Each
// time it also prints the stack above spin() as V8 itself has it, the outermost frame first.
"use strict";
const fs = require("fs");
const vm = require("vm");

Error.stackTraceLimit = Infinity;
Error.prepareStackTrace = (_, sites) => sites;
const now = () => process.cpuUsage().user / 1e6;

function tell() {
  const sites = new Error().stack.slice(2).filter((site) => !site.isAsync());
  const stack = sites.map((site) => [
    site.getFunctionName() || "(anonymous)",
    site.getFileName() || "",
    site.getEnclosingLineNumber() || 0,
  ]);
  fs.writeSync(1, JSON.stringify(stack.reverse()) + "\n");
}

function spin(share = 1) {
  tell();
  let sum = 0;
  for (const end = now() + process.argv[2] * share; now() < end; )
    for (let i = 0; i < 100000; i++) sum = (sum + i * 7) % 1009;
  return sum;
}

function three() { return spin(12) + 1; }
function one() { return spin(4) + 1; }
function split() { return three() + one(); }

class Cart {
  constructor() { spin(0.5); }
  total() { return spin(0.5) + 1; }
}
function methods() { return new Cart().total() + 1; }

function callback() {
  [1].map(function mapper() { JSON.parse("1", function reviver() { spin(); }); });
}

function* inner() { yield spin(); }
function* outer() { yield* inner(); }
function generators() { for (const value of outer()) String(value); }

function promises() { Promise.resolve().then(async function task() { await 0; spin(); }); }

// A scope with this many variables keeps their names in a table.
function größe_計算() {
  const names = Array.from({ length: 80 }, (_, n) => `v${n}`);
  const source = `(function 𐐀(f) { let ${names}; f(); return () => [${names}]; })`;
  vm.runInThisContext("// 計算\n".repeat(70000) + source, "/nowhere/🐍 file.js")(spin);
}

function deep(depth = 990) { return 1 + (depth ? deep(depth - 1) : spin()); }

const shapes = { split, methods, callback, generators, promises, größe_計算, deep };
for (const shape of process.argv.slice(3)) shapes[shape]();
