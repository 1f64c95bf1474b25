"""Runs Ragmeter beside its peers: `make bench`, or `make bench ROWS="GROUP..."`.

The contenders of a row take turns, and each figure is the median of its turns.
"""

import argparse
import os
import platform

from benchmarks.speed import features, files, release, runs, search, service, text_metrics, trec_runs

GROUPS = {
    "metrics": text_metrics.rows,
    "score": service.score_rows,
    "trec": trec_runs.rows,
    "cpu": service.cpu_rows,
    "rate": service.rate_rows,
    "url-cpu": runs.url_cpu_rows,
    "url-rate": runs.url_rate_rows,
    "builtin": runs.builtin_rows,
    "growth": service.growth_rows,
    "watchers": service.watcher_rows,
    "search": search.rows,
    "start": service.start_rows,
    "features": features.rows,
    "files": files.rows,
    "release": release.rows,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    chosen = parser.parse_args().groups or list(GROUPS)
    if unknown := set(chosen) - set(GROUPS):
        parser.error(f"there is no group {min(unknown)}")
    print(f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}\n")
    print("| Measure | Ragmeter | Beside | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    for group in chosen:
        for row in GROUPS[group]():
            print(row, flush=True)


if __name__ == "__main__":
    main()
