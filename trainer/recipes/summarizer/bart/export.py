"""A checkpoint as two ONNX graphs, built from its weights.

Tracing would take minutes and give neither fused attention nor a cache that grows in place.
"""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from onnx import TensorProto

from services.summarizer.bart.config import DECODER_FILE, ENCODER_FILE
from trainer.recipes.summarizer.bart import linear
from trainer.recipes.summarizer.bart.checkpoint import ACTIVATIONS, Checkpoint
from trainer.recipes.summarizer.bart.graph import Graph, WeightFile
from trainer.recipes.summarizer.bart.linear import Floats, Matrix

Layer = Callable[[Graph, str, Matrix], str]

WEIGHTS_FILE = "weights.bin"
POSITION_OFFSET = 2  # BART leaves its first two position embeddings unused.


def export_checkpoint(checkpoint: Checkpoint, folder: Path, *, quantised: bool = True) -> None:
    many_rows = linear.column_int8_linear if quantised else linear.float_linear
    few_rows = linear.block_int8_linear if quantised else linear.float_linear
    lookup = linear.block_int8_lookup if quantised else linear.float_lookup
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / WEIGHTS_FILE).open("wb") as file:
        weights = WeightFile(file)
        _Encoder(checkpoint, Graph(weights), many_rows, lookup).build().save(folder / ENCODER_FILE)
        _Decoder(checkpoint, Graph(weights), few_rows, lookup).build().save(folder / DECODER_FILE)
    checkpoint.vocabulary.save(folder)
    checkpoint.config.write(folder)


class _Stack:
    """What the encoder and the decoder have in common.

    Hidden states have two axes, tokens and width. With a third, onnxruntime would fuse each
    addition and normalisation into an operator that is ten times slower on a CPU.
    """

    prefix: str

    def __init__(
        self, checkpoint: Checkpoint, graph: Graph, multiply: Layer, lookup: Layer
    ) -> None:
        self.graph = graph
        self.model = checkpoint.model
        self.settings = checkpoint.model.config
        self.config = checkpoint.config
        self.width = self.settings.d_model
        self.normalises_first = self.settings.model_type == "mbart"
        self.multiply = multiply
        self.lookup = lookup

    def parameter(self, name: str) -> Floats:
        array: Floats = self.model.get_parameter(name).detach().numpy()
        return array

    def project(self, rows: str, *modules: str) -> str:
        """Several modules' outputs come side by side, from one multiplication."""
        weight, bias = (
            np.concatenate([self.parameter(f"{module}.{part}") for module in modules])
            for part in ("weight", "bias")
        )
        return self.multiply(self.graph, rows, Matrix(modules[0], weight, bias))

    def table(self, module: str) -> Matrix:
        """A matrix with a row for each token. Those that are tied get one name."""
        weight = self.parameter(f"{module}.weight")
        is_shared = np.shares_memory(weight, self.parameter("model.shared.weight"))
        bias = self.model.final_logits_bias.numpy()[0]
        return Matrix("model.shared" if is_shared else module, weight, bias)

    def normalise(self, rows: str, module: str) -> str:
        names = f"{module}.weight", f"{module}.bias"
        parts = (self.graph.weight(name, self.parameter(name)) for name in names)
        return self.graph.node("LayerNormalization", rows, *parts)

    def embed(self, tokens: str, start: str, stop: str) -> str:
        graph = self.graph
        words = self.lookup(graph, tokens, self.table(f"{self.prefix}.embed_tokens"))
        if self.settings.scale_embedding:
            words = graph.node("Mul", words, graph.constant(math.sqrt(self.width), np.float32))
        name = f"{self.prefix}.embed_positions.weight"
        table = graph.weight(name, self.parameter(name)[POSITION_OFFSET:])
        places = graph.node("Gather", table, graph.node("Range", start, stop, graph.constant(1)))
        rows = graph.reshape(graph.node("Add", words, places), -1, self.width)
        return self.normalise(rows, f"{self.prefix}.layernorm_embedding")

    def count(self, tokens: str) -> str:
        return self.graph.node("Gather", self.graph.node("Shape", tokens), self.graph.constant(1))

    def residual(self, rows: str, layer: int, norm: str, block: Callable[[str, int], str]) -> str:
        module = f"{self.prefix}.layers.{layer}.{norm}_layer_norm"
        if self.normalises_first:
            return self.graph.node("Add", rows, block(self.normalise(rows, module), layer))
        return self.normalise(self.graph.node("Add", rows, block(rows, layer)), module)

    def feed_forward(self, rows: str, layer: int) -> str:
        module = f"{self.prefix}.layers.{layer}"
        operator, attributes = ACTIVATIONS[self.settings.activation_function]
        inner = self.project(rows, f"{module}.fc1")
        return self.project(
            self.graph.node(operator, inner, outputs=None, **attributes), f"{module}.fc2"
        )

    def as_sequence(self, rows: str, module: str) -> str:
        return self.graph.reshape(self.project(rows, module), 1, -1, self.width)

    def merge_heads(self, attended: str, module: str) -> str:
        return self.project(self.graph.reshape(attended, -1, self.width), f"{module}.out_proj")

    def finish(self, rows: str) -> str:
        return self.normalise(rows, f"{self.prefix}.layer_norm") if self.normalises_first else rows

    def key_value_shape(self, batch: int | str, length: str) -> list[int | str]:
        return [batch, self.config.decoder_heads, length, self.config.head_size]


class _Encoder(_Stack):
    """One source's tokens to the keys and values that each decoder layer attends to."""

    prefix = "model.encoder"

    def build(self) -> Graph:
        graph, config = self.graph, self.config
        tokens = graph.input("tokens", TensorProto.INT64, [1, "source"])
        rows = self.embed(tokens, graph.constant(0), self.count(tokens))
        for layer in range(self.settings.encoder_layers):
            rows = self.residual(rows, layer, "self_attn", self.attend)
            rows = self.residual(rows, layer, "final", self.feed_forward)
        rows = self.finish(rows)
        for layer in range(config.decoder_layers):
            for part in ("key", "value"):
                module = f"model.decoder.layers.{layer}.encoder_attn.{part[0]}_proj"
                shape = 1, -1, config.decoder_heads, config.head_size
                heads = graph.reshape(self.project(rows, module), *shape)
                name = graph.output(f"source_{part}_{layer}", self.key_value_shape(1, "source"))
                graph.node("Transpose", heads, outputs=[name], perm=[0, 2, 1, 3])
        return graph

    def attend(self, rows: str, layer: int) -> str:
        module = f"{self.prefix}.layers.{layer}.self_attn"
        attended = self.graph.node(
            "com.microsoft.MultiHeadAttention",
            *(self.as_sequence(rows, f"{module}.{part}_proj") for part in "qkv"),
            num_heads=self.settings.encoder_attention_heads,
        )
        return self.merge_heads(attended, module)


class _Decoder(_Stack):
    """Each beam's new tokens, from position `start`, to logits. Takes one beam or one token."""

    prefix = "model.decoder"

    def build(self) -> Graph:
        graph = self.graph
        tokens = graph.input("tokens", TensorProto.INT64, ["beams", "new"])
        start = graph.input("start", TensorProto.INT64, [])
        stop = graph.node("Add", start, self.count(tokens))
        self.by_beam = graph.node(
            "Concat", graph.node("Shape", tokens), graph.constant([3 * self.width]), axis=0
        )
        self.total = graph.node("Cast", stop, to=TensorProto.INT32)
        last = graph.node("Sub", self.total, graph.constant(1, np.int32))
        self.last_by_beam = graph.node("Expand", last, graph.node("Shape", tokens, end=1))

        rows = self.embed(tokens, start, stop)
        for layer in range(self.config.decoder_layers):
            rows = self.residual(rows, layer, "self_attn", self.attend_to_summary)
            rows = self.residual(rows, layer, "encoder_attn", self.attend_to_source)
            rows = self.residual(rows, layer, "final", self.feed_forward)
        logits = self.multiply(graph, self.finish(rows), self.table("lm_head"))
        name = graph.output("logits", ["rows", self.settings.vocab_size])
        graph.node("Identity", logits, outputs=[name])
        return graph

    def attend_to_summary(self, rows: str, layer: int) -> str:
        graph, module = self.graph, f"{self.prefix}.layers.{layer}.self_attn"
        packed = self.project(rows, *(f"{module}.{part}_proj" for part in "qkv"))
        shape = self.key_value_shape("beams", "capacity")
        present = [graph.output(f"present_{part}_{layer}", shape) for part in ("key", "value")]
        attended = graph.node(
            "com.microsoft.GroupQueryAttention",
            graph.node("Reshape", packed, self.by_beam),
            "",
            "",
            *self.key_value_inputs("past", layer, shape),
            self.last_by_beam,
            self.total,
            outputs=[f"{module}.attended", *present],
            num_heads=self.config.decoder_heads,
            kv_num_heads=self.config.decoder_heads,
        )
        return self.merge_heads(attended, module)

    def attend_to_source(self, rows: str, layer: int) -> str:
        # All beams' tokens query as one sequence, so they share one copy of the source.
        module = f"{self.prefix}.layers.{layer}.encoder_attn"
        attended = self.graph.node(
            "com.microsoft.MultiHeadAttention",
            self.as_sequence(rows, f"{module}.q_proj"),
            *self.key_value_inputs("source", layer, self.key_value_shape(1, "source")),
            num_heads=self.config.decoder_heads,
        )
        return self.merge_heads(attended, module)

    def key_value_inputs(self, kind: str, layer: int, shape: list[int | str]) -> list[str]:
        names = f"{kind}_key_{layer}", f"{kind}_value_{layer}"
        return [self.graph.input(name, TensorProto.FLOAT, shape) for name in names]
