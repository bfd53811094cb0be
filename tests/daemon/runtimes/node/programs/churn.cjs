// churn.cjs SECONDS makes, runs and drops functions, among garbage that keeps the collector moving
// them. Each f_N, in file_N, is called by caller_K and calls callee_K, for K = N % 3, so that a
// stack shows whether its name is right.
"use strict";
const vm = require("vm");

const kept = [];
function callee_0() { for (let i = 0; i < 3000; i++) kept[i] = [i]; }
function callee_1() { for (let i = 0; i < 3000; i++) kept[i] = [i]; }
function callee_2() { for (let i = 0; i < 3000; i++) kept[i] = [i]; }
function caller_0(f) { f(callee_0); }
function caller_1(f) { f(callee_1); }
function caller_2(f) { f(callee_2); }

for (let n = 1000000; process.cpuUsage().user < process.argv[2] * 1e6; n++) {
  const f = vm.runInThisContext(`(function f_${n}(callee) { callee(); })`, `file_${n}`);
  [caller_0, caller_1, caller_2][n % 3](f);
}
