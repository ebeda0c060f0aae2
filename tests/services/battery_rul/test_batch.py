import io
import re
from collections import Counter
from itertools import groupby
from operator import itemgetter

import numpy as np
import pytest
import xlsxwriter

from quartet.plot import draw_forecasts
from quartet.results.overview import Overview
from tests.services.battery_rul.cells import NOMINAL, fading, fleet, request, table

CELL = fading(300, life=500)
TRUE = [1.0, 0.98, 0.96]


def capacities(line):
    return line["result"]["history"]["capacity_ah"]


def codes(line):
    return [warning["code"] for warning in line["result"]["warnings"]]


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


RESAVED = {
    "as exported": lambda line: line,
    "with blank lines": lambda line: f"{line}\n  ",
    "with spaces": lambda line: line.replace(",", ", "),
    "quoted": lambda line: ",".join(f'"{cell}"' for cell in line.split(",")),
    "padded by a spreadsheet": lambda line: line + "," * (6 - line.count(",")),
    "in lower case, under a title": lambda line: line.lower().replace("cycle", "Bench 4\n\ncycle"),
    "with decimal commas": lambda line: re.sub(r"(?<=\d)\.", ",", line.replace(",", ";")),
}


@pytest.mark.parametrize("resaved", RESAVED)
def test_newares_nested_layout_is_read(batch, resaved):
    lines = ["Cycle Index,DChg. Cap.(Ah)", ",Step Index,Step Type", ",,Current(A),Capacity(Ah)"]
    for (cycle, step), rows in groupby(log(), itemgetter("cycle", "step")):
        rows = list(rows)
        opening = f"{cycle},9," if step == 0 else ","
        lines += [f"{opening}{step},{rows[0]['state']}"]
        lines += [f",,{row['amps']},{row['moved']}" for row in rows]
    content = "\n".join(map(RESAVED[resaved], lines))
    assert capacities(batch(content, history=True)[0]) == pytest.approx(TRUE)


@pytest.mark.parametrize("title", [[], ["Bench 4", ""]])
def test_a_nested_export_without_records_keeps_its_row_numbers(batch, title):
    header = ["Cycle Index,DChg. Cap.(Ah)", ",Step Index,Step Type"]
    [line] = batch("\n".join([*title, *header, "1,1.0", ",1,Rest", "2,oops"]))
    assert line["error"]["detail"].startswith(f"Row {len(title) + 5},")


def test_only_the_last_run_of_a_novonix_file_is_read(batch):
    def run(rows):
        net = np.cumsum([row["amps"] for row in rows] * np.diff([0, *(r["seconds"] for r in rows)]))
        data = ((r["cycle"], r["amps"], q / 3600) for r, q in zip(rows, net, strict=True))
        return "[Summary]\nNovonix\n[Data]\n" + table(
            "Cycle Number,Current (A),Capacity (Ah)", data
        )

    [line] = batch(run(log(cut=250)) + run(log()), history=True)
    assert capacities(line) == pytest.approx(TRUE)
    assert "test_restarted" in batch.warnings


def test_two_discharges_under_one_cycle_number_are_not_summed(batch):
    rows = ([min(row["cycle"], 2), row["step"], row["amps"], row["total"]] for row in log())
    [line] = batch(table(ARBIN, rows), history=True)
    assert capacities(line) == pytest.approx(TRUE[:2])
    assert "several_discharges" in codes(line)


def full_log(cycles):
    """1 h at 1 A, 0.5 h at 4.2 V, then a discharge whose voltage falls in a line to 3 V."""
    seconds = 0
    for number, cycle in enumerate(cycles, start=1):
        charge = [(180, 1, 3 + 0.059 * n) for n in range(1, 21)]
        charge += [(180, 0.95 - 0.1 * n, 4.2) for n in range(10)]
        discharge = [(180 * (1 - cycle / 1000), -1, 4 - n / 20) for n in range(1, 21)]
        for elapsed, amps, volts in [*charge, *discharge, (60, 0, 3.2)]:
            yield number, (seconds := seconds + elapsed), amps, volts


def test_a_log_gives_signals_even_when_it_is_split_over_files(batch):
    files = {
        name: table("Cycle,Test Time (s),Current (A),Voltage (V)", full_log(cycles))
        for name, cycles in {"a": range(1, 61), "b": range(61, 106)}.items()
    }
    [line] = batch(files, join=True, history=True, nominal_capacity_ah=1)
    at_100 = {name: values[99] for name, values in line["result"]["history"]["signals"].items()}
    expected = {
        "charge_time_s": 5400,
        "cv_charge_time_s": 1800,
        "cv_tail_time_s": 720,
        "coulombic_efficiency_pct": 100 * 0.9 / 1.27,
        "dq_100_10_min_ah": -0.09,
        "dq_100_10_mean_ah": -0.09 * 1.05 / 2,
        "dq_100_10_var_ah2": (0.09 * 0.95) ** 2 / 12,
    }
    assert {name: at_100[name] for name in expected} == pytest.approx(expected, rel=0.01)


def part(first, end, start=1, header="cycle,capacity", *extra):
    return table(header, [(n, one, *extra) for n, one in enumerate(CELL[first:end], start)])


DATED = "cycle,capacity,date"


@pytest.mark.parametrize(
    ("parts", "form"),
    [
        ([part(0, 100), part(100, 300)], {"join": True}),
        ([part(100, 300, start=101), part(0, 100)], {"join": True}),
        ([part(0, 100), part(0, 300)], {"join": True}),
        ([part(99, 300, 1, DATED, "2026-11-01"), part(0, 99, 1, DATED, "2026-08-17")], {"join": 1}),
        ([part(*ends, 1, "cycle,capacity,cell", "A") for ends in [(0, 100), (100, 300)]], {}),
    ],
    ids=["restarted", "counted on", "exported twice", "dated", "named"],
)
def test_the_files_of_one_cell_are_joined(batch, predict, parts, form):
    files = {f"{number}.csv": content for number, content in enumerate(parts)}
    [line] = batch(files, nominal_capacity_ah=NOMINAL, history=True, **form)
    assert capacities(line) == pytest.approx(CELL)
    assert line["result"]["interval"] == predict(request(CELL))["interval"]
    assert codes(line) == ["files_joined"]


def test_files_are_not_joined_unasked_nor_backwards(batch):
    spent = table("cycle,capacity", enumerate(fading(500, life=500)[470:], 1))
    files = {"later.csv": spent, "earlier.csv": part(0, 100)}
    assert [line["file"] for line in batch(files, nominal_capacity_ah=NOMINAL)] == list(files)
    assert "files_not_joined" in batch.warnings
    [line] = batch(files, nominal_capacity_ah=NOMINAL, join=True)
    assert line["error"]["code"] == "files_out_of_order"


def test_a_row_with_too_many_fields_is_named_and_is_no_cell(batch):
    rows = fleet({"a": CELL, "b": CELL}).splitlines()
    rows[10] += ",7"
    assert [line["id"] for line in batch("\n".join(rows))] == ["a", "b"]
    assert batch.warnings["row_left_out"].startswith("Row 11 ")


def test_a_blank_id_is_refused_among_interleaved_cells_and_filled_down_a_block(batch):
    rows = fleet({"a": CELL, "b": CELL * 0.9}).splitlines()
    rows[3] = rows[3].removeprefix("a")
    _, b, refused = batch("\n".join(rows), history=True)
    assert (refused["row"], refused["error"]["code"]) == (4, "invalid_cell")
    assert capacities(b) == pytest.approx(CELL * 0.9)
    blocks = [(name * (n == 1), n, one) for name in "ab" for n, one in enumerate(CELL, 1)]
    lines = batch(table("cell,cycle,capacity", blocks), nominal_capacity_ah=NOMINAL)
    assert [line["result"]["as_of_cycle"] for line in lines] == [300, 300]


def test_two_nominals_give_the_files_and_a_warning(batch):
    [line] = batch(fleet({"a": CELL}), nominal_capacity_ah=2.5)
    assert (line["result"]["nominal_capacity_ah"], codes(line)) == (NOMINAL, ["nominal_differs"])


def test_channels_are_cells_and_an_unknown_id_column_is_named_as_the_cause(batch):
    content = fleet({"1": CELL, "2": CELL * 0.99})
    assert [line["id"] for line in batch(content.replace("cell_id", "Channel"))] == ["1", "2"]
    assert "`id_column`" in batch(content.replace("cell_id", "Platz"))[0]["error"]["detail"]


def test_a_failed_cell_is_ranked_before_a_spent_one(batch):
    overview = Overview("battery")
    for line in batch(fleet({"a": CELL, "spent": fading(300, 280), "dead": [*CELL, 0, 0, 0]})):
        overview.add(line)
    assert [name for name, _ in overview.nearest_their_end()] == ["dead", "spent", "a"]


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


@pytest.mark.parametrize(
    ("name", "first", "expected"),
    [
        ("neware_nested.csv", 1, [0.33067, 0.33172, 0.32663]),
        ("neware_workbook.xls", 1, [3.52415e-3, 2.83325e-3, 2.68288e-3]),
        ("maccor_mamp_hr.txt", 0, [0.850928, 0.846961, 0.843942]),
        ("novonix_restarted.csv", 2, [4.65437]),
        ("neware/neware_uio.csv", 3, [4.332e-3]),
    ],
)
def test_real_exports_give_the_cyclers_own_capacities(batch, shared_data, name, first, expected):
    content = (shared_data / "battery" / "exports" / name).read_bytes()
    [line] = batch(content, history=True, eol_relative_to="first")
    at = line["result"]["history"]["cycle"].index(first)
    assert capacities(line)[at : at + len(expected)] == pytest.approx(expected, rel=2e-4)
    assert "summary_" not in str(line["result"]["warnings"])


def test_nasa_cells_that_start_below_the_threshold_get_no_estimate(batch, shared_data):
    lines = batch((shared_data / "battery" / "nasa.csv.gz").read_bytes(), nominal_capacity_ah=2)
    reasons = Counter((line["result"]["reason"] or {}).get("code") for line in lines)
    assert (len(lines), reasons["starts_below_threshold"]) == (34, 16)
