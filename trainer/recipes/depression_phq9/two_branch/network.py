"""Both halves as one module, with the inputs and outputs that the service expects."""

import warnings
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from services.depression_phq9.features import MAX_TOKENS, Forms, blank_images
from services.depression_phq9.instrument import ITEMS
from services.depression_phq9.model import GRAPH_FILE, TOKENIZER_FILE
from trainer.recipes.depression_phq9.two_branch.examples import Examples, draw_rows, encode, inputs
from trainer.recipes.depression_phq9.two_branch.head import Head
from trainer.recipes.depression_phq9.two_branch.pretrained import Pretrained

_CALIBRATION_ROWS = 256


class Network(nn.Module):
    def __init__(self, vision: Path, language: Path, with_text: bool, with_image: bool) -> None:
        super().__init__()
        self.with_text, self.with_image = with_text, with_image
        self.pretrained = Pretrained(vision, language, with_text, with_image)
        self.head = Head(self.pretrained.channels, self.pretrained.features)
        self.tokenizer = Tokenizer.from_file(str(language / TOKENIZER_FILE))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.eval()

    @property
    def own_parts(self) -> nn.Module:
        """All but the backbones."""
        return nn.ModuleDict({"fitted": self.pretrained.fitted, "head": self.head})

    def forward(self, answers: Tensor, demographics: Tensor, *extras: Tensor) -> tuple[Tensor, ...]:
        tokens = extras[0] if self.with_text else None
        image = extras[-1] if self.with_image else None
        logits = self.head(*self.pretrained(answers, tokens, image), demographics)
        return logits.bands.softmax(dim=1), logits.items.softmax(dim=2)

    def calibrate(self, forms: Forms, seed: int) -> None:
        shown, _ = draw_rows(forms, _CALIBRATION_ROWS, np.random.default_rng(seed))
        self.pretrained.calibrate(*inputs(shown, self.tokenizer))

    def examples(self, forms: Forms, most: int, seed: int) -> Examples:
        rows = draw_rows(forms, most, np.random.default_rng(seed))
        return encode(self.pretrained, self.tokenizer, *rows)

    def named_inputs(self, forms: Forms) -> dict[str, Tensor]:
        answers, tokens, image = inputs(forms, self.tokenizer)
        demographics = torch.from_numpy(forms.demographics)
        named = {"answers": answers, "demographics": demographics, "tokens": tokens, "image": image}
        return {name: tensor for name, tensor in named.items() if tensor is not None}

    def export(self, folder: Path) -> None:
        blank = Forms.from_answers(np.zeros((2, ITEMS), np.int64))
        texts = np.array(["", "a few words"], object) if self.with_text else None
        images = blank_images(2) if self.with_image else None
        example = self.named_inputs(Forms(blank.answers, blank.demographics, texts, images))
        axes = {name: {0: "rows"} for name in (*example, "bands", "items")}
        if self.with_text:
            axes["tokens"][1] = "length"
            self.tokenizer.save(str(folder / TOKENIZER_FILE))
        # The tracing exporter is many times faster, and the recipe checks what it makes.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                self,
                tuple(example.values()),
                folder / GRAPH_FILE,
                input_names=list(example),
                output_names=["bands", "items"],
                dynamic_axes=axes,
                dynamo=False,
            )
