"""The recipe that adopts an entailment model, and sets how sure it must be."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import ClassVar, cast

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from core.errors import Problem
from core.manifest import Manifest
from services.summarizer.entailment import SETTINGS_FILE, Entailment, EntailmentSettings
from services.summarizer.examples import EXAMPLES
from services.summarizer.tracing import Wording
from trainer.backbones import fetch_backbone
from trainer.recipes.base import Context, Evaluation, Fitted, Recipe, RecipeOptions
from trainer.recipes.summarizer.checker.claims import Claim, read_claims, verdicts
from trainer.search.space import Float, Params, Space

Claims = list[Claim]

FEWEST_OF_A_LABEL = 10
DEVIATION_CLAIMS = 20
USUAL_REJECTED_SHARE = 0.08  # So that new texts lose no more than a tenth.
SAMPLES = [
    ["The library reopened on Monday after two years of repairs.", "The library has reopened."],
    ["The library reopened on Monday after two years of repairs.", "The library is still shut."],
]
# About the English example article.
BEHAVIOURS = {
    "a shortened sentence is supported": (
        True,
        [
            "The repair cost $4.2 million.",
            "Engineers replaced the wooden piers with concrete ones.",
        ],
    ),
    "an opposite is not supported": (
        False,
        ["The ferry will run after Friday.", "Engineers lowered the deck by 60 centimetres."],
    ),
    "one's act given to another is not supported": (
        False,
        ["Drivers replaced the wooden piers.", "Heavy lorries carried children to school."],
    ),
}
NOTE = (
    "It checks each sentence that BART writes, and those sent to `/v1/summarizer/check`. Only its "
    "threshold is fitted. It often doubts a true sentence that is freely reworded."
)


class CheckerOptions(RecipeOptions):
    backbone: str = Field(
        default="cross-encoder/nli-deberta-v3-xsmall",
        description="A DeBERTa-v3 checkpoint that was trained for natural language inference.",
    )


class CheckerRecipe(Recipe[CheckerOptions, Claims, Entailment]):
    name = "summarizer/checker"
    description = "An English entailment model in 8-bit ONNX, with a threshold fitted to your data."
    columns: ClassVar[Mapping[str, str]] = {
        "text": "The article. A file of QAGS ratings is read as it is.",
        "sentence": "One sentence of a summary.",
        "supported": "true or false.",
    }
    options_type = CheckerOptions
    optimizer = "random"
    max_trials = 10
    metric = "balanced_accuracy"
    baseline_name = "the share of a sentence's word triples that the text has"
    max_deviation = 0.05
    model_name = "summarizer/checker-en"

    def space(self) -> Space:
        return {"rejected_share": Float(0.02, 0.3)}

    def defaults(self) -> Params:
        return {"rejected_share": USUAL_REJECTED_SHARE}

    def read(self, files: Sequence[Path]) -> Claims:
        return read_claims(files, self.rows)

    def split(self, data: Claims, seed: int) -> tuple[Claims, Claims]:
        texts = list(dict.fromkeys(claim.text for claim in data))
        held = {texts[at] for at in np.random.default_rng(seed).permutation(len(texts))[::2]}
        parts = [[claim for claim in data if (claim.text in held) == side] for side in (0, 1)]
        counts = (np.bincount(_labels(part), minlength=2).min() for part in parts)
        if min(counts) < FEWEST_OF_A_LABEL:
            detail = f"Each half of the texts needs {FEWEST_OF_A_LABEL} sentences of each label."
            raise Problem(422, "too_little_data", detail, "/file")
        return parts[0], parts[1]

    def prepare(self, development: Claims, context: Context) -> tuple[Claims, list[float]]:
        def measure(folder: Path) -> None:
            (bundle := context.scratch / "unfitted").mkdir(parents=True, exist_ok=True)
            self._export(None, EntailmentSettings(threshold=0), bundle)
            supports = [one.support for one in verdicts(Entailment(bundle), development)]
            (folder / "supports.json").write_text(json.dumps(supports))

        measured = context.once("supports", measure) / "supports.json"
        return development, json.loads(measured.read_text())

    def trial(
        self, prepared: tuple[Claims, list[float]], params: Params, context: Context
    ) -> Iterator[float]:
        claims, supports = prepared
        threshold = _threshold(claims, supports, cast(float, params["rejected_share"]))
        yield 1 - _score(claims, np.array(supports) >= threshold).metrics[self.metric]

    def fit(self, development: Claims, params: Params, weights: Path, context: Context) -> Fitted:
        from trainer.recipes.summarizer.checker.export import load_classifier

        share = cast(float, params["rejected_share"])
        folder, backbone = fetch_backbone(self.options.backbone)
        return Fitted(
            kind="checker",
            samples=SAMPLES,
            config={"threshold": _threshold(*self.prepare(development, context), share)},
            backbone=backbone,
            sample_tolerance=0.05,
            source=load_classifier(folder),
            notes=[NOTE],
        )

    def export(self, weights: Path, manifest: Manifest, folder: Path) -> None:
        settings = EntailmentSettings(threshold=manifest.config["threshold"])
        self._export(manifest.backbone.revision if manifest.backbone else None, settings, folder)

    def load(self, folder: Path, manifest: Manifest) -> Entailment:
        return Entailment(folder)

    def deviation(self, fitted: Fitted, served: Entailment, held_out: Claims) -> float:
        """The mean gap in the probability of entailment."""
        import torch

        from trainer.recipes.summarizer.checker.export import entailment_index

        claims, gaps = held_out[:DEVIATION_CLAIMS], []
        for claim, verdict in zip(claims, verdicts(served, claims), strict=True):
            pair = verdict.sources[0].wording, claim.sentence
            [chances] = fitted.source(torch.tensor([served.encode(*pair)])).logits.softmax(-1)
            expected = chances[entailment_index(fitted.source.config)].item()
            gaps.append(abs(served.probability(*pair) - expected))
        return fmean(gaps)

    def evaluate(self, served: Entailment, held_out: Claims) -> Evaluation:
        return _score(held_out, [one.supported for one in verdicts(served, held_out)])

    def behaviours(self, served: Entailment) -> Mapping[str, float]:
        def share(label: bool, sentences: list[str]) -> float:
            claims = [Claim(EXAMPLES["en"], sentence, label) for sentence in sentences]
            return fmean(one.supported == label for one in verdicts(served, claims))

        return {name: share(*cases) for name, cases in BEHAVIOURS.items()}

    def baseline(self, development: Claims, held_out: Claims) -> Evaluation:
        shares = list(map(copied_share, development))
        threshold = _threshold(development, shares, USUAL_REJECTED_SHARE)
        return _score(held_out, [copied_share(claim) >= threshold for claim in held_out])

    def _export(self, revision: str | None, settings: EntailmentSettings, folder: Path) -> None:
        source, _ = fetch_backbone(self.options.backbone, revision)
        from trainer.recipes.summarizer.checker.export import export_classifier

        export_classifier(source, folder)
        (folder / SETTINGS_FILE).write_text(settings.model_dump_json())


def copied_share(claim: Claim) -> float:
    triples = Wording(claim.sentence, "en").triples
    return len(triples & Wording(claim.text, "en").triples) / max(len(triples), 1)


def _labels(claims: Claims) -> list[bool]:
    return [claim.supported for claim in claims]


def _threshold(claims: Claims, supports: list[float], rejected_share: float) -> float:
    return float(np.quantile(np.array(supports)[_labels(claims)], rejected_share))


def _score(claims: Claims, passed: ArrayLike) -> Evaluation:
    is_true, is_rejected = np.array(_labels(claims)), ~np.array(passed)
    caught, rejected = float(is_rejected[~is_true].mean()), float(is_rejected[is_true].mean())
    accuracy = (caught + 1 - rejected) / 2
    return Evaluation(
        {"balanced_accuracy": accuracy, "false_caught": caught, "true_rejected": rejected}
    )
