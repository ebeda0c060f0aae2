"""The recipe that adapts a BART or mBART checkpoint, or adopts one as it is."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, cast

import numpy as np
from pydantic import Field

from core.errors import Problem
from core.manifest import Backbone, Manifest
from services.summarizer.bart import Bart
from services.summarizer.bart.config import Generation
from services.summarizer.bart.spelling import dictionary
from services.summarizer.corpus import Article
from services.summarizer.examples import EXAMPLES
from services.summarizer.rouge import rouge
from services.summarizer.sentences import split
from trainer.backbones import fetch_backbone
from trainer.recipes.base import Context, Evaluation, Fitted
from trainer.recipes.summarizer.bart.examples import Example, generation_for, make_example
from trainer.recipes.summarizer.bart.sources import Source, sources
from trainer.recipes.summarizer.common import SummaryOptions, SummaryRecipe, score
from trainer.search.space import Categorical, Float, Params, Space

if TYPE_CHECKING:
    from trainer.recipes.summarizer.bart.checkpoint import Checkpoint
    from trainer.recipes.summarizer.bart.training import Plan

Articles = list[Article]

TRIAL_EXAMPLES = 64
DEVIATION_ARTICLES = 3
LEAST_FROM_THE_TEXT = 0.6
SAMPLES = {
    "en": "The town library reopened on Monday after two years of repairs.",
    "id": "Perpustakaan kota dibuka kembali pada hari Senin setelah dua tahun diperbaiki.",
}
CREDIT = "Method: Zamzam, Buono and Haryanto 2026, doi:10.11591/ijai.v15.i1.pp929-940"
NOTE = (
    "It writes the `abstractive` and `hybrid` summaries, and can state what its source does not. "
    "The scores are ROUGE F-measures of its own greedy output, on articles cut to its input limit, "
    "before the service applies word budgets and faithfulness checks."
)


class BartOptions(SummaryOptions):
    backbone: str = Field(
        default="facebook/bart-base", description="A BART, mBART or IndoBART checkpoint."
    )
    source: Source = Field(
        default="article",
        description="Learn from whole articles, or from the live forest's sentences.",
    )
    epochs: float = Field(default=1, ge=0, le=100, description="0 takes the checkpoint as it is.")
    batch_size: int = Field(default=4, ge=1, le=256)
    max_source_tokens: int = Field(
        default=1024,
        ge=16,
        description="Sources are cut to this in training only; less is quicker.",
    )
    held_out_articles: int = Field(default=100, ge=2, description="At most a fifth of the data.")


class BartRecipe(SummaryRecipe[BartOptions, Bart]):
    name = "summarizer/bart"
    description = "A BART or mBART summariser in 8-bit ONNX, taken as it is or adapted with LoRA."
    options_type = BartOptions
    optimizer = "random"
    max_trials = 4
    max_deviation = 0.05

    @property
    def model_name(self) -> str:
        return f"summarizer/bart-{self.options.language}"

    @property
    def answers_by_default(self) -> bool:
        return False

    def space(self) -> Space:
        rates, ranks = Float(5e-5, 3e-3, log=True), Categorical((4, 8, 16))
        return {"learning_rate": rates, "rank": ranks}

    def defaults(self) -> Params:
        return {"learning_rate": 1e-3, "rank": 8}

    def canonical(self, params: Params) -> Params:
        return params if self.options.epochs else self.defaults()

    def split(self, data: Articles, seed: int) -> tuple[Articles, Articles]:
        shuffled = [data[index] for index in np.random.default_rng(seed).permutation(len(data))]
        held_out = min(self.options.held_out_articles, len(data) // 5)
        return shuffled[held_out:], shuffled[:held_out]

    def trial(self, prepared: Articles, params: Params, context: Context) -> Iterator[float]:
        """A short run: a whole one for each trial would take hours."""
        from trainer.recipes.summarizer.bart.training import fine_tune, mean_loss

        checkpoint, backbone = self._pretrained()
        examples = self._examples(prepared[: 4 * TRIAL_EXAMPLES], checkpoint)[:TRIAL_EXAMPLES]
        cut = max(len(examples) // 4, 1)
        if self.options.epochs:
            plan = self._plan(backbone, params, len(examples) - cut)
            fine_tune(checkpoint, examples[cut:], plan, context)
        yield mean_loss(checkpoint, examples[:cut])

    def fit(self, development: Articles, params: Params, weights: Path, context: Context) -> Fitted:
        from trainer.recipes.summarizer.bart.adapter import load_adapter, save_adapter
        from trainer.recipes.summarizer.bart.training import fine_tune

        checkpoint, backbone = self._pretrained()
        generation = checkpoint.config.generation
        if self.options.epochs:
            examples = self._examples(development, checkpoint)
            context.say(f"{len(examples)} of {len(development)} articles are fit to learn from")
            plan = self._plan(backbone, params, round(self.options.epochs * len(examples)))
            save_adapter(fine_tune(checkpoint, examples, plan, context), weights)
            generation = generation_for([example.summary for example in examples])
            # The export is compared with the saved adapter, unmerged and in full precision.
            checkpoint, _ = self._pretrained(backbone.revision)
            load_adapter(checkpoint.model, weights)
        return Fitted(
            kind="bart",
            samples=[SAMPLES[self.options.language]],
            config={"generation": generation.model_dump()},
            backbone=backbone,
            sample_tolerance=0.1,
            source=checkpoint,
            credits=[CREDIT],
            notes=[NOTE],
        )

    def export(self, weights: Path, manifest: Manifest, folder: Path) -> None:
        from trainer.recipes.summarizer.bart.export import export_checkpoint

        checkpoint, _ = self._pretrained(manifest.backbone.revision if manifest.backbone else None)
        checkpoint.config.generation = Generation.model_validate(manifest.config["generation"])
        if self.options.epochs:
            from trainer.recipes.summarizer.bart.adapter import load_adapter

            checkpoint.model = load_adapter(checkpoint.model, weights).merge_and_unload()
        export_checkpoint(checkpoint, folder)

    def load(self, folder: Path, manifest: Manifest) -> Bart:
        return Bart.load(folder)

    def deviation(self, fitted: Fitted, served: Bart, held_out: Articles) -> float:
        """The mean Kullback-Leibler divergence, in nats a token, along the reference summaries."""
        divergences = []
        for article in held_out[:DEVIATION_ARTICLES]:
            source = served.vocabulary.encode(article.text)[: served.max_input_tokens]
            summary = served.vocabulary.encode(article.summary)[: served.config.max_summary_tokens]
            expected = fitted.source.logits(source, summary).detach().log_softmax(-1).numpy()
            actual = served.log_probabilities(source, summary)
            divergences.extend((np.exp(expected) * (expected - actual)).sum(axis=1))
        return fmean(divergences)

    def evaluate(self, served: Bart, held_out: Articles) -> Evaluation:
        texts = sources(held_out, self.options.source, self.options.language)
        return score([self._summarise(served, text) for text in texts], held_out)

    def behaviours(self, served: Bart) -> Mapping[str, float]:
        language = self.options.language
        summary = self._summarise(served, EXAMPLES[language])
        from_the_text = rouge(summary, EXAMPLES[language])["rouge1"].precision
        sentences = [sentence.wording for sentence in split(summary, language)]
        return {
            "a summary keeps to its text": float(from_the_text >= LEAST_FROM_THE_TEXT),
            "a summary repeats no sentence": float(len(set(sentences)) == len(sentences)),
        }

    def _summarise(self, bart: Bart, text: str) -> str:
        source = bart.vocabulary.encode(text)[: bart.max_input_tokens]
        *_, tokens = bart.search(source, known=dictionary(self.options.language))
        return bart.vocabulary.decode(tokens)

    def _pretrained(self, revision: str | None = None) -> tuple["Checkpoint", Backbone]:
        folder, backbone = fetch_backbone(self.options.backbone, revision)
        from trainer.recipes.summarizer.bart.checkpoint import load_checkpoint

        return load_checkpoint(folder, self.options.language), backbone

    def _examples(self, articles: Articles, checkpoint: "Checkpoint") -> list[Example]:
        options, vocabulary = self.options, checkpoint.vocabulary
        texts = sources(articles, options.source, options.language)
        made = (
            make_example(article, text, vocabulary, checkpoint.config, options.max_source_tokens)
            for article, text in zip(articles, texts, strict=True)
        )
        examples = [example for example in made if example is not None]
        if len(examples) < 2:
            detail = "Too few sources keep what their summary says; raise max_source_tokens."
            raise Problem(422, "too_little_data", detail, "/options/max_source_tokens")
        return examples

    def _plan(self, backbone: Backbone, params: Params, examples_seen: int) -> "Plan":
        from trainer.recipes.summarizer.bart.training import Plan

        return Plan(
            backbone=f"{backbone.name}@{backbone.revision}",
            rank=cast(int, params["rank"]),
            learning_rate=cast(float, params["learning_rate"]),
            batch_size=self.options.batch_size,
            examples_seen=max(examples_seen, 1),
        )
