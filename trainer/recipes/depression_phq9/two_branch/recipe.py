"""The paper's network as a recipe."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from core.manifest import Backbone, Manifest
from services.depression_phq9.features import Forms
from services.depression_phq9.instrument import SEVERITIES
from services.depression_phq9.model import Estimator
from trainer.backbones import fetch_backbone
from trainer.recipes.base import Context, Evaluation, Fitted
from trainer.recipes.depression_phq9 import metrics
from trainer.recipes.depression_phq9.base import COLUMNS, SAMPLES, EstimateRecipe, SurveyOptions
from trainer.recipes.depression_phq9.data import People, bands_of, read_people
from trainer.search.space import Float, Integer, Params, Space

if TYPE_CHECKING:
    from trainer.recipes.depression_phq9.two_branch.examples import Examples
    from trainer.recipes.depression_phq9.two_branch.head import Head
    from trainer.recipes.depression_phq9.two_branch.network import Network

WEIGHTS_FILE = "network.safetensors"
_NOTE = (
    "The metrics that start with `complete_` are the paper's, from the network alone. On a "
    "complete form the band is the sum of the answers, which scores 100% and needs no model."
)


class TwoBranchOptions(SurveyOptions):
    vision_backbone: str = Field(default="microsoft/resnet-50", description="A ResNet.")
    text_backbone: str = Field(
        default="sentence-transformers/all-MiniLM-L6-v2", description="A BERT-family encoder."
    )
    focal_loss: bool = Field(
        default=False, description="Favours the rare bands, at some cost to calibration."
    )
    rows: int = Field(default=16_000, ge=200, le=200_000, description="Grids to train on.")
    search_rows: int = Field(default=2_000, ge=200, le=200_000, description="The same, in trials.")
    max_epochs: int = Field(default=20, ge=3, le=200)


class TwoBranchRecipe(EstimateRecipe[TwoBranchOptions]):
    name = "phq9/two-branch"
    description = "The paper's network: ResNet-50 stages, BERT, a CNN, Inception and CBAM."
    options_type = TwoBranchOptions
    columns: ClassVar[Mapping[str, str]] = {
        **COLUMNS,
        "text": "Optional. The person's own words.",
        "image": "Optional. A PNG or JPEG in base64.",
    }
    max_trials = 40
    evaluated_rows = 5_000

    def space(self) -> Space:
        return {
            "epochs": Integer(2, self.options.max_epochs),
            "batch_size": Integer(16, 256, log=True),
            "learning_rate": Float(3e-4, 3e-2, log=True),
        }

    def defaults(self) -> Params:
        return {"epochs": self.options.max_epochs, "batch_size": 64, "learning_rate": 0.005}

    def read(self, files: Sequence[Path]) -> People:
        return read_people(files, self.options, self.rows, with_media=True)

    def prepare(self, development: People, context: Context) -> list["Examples"]:
        from safetensors.torch import load_file, save_file

        from trainer.recipes.depression_phq9.two_branch.examples import Examples

        def cache(folder: Path) -> None:
            training, validation = development.split(context.seed)
            network, _ = self._start(training.forms, context.seed)
            for name, people in (("training", training), ("validation", validation)):
                examples = network.examples(people.forms, self.options.search_rows, context.seed)
                save_file(vars(examples), folder / name)

        folder = context.once("features", cache)
        return [Examples(**load_file(folder / name)) for name in ("training", "validation")]

    def trial(
        self, prepared: list["Examples"], params: Params, context: Context
    ) -> Iterator[float]:
        from trainer.recipes.depression_phq9.two_branch.training import validation_loss

        training, validation = prepared
        yield validation_loss(self._train(training, params, context), validation)

    def fit(self, development: People, params: Params, weights: Path, context: Context) -> Fitted:
        from safetensors.torch import save_file

        network, (vision, text) = self._start(development.forms, context.seed)
        context.say("Running the frozen ResNet stages and encoder")
        examples = network.examples(development.forms, self.options.rows, context.seed)
        context.say("Training the two branches")
        network.head = self._train(examples, params, context)
        save_file(network.own_parts.state_dict(), weights / WEIGHTS_FILE)
        config = {
            "revisions": [vision.revision, text.revision],
            "text": network.with_text,
            "image": network.with_image,
        }
        credits = [f"Pretrained and frozen: {vision.name}, {text.name}"]
        return Fitted(
            "two-branch", SAMPLES, config, vision, source=network, credits=credits, notes=[_NOTE]
        )

    def export(self, weights: Path, manifest: Manifest, folder: Path) -> None:
        from safetensors.torch import load_file

        config = manifest.config
        network, _ = self._network(config["text"], config["image"], config["revisions"])
        network.own_parts.load_state_dict(load_file(weights / WEIGHTS_FILE))
        network.export(folder)

    def deviation(self, fitted: Fitted, served: Estimator, held_out: People) -> float:
        import torch

        forms, _ = metrics.hidden_answers(held_out.forms[:33], None, 0)
        with torch.no_grad():
            expected = fitted.source(*fitted.source.named_inputs(forms).values())
        pairs = zip(served.run(forms), expected, strict=True)
        return max(float(abs(found - tensor.numpy()).max()) for found, tensor in pairs)

    def evaluate(self, served: Estimator, held_out: People) -> Evaluation:
        evaluation = super().evaluate(served, held_out)
        probabilities, bands = served.run(held_out.forms).bands, bands_of(held_out.forms)
        for name, value in metrics.paper_metrics(probabilities, bands).items():
            evaluation.metrics[f"complete_{name}"] = value
        matrix = zip(
            SEVERITIES, metrics.confusion_matrix(probabilities, bands).tolist(), strict=True
        )
        rows = [(band, *counts) for band, counts in matrix]
        evaluation.tables.append(("Complete forms", ("True band", *SEVERITIES), rows))
        return evaluation

    def _network(
        self, with_text: bool, with_image: bool, revisions: Sequence[str | None] = (None, None)
    ) -> tuple["Network", tuple[Backbone, Backbone]]:
        from trainer.recipes.depression_phq9.two_branch.network import Network

        vision_folder, vision = fetch_backbone(self.options.vision_backbone, revisions[0])
        text_folder, text = fetch_backbone(self.options.text_backbone, revisions[1])
        return Network(vision_folder, text_folder, with_text, with_image), (vision, text)

    def _start(self, forms: Forms, seed: int) -> tuple["Network", tuple[Backbone, Backbone]]:
        import torch

        torch.manual_seed(seed)
        network, backbones = self._network(forms.texts is not None, forms.images is not None)
        network.calibrate(forms, seed)
        return network, backbones

    def _train(self, examples: "Examples", params: Mapping[str, Any], context: Context) -> "Head":
        from trainer.recipes.depression_phq9.two_branch.training import train_head

        focal = self.options.focal_loss
        return train_head(examples, **params, focal=focal, seed=context.seed, device=context.device)
