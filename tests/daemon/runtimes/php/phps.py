"""The PHPs that tests run: conda-forge's, and Debian's, unpacked so as to start no FPM."""

import os
import re
from collections import namedtuple
from pathlib import Path

from daemon.runtimes.installed import conda_prefix
from guest.packages import cached, private_apt

PROGRAMS = Path(__file__).parent / "programs"
VERSIONS = "8.1", "8.2", "8.4", "8.5"
DEBIAN_RELEASES = {"8.2": "bookworm", "8.4": "trixie"}
OWN_ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine]


class Php(namedtuple("Php", "program headers extensions fpm loader", defaults=[None, ()])):
    def command(self, opcache=False, program=None, extensions=()):
        options = ["-n", "-d", f"opcache.enable={opcache:d}", "-d", "opcache.enable_cli=1"]
        options += ["-d", "opcache.file_update_protection=0", "-d", "display_errors=stderr"]
        if opcache and (self.extensions / "opcache.so").exists():  # From 8.5 it is built in.
            options += ["-d", f"zend_extension={self.extensions}/opcache.so"]
        for name in extensions:
            options += ["-d", f"extension={self.extensions}/{name}.so"]
        return [*self.loader, program or self.program, *options]


def debian_files(version, architecture=OWN_ARCHITECTURE):
    """The /usr of that PHP, with the libraries that it needs and with Twig."""
    release = DEBIAN_RELEASES[version]
    programs = [f"php{version}-{part}" for part in ("cli", "fpm", "opcache", "dev", "common")]
    others = ["libacl1", "libapparmor1", "php-twig"]

    def fill(root):
        with private_apt(architecture, release) as apt:
            libraries = [n for n in apt.with_dependencies(programs[:1]) if re.match("z?lib", n)]
            apt.unpack([*programs, *others, *libraries], root)

    return cached(f"php-{version}-{architecture}", (release, programs, others), fill) / "usr"


def debian_php(usr, version):
    libraries = next(usr.glob("lib/*-linux-gnu"))
    return Php(
        usr / f"bin/php{version}",
        next(usr.glob("include/php/2*")),
        next(usr.glob("lib/php/2*")),
        usr / f"sbin/php-fpm{version}",
        (next(libraries.glob("ld-linux-*")), "--library-path", libraries),
    )


def find_php(version):
    if version in DEBIAN_RELEASES:
        return debian_php(debian_files(version), version)
    prefix = conda_prefix("phps", version)
    extensions = next(prefix.glob("lib/php/extensions/*"), prefix)
    return Php(prefix / "bin/php", prefix / "include/php", extensions)


def twig_command():
    """pages.php, which still needs its number of seconds."""
    usr = debian_files("8.2")
    php = debian_php(usr, "8.2").command(opcache=True, extensions=["ctype"])
    return [*php, "-d", f"include_path={usr}/share/php", PROGRAMS / "pages.php"]
