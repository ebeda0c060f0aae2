import pandas as pd

from tests.journeys.stack import EXAMPLES


def test_a_frames_results_line_up_with_its_rows_whatever_its_index(client):
    survey = pd.read_csv(EXAMPLES / "survey.csv", index_col="id").sample(40, random_state=0)
    items = survey.filter(like="phq9_").astype("Int64")
    items.iloc[3, :4] = pd.NA
    items.iloc[3, 8] = 2
    items.iloc[5] = pd.NA
    scores = client.phq9.batch(items, keep=["phq9_1"]).to_frame()
    complete = items.dropna()
    assert scores["total"][complete.index].tolist() == complete.sum(axis=1).tolist()
    assert scores["id"].tolist() == scores.index.tolist()
    refused = scores.loc[items.index[3]]
    assert (refused["self_harm"], pd.isna(refused["total"]), bool(refused["error"])) == (True,) * 3

    unnamed = items.set_axis(range(100, 60, -1))  # Its empty row is then no row at all.
    totals = client.phq9.batch(unnamed).to_frame()["total"]
    assert totals[unnamed.dropna().index].tolist() == complete.sum(axis=1).tolist()


def test_a_frame_gives_what_its_file_gives(client):
    fleet = pd.read_csv(EXAMPLES / "fleet.csv")
    ours, files = (client.battery.batch(one).to_frame() for one in (fleet, EXAMPLES / "fleet.csv"))
    columns = ["id", "rul_cycles", "interval.low"]
    assert ours[columns].reset_index(drop=True).equals(files[columns])
    assert "interval" not in ours
    cycles = fleet[fleet["cell_id"] == "rack1-a"].set_index("cycle")[["discharge_capacity_ah"]]
    assert client.battery.predict(1.1, cycles)["rul_cycles"] == ours["rul_cycles"].iloc[0]

    visits = pd.read_csv(EXAMPLES / "visits.csv", parse_dates=["date"])
    ours, files = (client.phq9.outcomes(one) for one in (visits, EXAMPLES / "visits.csv"))
    assert ours["rates"] == files["rates"]


def test_a_series_is_a_list_of_answers_or_a_column_of_texts(client):
    assert client.phq9.score(pd.Series([1, None, 1, 1, 1, 1, 1, 1, 0]))["missing_items"] == [2]
    texts = pd.Series(["I want to die; really, I do.", 'Total\n"soup"'], index=[7, 3], name="text")
    results = client.depression_text.classify(texts)["results"]
    frame = client.depression_text.batch(texts).to_frame()
    assert frame["priority"].to_dict() == {7: "urgent", 3: results[1]["priority"]}
