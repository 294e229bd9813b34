"""Times kevctl on a synthetic corpus, each figure beside its baseline from the same run."""

import argparse
import shutil
import tempfile
from pathlib import Path

from bench import check, commands, functions, imports, kev, routes, sweep, sync
from bench.corpus import Corpus

# In this order: each leaves the database as the next needs it.
PARTS = {
    "kev": kev.measure,
    "sweep": sweep.measure,
    "functions": functions.measure,
    "commands": commands.measure,
    "check": check.measure,
    "routes": routes.measure,
    "load": routes.measure_under_load,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", default="1", help="1 is production size: 6.5 million rows")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--feeds", type=Path, help="also time importing these real feeds")
    parser.add_argument("--keep", help="a folder in which to keep the corpus for the next run")
    parser.add_argument("parts", nargs="*", help=f"some of: {' '.join(PARTS)} sync imports")
    asked = parser.parse_args()
    if unknown := set(asked.parts) - {*PARTS, "sync", "imports"}:
        parser.error(f"there is no part called {unknown.pop()}")

    home = asked.keep or tempfile.mkdtemp(prefix="kevctl-bench-", dir="/tmp")
    try:
        with Corpus(home) as corpus:
            if chosen := [name for name in PARTS if name in (asked.parts or PARTS)]:
                corpus.load(asked.scale, asked.seed)
            for name in chosen:
                print(f"\n{name}, at scale {asked.scale} and seed {asked.seed}", flush=True)
                PARTS[name](corpus)
            if "sync" in (asked.parts or ["sync"]):
                print(f"\nsync, at scale {asked.scale}", flush=True)
                sync.measure(corpus, float(asked.scale))
            if asked.feeds and "imports" in (asked.parts or ["imports"]):
                print("\nimports", flush=True)
                imports.measure(corpus, asked.feeds)
    finally:
        if not asked.keep:
            shutil.rmtree(home)


main()
