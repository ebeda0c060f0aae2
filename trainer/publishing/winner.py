"""Refits the winner, exports it, checks and scores the export, and publishes it."""

import tempfile
from pathlib import Path
from typing import Any

from core.errors import Problem
from core.manifest import Manifest, Sample
from core.samples import load_checked
from core.store import ModelStore
from trainer.bundles import build_bundle
from trainer.publishing.card import model_card
from trainer.publishing.gate import assess, examine
from trainer.publishing.release import RELEASE_FILE, REPORT_FILE, Release, TrialRecord
from trainer.recipes.base import Context
from trainer.recipes.registry import AnyRecipe
from trainer.search import Params
from trainer.spec import JobSpec
from trainer.starter_files import MODEL_CARD_FILE, Starter


def publish_winner(
    job: JobSpec,
    recipe: AnyRecipe,
    parts: tuple[Any, Any],
    params: Params,
    trials: list[TrialRecord],
    *,
    data_fingerprint: str,
    context: Context,
    store: ModelStore,
) -> Release:
    from trainer.publishing.report import training_report  # Trials need not import matplotlib.

    development, held_out = parts
    with tempfile.TemporaryDirectory(dir=context.scratch) as temporary:
        weights, bundle = Path(temporary, "weights"), Path(temporary, "bundle")
        weights.mkdir()
        context.say("Fitting on all development data")
        fitted = recipe.fit(development, dict(params), weights, context)
        manifest = Manifest(
            name=recipe.model_name,
            kind=fitted.kind,
            config=fitted.config,
            recipe=job.recipe,
            options=recipe.options.model_dump(mode="json"),
            parameters=params,
            seed=job.seed,
            data_fingerprint=data_fingerprint,
            backbone=fitted.backbone,
            credits=list(dict.fromkeys([*job.credits, *fitted.credits])),
            samples=[Sample(input=sample) for sample in fitted.samples],
            sample_tolerance=fitted.sample_tolerance,
        )

        context.say("Exporting to ONNX")
        served = build_bundle(recipe, weights, manifest, bundle)
        deviation = float(recipe.deviation(fitted, served, held_out))
        if not deviation <= recipe.max_deviation:  # Also true of NaN.
            raise Problem(
                500,
                "export_differs",
                f"The ONNX export differs from its source model by {deviation:.3g}, "
                f"over the limit of {recipe.max_deviation:g}. Nothing was published.",
            )

        context.say("Scoring on held-out data")
        evaluation = recipe.evaluate(served, held_out)
        candidate = examine("the new version", recipe, served, evaluation)
        del served  # The live version is loaded next, and may be as large.
        assessment = assess(recipe, manifest, candidate, parts, deviation, store)
        manifest.metrics = assessment.candidate.metrics
        manifest.baseline_metrics = assessment.baseline.metrics

        context.say("Publishing")
        card = model_card(
            job, recipe, manifest, assessment, trials, fitted.notes, evaluation.tables
        )
        report = training_report(job, recipe, manifest, assessment, trials, fitted, evaluation)
        (bundle / MODEL_CARD_FILE).write_text(card, encoding="utf-8")
        (bundle / REPORT_FILE).write_text(report, encoding="utf-8")
        (bundle / RELEASE_FILE).write_text(assessment.model_dump_json(indent=2), encoding="utf-8")
        sealed = manifest.seal(bundle)
        load_checked(recipe.load, bundle, Manifest.read(bundle))  # As a service will.
        store.publish(bundle)
        if job.starter is not None:
            Starter(job.starter).write(weights, sealed, card)
    return Release(
        model=sealed.name,
        version=sealed.version,
        params=params,
        assessment=assessment,
        warnings=sealed.warnings,
    )
