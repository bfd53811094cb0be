"""What clang and lld make of tally's profiles, as `tally compare --max-time 30s` measures it.

Each program is built with `clang -O2`, recorded once at 4,000 Hz, and built again with the exported
profile. enough.c is the example from zlib's documentation. It is trained on `enough 200 9 15`, and
measured on `enough 160 8 14`. The figure is the change in CPU time, with its 99% interval.
"""

from harness import compile_program, record, tally, tally_json

FLAGS = ["-fdebug-info-for-profiling", "-ffunction-sections", "-fuse-ld=lld"]
PROGRAMS = [
    ("/usr/share/doc/zlib1g-dev/examples/enough.c", "200 9 15", "160 8 14"),
    ("interpreter.c", "300000", "30000"),
]
USES = {"llvm-sample": "-fprofile-sample-use=", "symbol-order": "-Wl,--symbol-ordering-file="}


def measure(figures, scratch):
    for source, training, arguments in PROGRAMS:
        plain = compile_program(source, scratch / "plain", *FLAGS, compiler="clang")
        session = record(scratch / "training", plain, *training.split(), options=["-F", 4000])
        for form, flag in USES.items():
            profile = scratch / form
            tally("export", "-d", session, "--format", form, "-o", profile)
            flags = [*FLAGS, f"{flag}{profile}"]
            tuned = compile_program(source, scratch / "tuned", *flags, compiler="clang")
            commands = f"{plain} {arguments}", f"{tuned} {arguments}"
            result = tally_json(
                "compare", "-d", scratch / "compared", "--max-time", "30s", *commands
            )
            interval = "% ({low:+.1f} to {high:+.1f}, {verdict})".format(**result)
            name = source.rsplit("/", 1)[-1]
            figures.value(f"{name} with {form}", round(result["change"], 1), interval)
