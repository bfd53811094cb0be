<?php
// pages.php SECONDS compiles and renders templates with Twig, which must be on the include path.
// It prints how much CPU time went into each of the two.
require 'Twig/autoload.php';
ini_set('memory_limit', '-1'); // It keeps some megabytes a second.

const TEMPLATE = '{% for item in items %}<li class="{{ cycle(["odd", "even"], loop.index0) }}">
{{ item.name }}: {{ item.price | number_format(2) }}{% if item.price > 9 %}!{% endif %}{% endfor %}';

function now()
{
    $used = getrusage();
    return $used['ru_utime.tv_sec'] + $used['ru_stime.tv_sec']
        + ($used['ru_utime.tv_usec'] + $used['ru_stime.tv_usec']) / 1e6;
}

function compile($twig) { $twig->compileSource(new Twig\Source(str_repeat(TEMPLATE, 8), 'list')); }
function render($twig)
{
    $items = array_map(fn($n) => ['name' => "item <$n>", 'price' => $n / 7], range(1, 1500));
    $twig->render('list', ['items' => $items]);
}

$twig = new Twig\Environment(new Twig\Loader\ArrayLoader(['list' => TEMPLATE]));
$spent = ['compile' => 0, 'render' => 0];
while (now() < $argv[1]) {
    foreach ($spent as $work => $_) {
        $start = now();
        $work($twig);
        $spent[$work] += now() - $start;
    }
}
echo json_encode($spent), "\n";
