"""
`pages.php`, which compiles and renders Twig templates, on PHP 8.2 with opcache for ten seconds,
warm-up included. The figures are measured as under python.
"""

from daemon.runtimes.php.phps import twig_command

from bench.runtime_cost import measure_with_bpf, measure_without_privilege


def measure(figures, scratch):
    command = [*twig_command(), 10]
    measure_with_bpf(figures, scratch, "Twig", "[php]", command)
    measure_without_privilege(figures, scratch, "Twig", command)
