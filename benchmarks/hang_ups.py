"""Hangs up during the first use of every format and of /detect, on many fresh servers.

python -m benchmarks.hang_ups [--servers 50]

A first use imports modules and loads tables, so stopping it in the wrong place can freeze the process.
"""

import argparse
import random

from tests.support.hang_ups import hang_up_on_a_fresh_server

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", type=int, default=50)
    cut_short = 0
    for seed in range(parser.parse_args().servers):
        cut_short += hang_up_on_a_fresh_server(random.Random(seed))
        print(f"{seed + 1} servers answered and stopped, after {cut_short} hang-ups", flush=True)
