"""
The TypeScript compiler checking its own declarations, on Node 24, from its start. The figures are
measured as under python.
"""

from daemon.runtimes.node.nodes import typescript_command

from bench.runtime_cost import measure_with_bpf, measure_without_privilege


def measure(figures, scratch):
    command = typescript_command("24")
    measure_with_bpf(figures, scratch, "TypeScript", "[js]", command, whole=97)
    measure_without_privilege(figures, scratch, "TypeScript", command)
