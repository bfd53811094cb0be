"""Debug info comes from elfutils' own server, and then from the cache."""

import json
import shlex

import pytest
from harness import BUILD, compile_program, run
from symbols import PROGRAMS, build_id, bytes_of, split_debug_info, symbolize, symbols_of

# The server cannot be told to listen on loopback alone, so it gets a network with nothing else.
SCRIPT = """
ip link set lo up
debuginfod -p 8002 -d :memory: -F served 2>server.log &
trap 'kill $!' EXIT
export DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$PWD/probe
until rm -rf probe && debuginfod-find debuginfo {build_id} >/dev/null 2>&1; do
    kill -0 $! || exit
    sleep 0.1
done
export DEBUGINFOD_CACHE_PATH=$PWD/cache
{symbolize} <addresses >downloaded
kill $! && wait
trap - EXIT
{symbolize} <addresses >cached
"""


@pytest.mark.heavy
def test_debug_info_is_downloaded_and_kept(root, tmp_path):
    binary = compile_program(PROGRAMS / "shapes.c", tmp_path / "shapes")
    addresses = bytes_of(symbols_of(binary)["spin"])
    (tmp_path / "addresses").write_text("\n".join(map(hex, addresses)))
    expected = symbolize(binary, addresses)
    split_debug_info(binary, tmp_path / "served" / "shapes.debug")

    command = shlex.join(map(str, [BUILD / "tests" / "symbolize", binary]))
    script = SCRIPT.format(build_id=build_id(binary), symbolize=command)
    run("unshare", "--net", "env", "no_proxy=127.0.0.1", "sh", "-c", script, cwd=tmp_path)
    for output in "downloaded", "cached":
        rows = map(json.loads, (tmp_path / output).read_text().splitlines())
        assert list(rows) == [{**row, "source": "debug-file"} for row in expected]
