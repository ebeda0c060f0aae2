"""A pretrained encoder with a low-rank adapter and a head, and its way to ONNX."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer
from transformers.utils.logging import disable_progress_bar

from core.errors import Problem
from core.manifest import Backbone
from core.sessions import open_session
from services.depression_text.encoder import ENCODER_FILE, TOKENIZER_FILE, Window, packed
from trainer.backbones import fetch_backbone
from trainer.recipes.depression_text.encoder_graph import encoder_graph

ADAPTER_FILE = "adapter.safetensors"
_EXPORT_TOLERANCE = 0.01


class Network(nn.Module):
    def __init__(
        self, backbone: Backbone, frozen_layers: int = 0, *, rank: int = 16, outputs: int = 1
    ) -> None:
        super().__init__()
        folder, self.backbone = fetch_backbone(backbone.name, backbone.revision)
        disable_progress_bar()
        encoder = AutoModel.from_pretrained(
            folder,
            dtype=torch.float32,
            # On a CPU, dropout costs as much as the products, and fused attention is slower.
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
            attn_implementation="eager",
        )
        self.config = encoder.config
        if self.config.model_type != "bert" or self.config.hidden_act != "gelu":
            detail = "The backbone must be of the BERT family, such as MiniLM or BERT-base."
            raise Problem(422, "unsupported_backbone", detail, "/options/backbone")
        encoder.pooler = None
        layers = self.config.num_hidden_layers
        adapter = LoraConfig(
            r=rank,
            lora_alpha=2 * rank,
            target_modules=["query", "key", "value", "dense"],
            layers_to_transform=list(range(min(frozen_layers, layers - 1), layers)),
        )
        self.encoder: Any = get_peft_model(encoder, adapter)
        self.head = nn.Linear(self.config.hidden_size, outputs)
        self.tokenizer: Tokenizer = AutoTokenizer.from_pretrained(folder).backend_tokenizer

    def states(self, ids: Tensor) -> Tensor:
        states: Tensor = self.encoder(input_ids=ids).last_hidden_state
        return states

    def forward(self, ids: Tensor) -> Tensor:
        logits: Tensor = self.head(self.states(ids)).float().mean(1)
        return logits

    @torch.no_grad()
    def logits(self, windows: Sequence[Window]) -> NDArray[np.float32]:
        return torch.cat([self(torch.tensor([window])) for window in windows]).numpy()

    @torch.no_grad()
    def scale_head(self, factor: float) -> None:
        for values in self.head.parameters():
            values.mul_(factor)

    def trained(self) -> dict[str, nn.Parameter]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def save(self, weights: Path) -> None:
        halves = {name: value.detach().half().cpu() for name, value in self.trained().items()}
        save_file(halves, weights / ADAPTER_FILE)

    def restore(self, weights: Path) -> None:
        saved = load_file(weights / ADAPTER_FILE)
        for name, value in self.trained().items():
            value.data.copy_(saved[name])

    @torch.no_grad()
    def export(self, folder: Path, *, with_head: bool) -> None:
        """Write the int8 encoder and its tokenizer. The adapter is merged in, for good."""
        ids = torch.arange(min(24, self.config.vocab_size) // 2 * 2).reshape(2, -1)
        expected = self(ids) if with_head else self.states(ids).mean(1)
        merged = self.encoder.merge_and_unload().state_dict()
        head = {name: value.numpy() for name, value in self.head.state_dict().items()}
        weights = {name: value.numpy() for name, value in merged.items()}
        graph = partial(encoder_graph, weights, self.config, head if with_head else None)
        exact = open_session(graph(int8=False).SerializeToString())
        [actual] = exact.run(None, packed(ids.tolist()))
        if np.abs(actual - expected.numpy()).max() > _EXPORT_TOLERANCE:
            raise Problem(422, "export_mismatch", "The ONNX encoder differs from the backbone.")
        onnx.save(graph(int8=True), folder / ENCODER_FILE)
        self.tokenizer.save(str(folder / TOKENIZER_FILE))
