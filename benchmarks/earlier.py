"""The large round against an earlier commit's service: python -m benchmarks.earlier COMMIT"""

import functools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Caller, Figure, medians
from tests.harness import bodies
from tests.harness.redis_servers import Redis
from tests.harness.service import Service


def compare(folder: Path, commit: str) -> Iterator[Figure]:
    archive = subprocess.run(["git", "archive", commit, "app"], check=True, capture_output=True).stdout
    subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    body = bodies.round_body(1000)
    with (
        Redis(folder) as redis,
        Redis(folder) as other_redis,
        Service(folder, redis.url) as ours,
        Service(folder, other_redis.url, PYTHONPATH=folder / "app") as earlier,
    ):
        rounds = (functools.partial(Caller(each.port).round, body) for each in (ours, earlier))
        now, then = medians(*rounds, repeats=201, rest=0.02)
    yield Figure(f"time against {commit}", now / then, f"{now * 1e3:.1f} ms against {then * 1e3:.1f}", at_most=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print(*compare(Path(name), sys.argv[1]), sep="\n")
