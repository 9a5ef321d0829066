"""The optimum of weighted groups by OR-tools, with one JSON question and answer on each line.

A question has `costs`: for each partition and member, the utilization that the partition adds, or
null if the member does not subscribe. `start` is a valid assignment. Without `owners` the answer
is the lowest peak. With them it is the fewest moves that keep every member within the highest and
lowest utilization of `start`. The answer has a proven lower `bound` and the `best` value found.
`effort` is a limit in the solver's deterministic seconds, which are the same on every machine.
"""

import json
import math
import sys

from ortools.sat.python import cp_model

# The search for a peak stops this near to its bound.
PEAK_GAP = 0.002


def solve(
    costs: list[list[int | None]],
    start: list[int],
    owners: list[int | None] | None,
    effort: float,
) -> dict[str, int]:
    model = cp_model.CpModel()
    members = range(len(costs[0]))
    terms: list[list[cp_model.LinearExprT]] = [[] for _ in members]
    started = [0 for _ in members]
    moves: list[cp_model.LinearExprT] = []
    for partition, row in enumerate(costs):
        choices = []
        for member, cost in enumerate(row):
            if cost is None:
                continue
            chosen = model.new_bool_var("")
            choices.append(chosen)
            model.add_hint(chosen, start[partition] == member)
            terms[member].append(cost * chosen)
            started[member] += cost * (start[partition] == member)
            if owners is not None and owners[partition] == member:
                moves.append(1 - chosen)
        model.add_exactly_one(choices)
    utilizations = [cp_model.LinearExpr.sum(own) for own in terms]

    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.max_deterministic_time = effort
    solver.parameters.cp_model_probing_level = 0
    solver.parameters.linearization_level = 2
    if owners is None:
        best = max(started)
        heaviest = max(min(cost for cost in row if cost is not None) for row in costs)
        peak = model.new_int_var(heaviest, best, "")
        model.add_hint(peak, best)
        for utilization in utilizations:
            model.add(utilization <= peak)
        model.minimize(peak)
        solver.parameters.relative_gap_limit = PEAK_GAP
    else:
        best = sum(
            old not in (None, new) for old, new in zip(owners, start, strict=True)
        )
        for utilization in utilizations:
            model.add_linear_constraint(utilization, min(started), max(started))
        model.minimize(cp_model.LinearExpr.sum(moves))
    status = solver.solve(model)
    if status in (cp_model.INFEASIBLE, cp_model.MODEL_INVALID):
        raise RuntimeError(
            f"the solver rejects the start: {solver.status_name(status)}"
        )
    if status != cp_model.UNKNOWN:
        best = min(best, round(solver.objective_value))
    return {"bound": math.ceil(solver.best_objective_bound - 1e-6), "best": best}


def main() -> None:
    for line in sys.stdin:
        print(json.dumps(solve(**json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
