"""What standardize=True does to an untuned SQSSVM: choosing.py's last table, on all the rows."""

from __future__ import annotations

import argparse
import os

import datasets
from experiments.choosing import untuned
from experiments.choosing_report import print_untuned
from experiments.common import available, run_all


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m experiments.standardizing", description=__doc__
    )
    parser.add_argument("--data", nargs="+", choices=datasets.NAMES, default=datasets.NAMES)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    args = parser.parse_args(arguments)
    if args.workers < 1:
        parser.error("--workers must be at least 1")
    if names := available(dict.fromkeys(args.data)):
        print_untuned(names, run_all(untuned, names, args.workers))


if __name__ == "__main__":
    main()
