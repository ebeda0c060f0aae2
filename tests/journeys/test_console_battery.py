import re

from playwright.sync_api import expect

from tests.journeys.browsing import (
    MARKUP,
    assert_usable,
    drop,
    field,
    names_in,
    rows_of,
    save,
    submit,
    try_example,
    visit,
)


def cell(name, last_cycle, collapses=False):
    def capacity(cycle):
        is_gone = collapses and cycle > last_cycle - 8
        return 0.05 if is_gone else 1.1 - 1e-4 * cycle - 6e-7 * cycle**2

    return [f"{name},{cycle},{capacity(cycle):.4f}" for cycle in range(1, last_cycle)]


def test_a_fleet_is_ranked_and_a_cell_has_a_forecast_with_its_band(page):
    result = visit(page, "Battery")
    try_example(page)
    left = result.locator("[data-label='Cycles left']").all_inner_texts()
    cycles = [int(text.replace(",", "")) for text in left if text != "–"]
    assert cycles == sorted(cycles) != []
    names_in(result).first.click()
    expect(result.locator("svg .band")).to_be_visible()
    band, span = (
        result.locator(f"svg .{kind}").evaluate("mark => mark.getBBox().x + mark.getBBox().width")
        for kind in ("band", "span")
    )
    assert abs(band - span) < 2  # The band runs on to the interval's upper end.
    expect(result.locator(".reading")).to_contain_text(re.compile(r"\d Ah measured"))
    result.get_by_role("slider").press("End")
    expect(result.locator(".reading")).to_contain_text(re.compile(r"\d Ah forecast, from"))
    assert_usable(page)


def test_dead_cells_come_first_and_finished_ones_serve_as_references(page):
    result = visit(page, "Battery")
    header = "cell,N,Q out"
    running = [header, *cell("young", 200), *cell("burst", 150, collapses=True)]
    files = {"running.csv": running, f"{MARKUP}.csv": [header, *cell("spent", 620)]}
    drop(page, {name: "\n".join(rows).encode() for name, rows in files.items()})
    expect(page.locator(".drop strong")).to_have_text(", ".join(files))
    field(page, "Cycle").select_option("N")
    field(page, "Discharge capacity").select_option("Q out")
    field(page, "Nominal capacity (Ah)").fill("1.1")
    field(page, "End of life (%)").fill("82.5")
    field(page, "Use the cells as references").check()
    submit(page, "Predict")
    expect(names_in(result)).to_contain_text(["burst", "spent", "young"])
    counts = result.get_by_label("Filter").get_by_role("button")
    expect(counts).to_have_text(["1 Failed", "1 End of life", "1 In service", "3 All"])
    names_in(result).last.click()
    expect(result).to_contain_text("at 82.5% of nominal")
    expect(result.get_by_text("Reference cells that counted")).to_contain_text("spent")
    assert [row["id"] for row in rows_of(save(page, "Download CSV")[1])] == [
        "young",
        "burst",
        "spent",
    ]

    drop(page, {"other.csv": b"a,b\n1,2\n"})
    expect(field(page, "Nominal capacity (Ah)")).to_have_value("")
    submit(page, "Predict", "Failed")
    expect(page.get_by_role("alert")).to_contain_text("Choose them under “Columns”")
