"""The JVMs that tests run: Debian's own, and conda-forge's of the other long-term releases."""

import shutil
from pathlib import Path

import pytest
from harness import CONDA, compile_program, run

PROGRAMS = Path(__file__).parent / "programs"
EVERY_JAVA = ["debian", "8", "11", "21", "25"]


def find_java(version):
    if version == "debian":
        return Path(shutil.which("java")).resolve()
    java = CONDA.parent / "javas" / version / "bin" / "java"
    if not java.exists():
        pytest.skip("needs micromamba, to install programs from conda-forge")
    return java


def build_programs(directory):
    """Gives the class path, which also has the library `through_c.so`."""
    sources = sorted(PROGRAMS.rglob("*.java"))
    run("javac", "--release", 8, "-encoding", "UTF-8", "-d", directory, *sources)
    headers = find_java("debian").parent.parent / "include"
    flags = ["-shared", "-fPIC", f"-I{headers}", f"-I{headers}/linux"]
    compile_program(PROGRAMS / "through_c.c", directory / "through_c.so", *flags)
    return directory


def write_sources(directory, classes):
    """Work for javac, with generics and lambdas to infer. Gives the files."""
    method = """
        static Map<String, List<Integer>> group%d(List<String> words) {
            int total = 0;
            for (String word : words) {
                switch (word) { case "a": total++; break; default: total ^= word.length(); }
            }
            int least = total;
            return words.stream().filter(word -> word.length() > least).collect(
                Collectors.groupingBy(word -> word + least,
                    Collectors.mapping(String::hashCode, Collectors.toList())));
        }"""
    body = "".join(method % number for number in range(25))
    imports = "import java.util.*; import java.util.stream.*;"
    files = [directory / f"Source{number}.java" for number in range(classes)]
    for file in files:
        file.write_text(f"{imports} class {file.stem} {{ {body} }}")
    return files
