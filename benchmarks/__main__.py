"""python -m benchmarks [NAME...]"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    analysis,
    console,
    faults,
    limits,
    lists,
    objects,
    panel_steps,
    plans,
    promise,
    report,
    rounds,
    sharing,
)

BENCHMARKS = {
    "large": rounds.large,
    "scaling": rounds.scaling,
    "polls": rounds.polls,
    "small": rounds.small,
    "steps": panel_steps.steps,
    "size": rounds.size,
    "objects": objects.objects,
    "imports": objects.imports,
    "waits": sharing.waits,
    "flood": sharing.flood,
    "texts": limits.texts,
    "limits": limits.limits,
    "outage": limits.outage,
    "lists": lists.lists,
    "console": console.pages,
    "report": report.report,
    "faults": faults.faults,
    "evaluate": analysis.evaluating,
    "certify": analysis.certifying,
    "juries": analysis.juries,
    "plans": plans.plans,
    "giveup": plans.giving_up,
    "planning": plans.plan_speed,
    "reviews": promise.reviews,
    "certificates": promise.certificates,
    "watching": promise.watching,
    "fit": promise.fit,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Each line is a figure, with its target if it has one.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; by default all")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    missed = 0
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for figure in BENCHMARKS[name](Path(folder)):
                print(f"{name:13}{figure}", flush=True)
                missed += not figure.met
    sys.exit(f"{missed} targets were missed" if missed else 0)


main()
