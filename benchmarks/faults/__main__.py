"""python -m benchmarks.faults [--rounds N] [SCENE...]"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.faults import DEFAULT_ROUNDS, SCENES, faults


def main() -> None:
    parser = argparse.ArgumentParser(description="Post debates while parts of the system fail, and check every one.")
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"any of {', '.join(SCENES)}; by default all")
    parser.add_argument("--rounds", type=int, default=DEFAULT_ROUNDS, help="the fewest rounds to post in all")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenes) - set(SCENES):
        parser.error(f"there is no scene {unknown.pop()}")
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for figure in faults(Path(folder), arguments.scenes or SCENES, arguments.rounds):
            print(figure, flush=True)
            failed += not figure.met
    sys.exit(f"{failed} scenes had failures" if failed else 0)


if __name__ == "__main__":
    main()
