"""Builds tally and workloads for arm64, against Debian's libraries for it."""

import os
import re
import shutil

from guest.packages import cached, locked, own_release, private_apt
from harness import BUILD, OPTIONAL_PARTS, SOURCE, compile_program, run

HOST = "aarch64-linux-gnu"


def sysroot():
    listed = re.search(r"build_packages=\((.*?)\)", (SOURCE / "quickstart").read_text(), re.DOTALL)
    libraries = [name for name in listed[1].split() if name.endswith("-dev")]
    wanted = r"(lib(?!python|perl)|zlib|check$|linux-libc-dev|uuid-dev|nettle-dev)"

    def fill(root):
        with private_apt("arm64", own_release()) as apt:
            names = apt.with_dependencies([*libraries, "libc6-dev", "check"])
            apt.unpack([name for name in names if re.match(wanted, name)], root)

    return cached("sysroot-arm64", (libraries, wanted), fill)


def build_tally():
    """The build folder. Every part is built, with warnings as errors."""
    root, build = sysroot(), BUILD / "arm64"
    compiler = f"{'ccache ' if shutil.which('ccache') else ''}{HOST}-gcc --sysroot={root}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": os.environ.get("HOME", "/"),
        "PKG_CONFIG_SYSROOT_DIR": str(root),
        "PKG_CONFIG_LIBDIR": f"{root}/usr/lib/{HOST}/pkgconfig:{root}/usr/share/pkgconfig",
    }
    with locked(build):
        if not (build / "Makefile").exists():
            options = [f"--host={HOST}", "--enable-werror", f"CC={compiler}", "CFLAGS=-O0"]
            options += [f"--enable-{part}" for part in OPTIONAL_PARTS]
            kept = [f"PKG_CONFIG_LIBDIR={environment['PKG_CONFIG_LIBDIR']}"]
            run(SOURCE / "configure", *options, *kept, cwd=build, env=environment, timeout=1800)
        run("make", f"-j{os.cpu_count()}", cwd=build, env=environment, timeout=3600)
    return build


def compile_for_arm64(source, output, *flags):
    return compile_program(source, output, f"--sysroot={sysroot()}", *flags, compiler=f"{HOST}-gcc")
