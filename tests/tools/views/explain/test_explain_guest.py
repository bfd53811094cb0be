"""Throttling and an OOM kill, which need a machine with its own controllers of cgroups."""

from harness import compile_program, tally_json

STAGE = """
cd /sys/fs/cgroup
echo '+cpu +memory' > cgroup.subtree_control
mkdir shop && echo '+cpu +memory' > shop/cgroup.subtree_control
mkdir shop/search.service shop/cart.service
echo 40M > shop/cart.service/memory.max
tally start -d /tmp/shop --cgroup /shop

start() {{
    sh -c "echo \\$\\$ > shop/$1.service/cgroup.procs; exec {program}" &
    until [ "$(ls /proc/$!/task | wc -l)" = 4 ]; do sleep 0.2; done
}}
start cart
kill -HUP $!
wait $! || true

sh -c "echo \\$\\$ > shop/cart.service/cgroup.procs; exec {dies} store" || true

start search
kill -USR1 $!
echo '25000 100000' > shop/search.service/cpu.max
until [ "$(sed -n 's/^throttled_usec //p' shop/search.service/cpu.stat)" -gt 5000000 ]; do
    sleep 0.5
done
tally stop -d /tmp/shop
"""
CLEAR = """
tally stop -d /tmp/shop || true
cd /sys/fs/cgroup
echo 1 > shop/cgroup.kill
until rmdir shop/*.service shop 2> /dev/null || rmdir shop; do sleep 0.2; done
echo '-cpu -memory' > cgroup.subtree_control
rm -r /tmp/shop
"""


def test_throttling_and_an_oom_kill_are_found_with_their_functions(guest):
    program = compile_program("checkout.c", guest.shared / "checkout", "-DDISCOUNT_MS=0")
    dies = compile_program("dies.c", guest.shared / "dies")
    try:
        guest.run(STAGE.format(program=program, dies=dies))
        guest.run(f"cp -r /tmp/shop {guest.shared}/shop")
    finally:
        guest.run(CLEAR)
    session = guest.shared / "shop"

    found = {
        (finding["kind"], finding["service"]): finding
        for finding in tally_json("explain", "-d", session)["findings"]
    }
    assert found["oom", "cart.service"]["symbol"] == "remember_cart"
    assert found["throttled", "search.service"]["symbol"] == "rebuild_index"
    oom, crash = tally_json("log", "-d", session, "--service", "cart")["rows"]
    assert (oom["kind"], oom["comm"], oom["signal"]) == ("oom", "checkout", 9)
    assert crash["stack"][-3:] == ["main", "serve", "die"] and not crash["truncated"]

    words = ["--show", "rss,throttled", "--by", "service", "--interval", "1s"]
    rows = tally_json("timeline", "-d", session, *words)["rows"]
    seen = {(row["metric"], row["service"]) for row in rows if row["service"]}
    assert {("rss", "search.service"), ("throttled", "search.service")} <= seen
    assert ("throttled", "cart.service") not in seen
