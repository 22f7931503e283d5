"""Prints each figure beside its target, and exits 1 if one is missed."""

import argparse
import sys
from importlib import import_module

from benchmarks.figures import SHARED_DATA

NAMES = ("store", "gateway", "planning", "segmentation", "dmp", "interfaces")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("name", nargs="?", choices=NAMES, help="all of them, if left out")
parser.add_argument("--quick", action="store_true", help="fewer seeds and smaller inputs")
options = parser.parse_args()
if not SHARED_DATA.is_dir():
    parser.error(f"the public recordings are expected in {SHARED_DATA}")
missed = 0
for name in [options.name] if options.name else NAMES:
    for figure in import_module(f"benchmarks.{name}").run(options.quick):
        bounds = {"at least": figure.at_least, "at most": figure.at_most}
        target = ", ".join(f"{side} {bound:g}" for side, bound in bounds.items() if bound is not None)
        verdict = f"{'met' if figure.met else 'MISSED'}: {target}" if target else ""
        interval = "({:.1f} to {:.1f})  ".format(*figure.interval) if figure.interval else ""
        print(f"{figure.name:<64}{figure.measured:>9.4g} {figure.unit:<6}{interval}{verdict}".rstrip(), flush=True)
        missed += not figure.met
sys.exit(bool(missed))
