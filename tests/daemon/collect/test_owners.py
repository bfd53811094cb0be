"""Users, containers and pods get the names that the host had for them while they ran."""

import json
import shlex
import shutil
from pathlib import Path

from harness import TALLY, report_rows, run, tally

DOCKER, PODMAN, IN_POD, UNLISTED = (digit * 64 for digit in "abcd")
POD = "7c1e02aa-5b3d-4e8f-9a01-23456789abcd"
CGROUPS = [
    f"docker-{DOCKER}.scope",
    f"libpod-{PODMAN}.scope",
    f"kubepods/pod{POD}/{IN_POD}",
    f"docker-{UNLISTED}.scope",
]
FILES = {
    f"lib/docker/containers/{DOCKER}/config.v2.json": {"ID": DOCKER, "Name": "/shop-web"},
    "lib/containers/storage/overlay-containers/containers.json": [
        {"id": "e" * 64, "names": ["other"]},
        {"id": PODMAN, "names": ["cache"]},
    ],
    f"lib/docker/containers/{UNLISTED}/config.v2.json": ["no", "object"],
    f"log/pods/payments_api-7d9f8-x2x_{POD}/api/0.log": "",
}


def test_names_outlast_the_containers(cgroup, workload, public_path, tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(json.dumps(content))
    program, session = shutil.copy(workload("split.c"), public_path), tmp_path / "session"
    lines = [f"mount --bind {tmp_path}/{name} /var/{name}" for name in ("lib", "log")]
    start = [TALLY, "start", "-d", session, "--cgroup", cgroup.name, "--config", "/dev/null"]
    lines += [shlex.join(map(str, start)), f"trap '{TALLY} stop -d {session}' EXIT"]
    for path in (cgroup.path / name for name in CGROUPS):
        path.mkdir(parents=True)
        lines.append(f"sh -c 'echo $$ > {path}/cgroup.procs; exec {program} 0.2'")
    flush = f"{TALLY} flush -d {session}"
    as_nobody = ["setpriv", "--reuid", "nobody", program, 60]
    lines += [f"{shlex.join(cgroup.command(*as_nobody))} &", "sleep 1", flush, "kill $!", "wait"]
    try:
        run("unshare", "--mount", "sh", "-ec", "\n".join(lines))
    finally:
        for path in sorted(filter(Path.is_dir, cgroup.path.rglob("*")), reverse=True):
            path.rmdir()

    tally("archive", "-d", session, "--comm", "split", "-o", tmp_path / "archive")
    for stored in session, tmp_path / "archive":
        rows = report_rows(stored, "--by", "service", "--comm", "split")
        names = {"shop-web", "cache", "payments/api-7d9f8-x2x", UNLISTED[:12], cgroup.path.name}
        assert {row["service"] for row in rows} == names
        (row,) = report_rows(stored, "--container", "shop-web", "--by", "container")
        assert row["container"] == DOCKER[:12]
        rows = report_rows(stored, "--service", cgroup.path.name, "--by", "user")
        assert rows[0]["user"] == "nobody"
