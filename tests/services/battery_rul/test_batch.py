import io
from collections import Counter

import numpy as np
import pytest
import xlsxwriter

from quartet.plot import draw_forecasts
from tests.services.battery_rul.cells import NOMINAL, fading, request, table

CELL = fading(300, life=500)
TRUE = [1.0, 0.98, 0.96]


def capacities(line):
    return line["result"]["history"]["capacity_ah"]


def fleet(cells):
    rows = [
        (name, cycle, capacity, NOMINAL)
        for name, values in cells.items()
        for cycle, capacity in enumerate(values, start=1)
    ]
    rows.sort(key=lambda row: row[1])
    return table("cell_id,cycle,discharge_capacity_ah,nominal_capacity_ah", rows)


def test_a_fleet_gets_the_answers_of_predict_and_a_bad_cell_fails_alone(batch, predict):
    cells = {"a": CELL, "typo": [1.0, "1.o"], "mAh": CELL * 1000, "spent": fading(300, life=280)}
    a, typo, in_mah, spent = batch(fleet(cells))
    assert (a["id"], a["result"]) == ("a", predict(request(CELL)))
    assert "Row 7, column 'discharge_capacity_ah'" in typo["error"]["detail"]
    assert in_mah["error"]["code"] == "capacity_unit"
    assert spent["result"]["status"] == "end_of_life"


@pytest.mark.parametrize(
    ("header", "values", "form"),
    [
        ("Cycle Index,DChg. Cap.(mAh)", CELL * 1000, {}),
        ("Cycle_Index,Discharge_Capacity(Ah)", CELL.cumsum(), {}),
        ("cycle,Capacity [Ah]", -CELL, {}),
        ("Cycle,SOH (%)", CELL / NOMINAL * 100, {}),
        ("N,Q out (mAh)", CELL * 1000, {"columns": ["cycle=N", "discharge_capacity=Q out (mAh)"]}),
        ("cycle,Q", CELL * 1000, {"columns": "discharge_capacity_mah=Q"}),
    ],
)
def test_other_spellings_and_units_give_the_same_capacities(batch, header, values, form):
    content = table(header, enumerate(values, start=1))
    [line] = batch(content, nominal_capacity_ah=NOMINAL, history=True, **form)
    assert capacities(line) == pytest.approx(CELL)


def test_the_kaggle_columns_give_the_nominal_and_their_rul_is_ignored(batch, predict):
    rows = [("B1", n, 24.1, one, 100 * one / NOMINAL, 7) for n, one in enumerate(CELL, start=1)]
    [line] = batch(table("battery_id,cycle,chT,BCt,SOH,RUL", rows))
    assert line["result"]["rul_cycles"] == predict(request(CELL))["rul_cycles"]


def test_a_nominal_capacity_is_never_guessed(batch):
    [line] = batch(table("cycle,capacity", enumerate(CELL, start=1)))
    assert line["error"]["code"] == "missing_nominal"
    [line] = batch(table("cycle,capacity", enumerate(TRUE, start=1)))
    assert (line["result"]["status"], line["result"]["soh"]) == ("insufficient_history", None)


def test_unknown_headers_are_listed_with_the_remedy(client):
    content = table("Zyklus,Entladung", [(1, 1.07), (2, 1.06)])
    detail = client.post("/v1/battery/batch", files={"file": ("f", content)}).json()["detail"]
    assert all(part in detail for part in ("'Zyklus', 'Entladung'", "cycle=N", "`columns`"))


def log(cut=0):
    """Rows of a test at 1 A whose cycles each discharge in two steps, with a rest between."""
    rows, seconds, total = [], 0.0, 0.0
    for cycle, capacity in enumerate(TRUE, start=1):
        in_cycle = 0.0
        steps = [(1, 1.0), (-1, capacity - 0.1), (0, 0.1), (-1, 0.1), (0, 0.1)]
        for step, (current, hours) in enumerate(steps):
            for part in range(1, 21):
                drawn = hours / 20 * (current < 0)
                seconds, in_cycle, total = seconds + hours * 180, in_cycle + drawn, total + drawn
                moved = hours * part / 20 * abs(current)
                rows.append(
                    {
                        "cycle": cycle,
                        "step": step,
                        "seconds": seconds,
                        "amps": current,
                        "unsigned": abs(current),
                        "milliamps": 1000 * current,
                        "state": "RCD"[current],
                        "moved": moved,
                        "in_step": moved * (current < 0),
                        "in_cycle": in_cycle,
                        "total": total,
                    }
                )
    return rows[: len(rows) - cut]


ARBIN = "Cycle_Index,Step_Index,Current(A),Discharge_Capacity(Ah)"


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        (ARBIN, "cycle step amps in_cycle"),
        (ARBIN, "cycle step amps total"),
        (ARBIN, "cycle step unsigned in_cycle"),
        ("Cycle Index,Current(A),DChg. Cap.(Ah)", "cycle amps in_step"),
        ("Cyc#,Step,Amp-hr,Amps,State", "cycle step moved unsigned state"),
        ("time/s,I/mA,cycle number", "seconds milliamps cycle"),
        ("Test Time / s,Current / A", "seconds amps"),
    ],
)
def test_a_log_is_reduced_to_cycles_however_its_counter_runs(batch, header, fields):
    content = table(header, ([row[name] for name in fields.split()] for row in log()))
    assert capacities(batch(content, history=True)[0]) == pytest.approx(TRUE)


def test_an_unfinished_discharge_is_not_read_as_fade(batch):
    rows = ([row[name] for name in ("cycle", "step", "amps", "total")] for row in log(cut=70))
    [line] = batch(table(ARBIN, rows), history=True)
    assert capacities(line) == pytest.approx(TRUE[:2])
    assert line["result"]["warnings"][0]["code"] == "unfinished_cycle"


@pytest.mark.parametrize(("error", "differs"), [(0, False), (0.05, True)])
def test_a_workbook_is_checked_against_its_own_summary(batch, error, differs):
    sheets = {
        "Cycle_Index,Discharge_Capacity(Ah)": enumerate(np.cumsum(TRUE) + error, start=1),
        ARBIN: ([row[name] for name in ("cycle", "step", "amps", "total")] for row in log()),
    }
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for header, rows in sheets.items():
            sheet = book.add_worksheet()
            for number, row in enumerate([header.split(","), *rows]):
                sheet.write_row(number, 0, row)
    [line] = batch(file.getvalue(), history=True)
    assert capacities(line) == pytest.approx(TRUE)
    assert ("summary_differs" in str(line["result"]["warnings"])) == differs


def test_the_plot_draws_each_kind_of_result(batch, tmp_path):
    cells = {"a$_{": CELL, "new": CELL[:3], "spent": fading(300, life=280)}
    lines = batch(fleet(cells), history=True)
    draw_forecasts([(line["id"], line["result"]) for line in lines], tmp_path / "plot.svg")
    drawn = (tmp_path / "plot.svg").read_text()
    assert all(
        text in drawn for text in ("a$_{", "90% band", "too few cycles", "End of life since")
    )


@pytest.mark.parametrize(
    ("pattern", "cycles"),
    [
        ("arbin/CS2*", 9),
        ("arbin/arbin_example*", 2),
        ("batteryarchive/*cycle_data*", 9),
        ("bdf/*", 2),
        ("biologic/*", 1),
        ("maccor/*", 8),
        ("neware/*", 4),
        ("arbin/FastCharge*", 0),
        ("arbin/sample*", 0),
        ("batteryarchive/*timeseries*", 0),
    ],
)
def test_real_exports_are_read(batch, shared_data, pattern, cycles):
    [path] = (shared_data / "battery" / "exports").glob(pattern)
    [line] = batch(path.read_bytes(), history=True)
    if cycles:
        assert len(capacities(line)) == cycles
        assert "summary_" not in str(line["result"]["warnings"])
    else:
        assert line["error"]["code"] == "no_discharge"


def test_nasa_cells_that_start_below_the_threshold_get_no_estimate(batch, shared_data):
    lines = batch((shared_data / "battery" / "nasa.csv.gz").read_bytes(), nominal_capacity_ah=2)
    reasons = Counter((line["result"]["reason"] or {}).get("code") for line in lines)
    assert (len(lines), reasons["starts_below_threshold"]) == (34, 18)
