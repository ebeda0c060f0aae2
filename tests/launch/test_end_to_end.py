"""The real processes and the shipped models."""

import gzip
import re

import pytest

from tests.launch.calls import EXAMPLES, assert_all_four_answer, post
from tests.support.stack import running_stack

pytestmark = pytest.mark.hub


@pytest.fixture(scope="module")
def stack(prepared_store, tmp_path_factory):
    env = {"QUARTET_STORE_URL": str(prepared_store)}
    with running_stack(tmp_path_factory.mktemp("home"), env=env) as stack:
        yield stack


def test_all_four_services_answer(stack):
    assert_all_four_answer(stack.client)


@pytest.mark.parametrize("method", ["extractive", "abstractive", "hybrid"])
@pytest.mark.parametrize(("language", "file"), [("en", "article.txt"), ("id", "artikel.txt")])
def test_an_article_is_summarised_every_way(stack, method, language, file):
    text = (EXAMPLES / file).read_text(encoding="utf-8")
    reply = post(stack.client, "/v1/summarizer/summarize", text=text, method=method)
    assert (reply["method"], reply["language"]) == (method, language)
    words = reply["summary"].lower().split()
    assert 10 <= len(words) < len(text.split())
    assert sum(word in text.lower() for word in words) > 0.8 * len(words)
    writes = method != "extractive" and language == "en"  # The Indonesian model only copies.
    assert any(sentence["generated"] for sentence in reply["sentences"]) == writes


def test_a_real_cells_life_is_inside_its_interval(stack, shared_data):
    with gzip.open(shared_data / "battery" / "calce.csv.gz", "rt") as file:
        rows = [line.split(",") for line in file if line.startswith("CS2_35,")]
    cycles = [{"cycle": int(row[1]), "discharge_capacity_ah": float(row[2])} for row in rows]
    cells = (shared_data / "battery" / "cells.csv").read_text()
    life = float(re.search(r"^calce,CS2_35,.*$", cells, re.MULTILINE)[0].split(",")[5])
    reply = post(stack.client, "/v1/battery/predict", nominal_capacity_ah=1.1, cycles=cycles[:300])
    assert reply["interval"]["low"] <= life - reply["as_of_cycle"] <= reply["interval"]["high"]
