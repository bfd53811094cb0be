<?php
// shapes.php SECONDS SHAPE... spends that much CPU time in spin() under each shape of stack. Each
// time it also prints the stack above spin() as PHP itself has it, the outermost frame first.
namespace Shop;

function now()
{
    $used = getrusage();
    return $used['ru_utime.tv_sec'] + $used['ru_utime.tv_usec'] / 1e6;
}

// A backtrace gives each function with the place that called it.
function tell()
{
    $calls = array_slice(debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS), 1);
    $stack = [];
    foreach ($calls as $at => $call) {
        $caller = $calls[$at + 1] ?? ['function' => 'eval'];
        $class = isset($caller['class']) ? strtok($caller['class'], "\0") . '::' : '';
        $is_file = in_array($caller['function'], ['eval', 'require']);
        $name = $is_file ? '{main}' : $class . $caller['function'];
        array_unshift($stack, [$name, $call['file'] ?? '', $call['line'] ?? 0]);
    }
    echo json_encode($stack), "\n";
}

function spin($share = 1)
{
    tell();
    $end = now() + $GLOBALS['argv'][1] * $share;
    for ($sum = 0; now() < $end;) {
        for ($i = 0; $i < 20000; $i++) {
            $sum = ($sum + $i * $i) % 1009;
        }
    }
    return $sum;
}

function three() { spin(3); }
function one() { spin(1); }
function split()
{
    three();
    one();
}

class Cart
{
    public function __construct() { spin(0.5); }
    public function __get($name) { return spin(0.5); }
    public function __call($name, $arguments) { return spin(0.5); }
    public static function total() { return (new Cart())->items + spin(0.5); }
}

function methods()
{
    Cart::total();
    (new Cart())->missing();
    (new class { public function run() { spin(0.5); } })->run();
}

function callback()
{
    $pair = [1, 2];
    usort($pair, fn() => count(array_map(fn() => spin(), [1])) - 2);
}

class Label { public function __toString() { return (string)spin(); } }
function frameless() { \implode(',', [new Label(), 1]); }

function inner() { yield 1; yield spin(); }
function middle() { yield from inner(); }
function outer() { yield from middle(); }
function generators()
{
    foreach (outer() as $value) {
    }
}

function fibers()
{
    $fiber = new \Fiber(function () {
        \Fiber::suspend();
        spin();
    });
    $fiber->start();
    $fiber->resume();
}

function größe_計算() { eval(str_repeat("\n", 70000) . 'Shop\spin();'); }
function deep($depth = 998) { return 1 + ($depth ? deep($depth - 1) : spin()); }

// The first samples come before the interpreter is recognised.
for ($i = 0; $i % 1000 || now() < 5 * $argv[1]; $i++);

foreach (array_slice($argv, 2) as $shape) {
    ("Shop\\$shape")();
}
