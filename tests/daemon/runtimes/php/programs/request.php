<?php
// One request, which compiles a function into the memory of the request before. Each f_N, in
// file_N, is called by caller_K and calls callee_K, for K = N % 3, so that a stack shows whether
// its name is right. On the command line, request.php COUNT runs that many such files in turn.
function callee_0() { for ($i = 0; $i < 30000; $i++); }
function callee_1() { for ($i = 0; $i < 30000; $i++); }
function callee_2() { for ($i = 0; $i < 30000; $i++); }
function caller_0($function) { $function('callee_0'); }
function caller_1($function) { $function('callee_1'); }
function caller_2($function) { $function('callee_2'); }

function serve($number)
{
    $path = getenv('SCRATCH') . "/file_$number";
    file_put_contents($path, "<?php function f_$number(\$callee) { \$callee(); }");
    require $path;
    unlink($path);
    ('caller_' . $number % 3)("f_$number");
}

if (isset($_SERVER['NUMBER'])) {
    serve((int)$_SERVER['NUMBER']);
    echo 'served';
} else {
    array_map('serve', range(1000000, 1000000 + $argv[1]));
}
