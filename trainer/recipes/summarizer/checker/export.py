"""A DeBERTa-v3 entailment model as one ONNX graph, built from its weights."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, logging
from transformers.models.deberta_v2.modeling_deberta_v2 import build_relative_position

from core.errors import Problem
from services.summarizer.entailment import GRAPH_FILE, MAX_TOKENS, TOKENIZER_FILE
from trainer.recipes.summarizer.graph import WEIGHTS_FILE, Graph, WeightFile
from trainer.recipes.summarizer.linear import FloatMath, Floats, Int8Math, Matrix

ARCHITECTURE = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "type_vocab_size": 0,
}


def load_classifier(folder: Path) -> Any:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    settings = AutoConfig.from_pretrained(folder)
    if (
        any(getattr(settings, name, None) != value for name, value in ARCHITECTURE.items())
        or set(settings.pos_att_type) != {"c2p", "p2c"}
        or getattr(settings, "conv_kernel_size", 0) > 0
        or entailment_index(settings) is None
    ):
        detail = "The backbone is not a DeBERTa-v3 classifier with the label `entailment`."
        raise Problem(422, "unsupported_backbone", detail, "/options/backbone")
    return AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)


def entailment_index(settings: Any) -> int | None:
    return {str(name).lower(): int(at) for at, name in settings.id2label.items()}.get("entailment")


def export_classifier(source: Path, folder: Path, *, quantised: bool = True) -> None:
    arithmetic = Int8Math() if quantised else FloatMath()
    model = load_classifier(source)
    with (folder / WEIGHTS_FILE).open("wb") as file, torch.no_grad():
        _Classifier(model, Graph(WeightFile(file)), arithmetic).build().save(folder / GRAPH_FILE)
    tokenizer = AutoTokenizer.from_pretrained(source).backend_tokenizer
    tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)


class _Classifier:
    """One pair's tokens to the probability of entailment (He et al. 2021, section 3.1)."""

    def __init__(self, model: Any, graph: Graph, arithmetic: FloatMath) -> None:
        self.model, self.graph, self.math = model, graph, arithmetic
        self.settings = model.config
        self.heads = self.settings.num_attention_heads
        self.width = self.settings.hidden_size
        self.scale = (3 * self.width // self.heads) ** -0.5

    def build(self) -> Graph:
        graph, name = self.graph, "deberta.embeddings.word_embeddings.weight"
        tokens = graph.input("tokens", TensorProto.INT64, ["rows"])
        self.place_distances(graph.node("Shape", tokens))
        words = self.math.lookup(graph, tokens, name, self.parameter(name))
        rows = self.normalise(words, "deberta.embeddings")
        for layer in range(self.settings.num_hidden_layers):
            module = f"deberta.encoder.layer.{layer}"
            attended = self.attend(rows, f"{module}.attention.self")
            rows = self.residual(rows, attended, f"{module}.attention.output")
            inner = graph.node("Gelu", self.project(rows, f"{module}.intermediate.dense"))
            rows = self.residual(rows, inner, f"{module}.output")
        first = graph.node("Gather", rows, graph.constant([0]))
        pooled = graph.node("Gelu", self.project(first, "pooler.dense"))
        chances = graph.node("Softmax", self.project(pooled, "classifier"))
        label = graph.constant([entailment_index(self.settings) or 0])
        graph.output("entailment", graph.node("Gather", chances, label, axis=1))
        return graph

    def parameter(self, name: str) -> Floats:
        array: Floats = self.model.get_parameter(name).detach().numpy()
        return array

    def project(self, rows: str, module: str) -> str:
        weight, bias = self.parameter(f"{module}.weight"), self.parameter(f"{module}.bias")
        return self.math.linear(self.graph, rows, Matrix(module, weight, bias))

    def normalise(self, rows: str, module: str) -> str:
        names = f"{module}.LayerNorm.weight", f"{module}.LayerNorm.bias"
        parts = (self.graph.weight(name, self.parameter(name)) for name in names)
        epsilon = self.settings.layer_norm_eps
        return self.graph.node("LayerNormalization", rows, *parts, epsilon=epsilon)

    def residual(self, rows: str, inner: str, module: str) -> str:
        added = self.graph.node("Add", rows, self.project(inner, f"{module}.dense"))
        return self.normalise(added, module)

    def place_distances(self, count: str) -> None:
        """Each pair of tokens' place among the distances that occur in a text of this length."""
        graph, encoder = self.graph, self.model.deberta.encoder
        span, longest = len(encoder.rel_embeddings.weight) // 2, torch.empty(MAX_TOKENS, 1)
        [buckets] = build_relative_position(
            longest, longest, encoder.position_buckets, encoder.max_relative_positions
        )
        table = graph.weight("distances", (buckets + span).clamp(0, 2 * span - 1).numpy())
        square = graph.node("Concat", count, count, axis=0)
        used = graph.node("Slice", table, graph.constant([0, 0]), square)
        low, high = (graph.reshape(graph.node(f"Reduce{end}", used), 1) for end in ("Min", "Max"))
        self.distances = low, graph.node("Add", high, graph.constant([1])), graph.constant([2])
        places, heads = graph.node("Sub", used, low), graph.constant([self.heads, 1, 1])
        self.places = {
            "query": graph.node("Expand", places, heads),
            "key": graph.node("Expand", graph.node("Transpose", places), heads),
        }

    def attend(self, rows: str, module: str) -> str:
        graph = self.graph
        parts = [self.project(rows, f"{module}.{part}_proj") for part in ("query", "key", "value")]
        by_query = self.against_distances(parts[0], "query", f"{module}.key_proj")
        by_key = self.against_distances(parts[1], "key", f"{module}.query_proj")
        bias = graph.node("Add", by_query, graph.node("Transpose", by_key, perm=[0, 2, 1]))
        attended = graph.node(
            "com.microsoft.MultiHeadAttention",
            *(graph.reshape(part, 1, -1, self.width) for part in parts),
            "",
            "",
            graph.node("Unsqueeze", bias, graph.constant([0])),
            num_heads=self.heads,
            scale=self.scale,
        )
        return graph.reshape(attended, -1, self.width)

    def against_distances(self, rows: str, side: str, projection: str) -> str:
        graph, size = self.graph, self.width // self.heads
        embedded = self.model.get_submodule(projection)(
            self.model.deberta.encoder.get_rel_embedding()
        )
        table = np.transpose(embedded.numpy().reshape(-1, self.heads, size), (1, 2, 0)) * self.scale
        used = graph.node("Slice", graph.weight(f"{projection}.distances", table), *self.distances)
        heads = graph.node("Transpose", graph.reshape(rows, -1, self.heads, size), perm=[1, 0, 2])
        scores = graph.node("MatMul", heads, used)
        return graph.node("GatherElements", scores, self.places[side], axis=2)
