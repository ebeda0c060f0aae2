import pytest

from core.errors import Problem
from core.manifest import Manifest
from tests.support.toy_recipe import ToyOptions, ToyRecipe, write_line_data
from trainer.jobs.driver import _promote
from trainer.publishing.winner import publish_winner
from trainer.recipes.base import Context
from trainer.spec import JobSpec


@pytest.fixture
def release(store, tmp_path):
    """Publishes a fit of y = 3x, and returns its assessment."""

    def run(kind=ToyRecipe, flaw="none", credits=()):
        recipe = kind(ToyOptions(flaw=flaw))
        parts = recipe.split(recipe.read([write_line_data(tmp_path / "line.csv")]), 0)
        job = JobSpec(
            recipe=recipe.name,
            data=[],
            optimizer="ga",
            max_trials=0,
            trial_seconds=9,
            credits=credits,
        )
        params = {"ridge": 1.0, "gain": 1.0}
        context = Context(0, tmp_path)
        return publish_winner(
            job, recipe, parts, params, [], data_fingerprint="0", context=context, store=store
        )

    return run


def test_it_is_compared_with_the_live_version_on_the_same_data(release, add_line):
    add_line(2.0)
    assert release().assessment.passed
    live = add_line(3.0)
    assessment = release().assessment
    assert not assessment.passed
    assert live in assessment.reason


def test_a_default_model_must_match_the_baseline(release):
    assessment = release(flaw="wrong_sign").assessment
    assert not assessment.passed
    assert "the baseline (the mean)" in assessment.reason

    class OnRequest(ToyRecipe):
        answers_by_default = False

    assert release(OnRequest, flaw="wrong_sign").assessment.passed


class Particular(ToyRecipe):
    """Its held-out data cannot show what these do."""

    def behaviours(self, served):
        return {"a small slope": served.probe(1)[0] < 2.5, "a rising line": served.probe(1)[0] > 0}


class Narrow(ToyRecipe):
    def outputs(self, served):
        return {"slope", "sign"} if served.probe(1) == [2.0] else {"slope"}


class Confounded(ToyRecipe):
    def fit(self, *arguments):
        fitted = super().fit(*arguments)
        fitted.warn("length_confounded", "Length gives the label.")
        return fitted


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (Particular, "made-up cases: a small slope (0% right, against 100%)."),
        (Narrow, "lacks what the live version has: sign."),
        (Confounded, "confounded. Length gives the label."),
    ],
)
def test_a_better_score_does_not_make_up_for_other_faults(release, add_line, store, kind, cause):
    add_line(2.0)
    released = release(kind)
    verdict = released.assessment
    assert verdict.candidate.metrics["mse"] < verdict.live.metrics["mse"]
    assert not verdict.passed
    assert cause in verdict.reason
    assert cause in (store.fetch("toy/line", released.version)[0] / "report.html").read_text()


def test_a_behaviour_that_the_live_version_lacks_too_is_no_obstacle(release, add_line):
    add_line(4.0)
    assert release(Particular).assessment.passed


def test_a_job_overwrites_no_rollback(release, add_line, store):
    job = JobSpec(recipe="", data=[], optimizer="ga", max_trials=0, trial_seconds=9, promote=True)
    first, second = add_line(1.0), add_line(2.0, day=2)
    released = release()
    store.rollback("toy/line")
    assert not _promote(job, released, store)[0]
    assert store.live_version("toy/line") == first

    store.promote("toy/line", second)
    assert _promote(job, released, store)[0]
    store.rollback("toy/line")
    assert not _promote(job, released, store)[0]  # As when it resumes after a crash.
    assert store.live_version("toy/line") == second


def test_a_corrupt_live_version_gives_way_to_the_one_really_served(release, add_line, store):
    served, corrupt = add_line(3.0), add_line(0.5)
    (store.fetch("toy/line", corrupt)[0] / "model.onnx").write_bytes(b"damaged")
    assessment = release().assessment
    assert not assessment.passed
    assert served in assessment.reason


def test_a_live_version_that_cannot_be_scored_is_not_replaced(release, add_line):
    add_line(0.5)

    class Picky(ToyRecipe):
        def evaluate(self, served, held_out):
            if served.probe(1) == [0.5]:
                raise ValueError("it has other classes")
            return super().evaluate(served, held_out)

    assessment = release(Picky).assessment
    assert not assessment.passed
    assert "could not be scored" in assessment.reason


def test_an_export_that_differs_from_its_source_is_not_published(release, store):
    with pytest.raises(Problem, match="differs from its source"):
        release(flaw="export")
    assert store.names() == []


def test_a_callers_text_stays_text_and_undefined_metrics_are_left_out(release, store):
    version = release(credits=["<script>[x](y)"]).version
    folder, _ = store.fetch("toy/line", version)
    assert list(Manifest.read(folder).metrics) == ["mse"]
    for document in ("MODEL_CARD.md", "report.html"):
        text = (folder / document).read_text()
        assert "script" in text
        assert "Squared error" in text
        assert "<script>" not in text
