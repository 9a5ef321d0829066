"""Solves one minimum-cost flow with OR-tools, and prints its version, the cost and the seconds.

The first line of standard input has each node's supply. Each further line is an edge: its tail,
head, capacity and cost. Only the solver's own call is timed.
"""

import sys
import time
from importlib.metadata import version

# This part of OR-tools has no complete types.
from ortools.graph.python import min_cost_flow  # type: ignore[import-untyped]


def main() -> None:
    flow = min_cost_flow.SimpleMinCostFlow()
    for node, supply in enumerate(sys.stdin.readline().split()):
        flow.set_node_supply(node, int(supply))
    for line in sys.stdin:
        flow.add_arc_with_capacity_and_unit_cost(*map(int, line.split()))
    start = time.perf_counter()
    status = flow.solve()
    seconds = time.perf_counter() - start
    if status != flow.OPTIMAL:
        sys.exit(f"OR-tools ended with {status}")
    print(version("ortools"), flow.optimal_cost(), seconds)


if __name__ == "__main__":
    main()
