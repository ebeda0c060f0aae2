"""Made-up cells."""

import numpy as np

NOMINAL = 1.1


def fading(cycles, life=800, seed=0):
    """Capacities in Ah of a cell that passes 80% at `life`, after a knee."""
    share = np.arange(1, cycles + 1) / life
    noise = np.random.default_rng(seed).normal(0, 1e-4, cycles)
    return (NOMINAL * (0.98 - 0.04 * share - 0.14 * share**6 + noise)).round(6)


def request(capacities, cycles=None, nominal=NOMINAL, **fields):
    cycles = range(1, len(capacities) + 1) if cycles is None else cycles
    rows = [
        {"cycle": int(cycle), "discharge_capacity_ah": float(capacity)}
        for cycle, capacity in zip(cycles, capacities, strict=True)
    ]
    return {"nominal_capacity_ah": nominal, "cycles": rows, **fields}


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def fleet(cells):
    rows = [
        (name, cycle, capacity, NOMINAL)
        for name, values in cells.items()
        for cycle, capacity in enumerate(values, start=1)
    ]
    rows.sort(key=lambda row: row[1])
    return table("cell_id,cycle,discharge_capacity_ah,nominal_capacity_ah", rows)
