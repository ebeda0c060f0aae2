"""A checkpoint as two ONNX graphs, built from its weights.

Tracing would take minutes and give neither fused attention nor a cache that grows in place.
"""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from onnx import TensorProto

from services.summarizer.bart.config import COMMON_TOKENS, DECODER_FILE, ENCODER_FILE, SLOTS
from services.summarizer.examples import EXAMPLES
from trainer.recipes.summarizer.bart.checkpoint import ACTIVATIONS, Checkpoint
from trainer.recipes.summarizer.graph import WEIGHTS_FILE, Graph, Shape, WeightFile
from trainer.recipes.summarizer.linear import MIDDLE, TINY, FloatMath, Floats, Int8Math, Matrix

POSITION_OFFSET = 2  # BART leaves its first two position embeddings unused.
ZERO_AFTER_ACTIVATION = 24


def export_checkpoint(checkpoint: Checkpoint, folder: Path, *, quantised: bool = True) -> None:
    arithmetic = Int8Math() if quantised else FloatMath()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / WEIGHTS_FILE).open("wb") as file:
        weights = WeightFile(file)
        _Encoder(checkpoint, Graph(weights), arithmetic).build().save(folder / ENCODER_FILE)
        _Decoder(checkpoint, Graph(weights), arithmetic).build().save(folder / DECODER_FILE)
    checkpoint.vocabulary.save(folder)
    checkpoint.config.write(folder)


def _decoder_inputs(checkpoint: Checkpoint) -> dict[str, Floats]:
    """The rows that each of the decoder's matrices gets while it copies a made-up text."""
    seen: dict[str, Floats] = {}

    def record(name: str, _: object, inputs: tuple[torch.Tensor]) -> None:
        seen[name] = inputs[0][0].numpy()

    hooks = [
        module.register_forward_pre_hook(partial(record, name))
        for name, module in checkpoint.model.named_modules()
        if isinstance(module, torch.nn.Linear) and not name.startswith(_Encoder.prefix)
    ]
    tokens = checkpoint.vocabulary.encode(EXAMPLES["en"])[: checkpoint.config.max_source_tokens - 2]
    with torch.no_grad():
        checkpoint.logits(tokens, tokens)
    for hook in hooks:
        hook.remove()
    return seen


class _Stack:
    """What the encoder and the decoder have in common.

    Hidden states have two axes, tokens and width. With a third, onnxruntime would fuse each
    addition and normalisation into an operator that is ten times slower on a CPU.
    """

    prefix: str

    def __init__(self, checkpoint: Checkpoint, graph: Graph, arithmetic: FloatMath) -> None:
        self.graph = graph
        self.checkpoint = checkpoint
        self.model = checkpoint.model
        self.settings = checkpoint.model.config
        self.config = checkpoint.config
        self.width = self.settings.d_model
        self.normalises_first = self.settings.model_type == "mbart"
        self.math = arithmetic
        self.typical: dict[str, Floats] = {}

    def parameter(self, name: str) -> Floats:
        array: Floats = self.model.get_parameter(name).detach().numpy()
        return array

    def project(self, rows: str, *modules: str, zero: int = MIDDLE) -> str:
        """Several modules' outputs come side by side, from one multiplication."""
        weight, bias = (
            np.concatenate([self.parameter(f"{module}.{part}") for module in modules])
            for part in ("weight", "bias")
        )
        matrix = Matrix(modules[0], weight, bias, self.typical.get(modules[0]))
        return self.math.linear(self.graph, rows, matrix, zero)

    def look_up(self, tokens: str, module: str) -> str:
        """Tables that are tied are stored once."""
        table = self.parameter(f"{module}.weight")
        is_shared = np.shares_memory(table, self.parameter("model.shared.weight"))
        return self.math.lookup(self.graph, tokens, "model.shared" if is_shared else module, table)

    def normalise(self, rows: str, module: str) -> str:
        names = f"{module}.weight", f"{module}.bias"
        parts = (self.graph.weight(name, self.parameter(name)) for name in names)
        return self.graph.node("LayerNormalization", rows, *parts)

    def embed(self) -> str:
        graph = self.graph
        tokens = graph.input("tokens", TensorProto.INT64, ["rows"])
        positions = graph.input("positions", TensorProto.INT64, ["rows"])
        self.row_count = self.math.row_count = graph.node("Shape", tokens)
        words = self.look_up(tokens, f"{self.prefix}.embed_tokens")
        if self.settings.scale_embedding:
            words = graph.node("Mul", words, graph.constant(math.sqrt(self.width), np.float32))
        name = f"{self.prefix}.embed_positions.weight"
        table = graph.weight(name, self.parameter(name)[POSITION_OFFSET:])
        rows = graph.node("Add", words, graph.node("Gather", table, positions))
        return self.normalise(rows, f"{self.prefix}.layernorm_embedding")

    def residual(self, rows: str, layer: int, norm: str, block: Callable[[str, int], str]) -> str:
        module = f"{self.prefix}.layers.{layer}.{norm}_layer_norm"
        if self.normalises_first:
            return self.graph.node("Add", rows, block(self.normalise(rows, module), layer))
        return self.normalise(self.graph.node("Add", rows, block(rows, layer)), module)

    def feed_forward(self, rows: str, layer: int) -> str:
        module = f"{self.prefix}.layers.{layer}"
        operator, attributes = ACTIVATIONS[self.settings.activation_function]
        inner = self.project(rows, f"{module}.fc1")
        active = self.graph.node(operator, inner, outputs=None, **attributes)
        return self.project(active, f"{module}.fc2", zero=ZERO_AFTER_ACTIVATION)

    def as_sequence(self, rows: str, module: str) -> str:
        return self.graph.reshape(self.project(rows, module), 1, -1, self.width)

    def merge_heads(self, attended: str, module: str) -> str:
        return self.project(self.graph.reshape(attended, -1, self.width), f"{module}.out_proj")

    def by_head(self, rows: str, *order: int) -> str:
        """Reorders the axes token, head and channel."""
        heads = self.graph.reshape(rows, -1, self.config.decoder_heads, self.config.head_size)
        return self.graph.node("Transpose", heads, perm=order)

    def finish(self, rows: str) -> str:
        return self.normalise(rows, f"{self.prefix}.layer_norm") if self.normalises_first else rows


class _Encoder(_Stack):
    """One source to what the decoder needs of it: keys, values and its rare tokens' weights."""

    prefix = "model.encoder"

    def build(self) -> Graph:
        graph = self.graph
        rows = self.embed()
        for layer in range(self.settings.encoder_layers):
            rows = self.residual(rows, layer, "self_attn", self.attend)
            rows = self.residual(rows, layer, "final", self.feed_forward)
        rows = self.finish(rows)
        ranges = []
        for layer in range(self.config.decoder_layers):
            module = f"model.decoder.layers.{layer}.encoder_attn"
            keys, _, key_peak = self.levelled(self.project(rows, f"{module}.k_proj"))
            values, value_mean, value_peak = self.levelled(self.project(rows, f"{module}.v_proj"))
            stored_type = self.math.stored_type
            graph.output(f"source_key_{layer}", self.by_head(keys, 1, 2, 0), stored_type)
            graph.output(f"source_value_{layer}", self.by_head(values, 1, 0, 2), stored_type)
            ranges += [key_peak, value_peak, value_mean]
        graph.output("ranges", graph.node("Concat", *ranges, axis=0))

        rare = graph.input("rare_tokens", TensorProto.INT64, ["rare"])
        biases = graph.weight("final_logits_bias", self.model.final_logits_bias.numpy()[0])
        graph.output("rare_weights", graph.node("Transpose", self.look_up(rare, "lm_head")))
        graph.output("rare_biases", graph.node("Gather", biases, rare))
        return graph

    def attend(self, rows: str, layer: int) -> str:
        module = f"{self.prefix}.layers.{layer}.self_attn"
        attended = self.graph.node(
            "com.microsoft.MultiHeadAttention",
            *(self.as_sequence(rows, f"{module}.{part}_proj") for part in "qkv"),
            num_heads=self.settings.encoder_attention_heads,
        )
        return self.merge_heads(attended, module)

    def levelled(self, rows: str) -> tuple[str, str, str]:
        """Each channel about its mean, over its peak. Attention ignores the keys' mean."""
        graph, tokens = self.graph, self.graph.constant([0])
        mean = graph.node("ReduceMean", rows, tokens)
        centred = graph.node("Sub", rows, mean)
        peak = graph.node("ReduceMax", graph.node("Abs", centred), tokens)
        peak = graph.node("Max", peak, graph.constant(TINY, np.float32))
        return self.math.store(graph, graph.node("Div", centred, peak)), mean, peak


class _Decoder(_Stack):
    """The new tokens of up to SLOTS summaries, to their logits.

    All rows share each multiplication by the weights. Attention is done for one slot at a time, on
    that slot's own inputs, so nothing is padded and no slot's numbers depend on another's.
    """

    prefix = "model.decoder"

    def build(self) -> Graph:
        graph, layers = self.graph, self.config.decoder_layers
        self.typical = _decoder_inputs(self.checkpoint)
        rows = self.embed()
        self.bounds = graph.split(
            graph.input("bounds", TensorProto.INT64, [SLOTS + 1]), SLOTS + 1, axis=0
        )
        self.masks = self.slot_inputs("mask", [1, 1, "new", "seen"])
        ranges = graph.input("ranges", TensorProto.FLOAT, [3 * layers, "slots", self.width])
        self.ranges = graph.split(ranges, 3 * layers, axis=0)
        self.slot_of_row = graph.input("slots", TensorProto.INT64, ["rows"])
        self.written: list[str] = []

        for layer in range(layers):
            rows = self.residual(rows, layer, "self_attn", self.attend_to_summary)
            rows = self.residual(rows, layer, "encoder_attn", self.attend_to_source)
            rows = self.residual(rows, layer, "final", self.feed_forward)
        graph.output("written", graph.node("Concat", *self.written, axis=0))
        self.score(self.finish(rows))
        return graph

    def slot_inputs(self, name: str, shape: Shape, kind: int = TensorProto.FLOAT) -> list[str]:
        def own(slot: int) -> Shape:  # Sizes of one name would be taken to be equal.
            return [size if isinstance(size, int) else f"{size}_{slot}" for size in shape]

        return [self.graph.input(f"{name}.{n}", kind, own(n), optional=True) for n in range(SLOTS)]

    def own_rows(self, value: str, slot: int, axis: int) -> str:
        bounds = self.bounds[slot : slot + 2]
        return self.graph.node("Slice", value, *bounds, self.graph.constant([axis]))

    def each_slot(self, work: Callable[[int], str], axis: int, first: int = 0) -> str:
        """The results of the slots in use, joined. The others cost nothing."""
        graph, result = self.graph, work(first)
        if first == SLOTS - 1:
            return result
        return graph.choose(
            graph.node("Less", self.bounds[first + 1], self.row_count),
            lambda: graph.node("Concat", result, self.each_slot(work, axis, first + 1), axis=axis),
            lambda: graph.node("Identity", result),
        )

    def attend_to_summary(self, rows: str, layer: int) -> str:
        graph, module = self.graph, f"{self.prefix}.layers.{layer}.self_attn"
        packed = self.project(rows, *(f"{module}.{part}_proj" for part in "qkv"))
        queries, *new = graph.split(graph.reshape(packed, 1, -1, 3 * self.width), 3, axis=2)
        self.written += new
        shape = 1, "past", self.width
        past = [self.slot_inputs(f"past_{part}_{layer}", shape) for part in ("key", "value")]

        def attend(slot: int) -> str:
            seen = (
                graph.node("Concat", old[slot], self.own_rows(added, slot, 1), axis=1)
                for old, added in zip(past, new, strict=True)
            )
            return graph.node(
                "com.microsoft.MultiHeadAttention",
                self.own_rows(queries, slot, 1),
                *seen,
                "",
                "",
                self.masks[slot],
                num_heads=self.config.decoder_heads,
            )

        return self.merge_heads(self.each_slot(attend, 1), module)

    def attend_to_source(self, rows: str, layer: int) -> str:
        graph, module = self.graph, f"{self.prefix}.layers.{layer}.encoder_attn"
        heads, size, kind = self.config.decoder_heads, self.config.head_size, self.math.stored_type
        keys = self.slot_inputs(f"source_key_{layer}", [heads, size, "source"], kind)
        values = self.slot_inputs(f"source_value_{layer}", [heads, "source", size], kind)
        key_peak, value_peak, value_mean = (
            graph.node("Gather", graph.reshape(by_slot, -1, self.width), self.slot_of_row)
            for by_slot in self.ranges[3 * layer : 3 * layer + 3]
        )
        scale = graph.node("Mul", key_peak, graph.constant(size**-0.5, np.float32))
        queries = graph.node("Mul", self.project(rows, f"{module}.q_proj"), scale)
        queries = self.by_head(queries, 1, 0, 2)

        def attend(slot: int) -> str:
            scores = self.math.multiply_stored(graph, self.own_rows(queries, slot, 1), keys[slot])
            return self.math.multiply_stored(graph, graph.node("Softmax", scores), values[slot])

        by_token = graph.node("Transpose", self.each_slot(attend, 1), perm=[1, 0, 2])
        centred = graph.node("Mul", graph.reshape(by_token, -1, self.width), value_peak)
        return self.project(graph.node("Add", centred, value_mean), f"{module}.out_proj")

    def score(self, rows: str) -> None:
        """Every row's logits for the common tokens, and for its own source's rare ones."""
        graph, biases = self.graph, self.model.final_logits_bias.numpy()[0]
        weights = self.parameter("lm_head.weight")
        common = Matrix(
            "lm_head", weights[:COMMON_TOKENS], biases[:COMMON_TOKENS], self.typical["lm_head"]
        )
        graph.output("common_logits", self.math.linear(graph, rows, common))
        rare = self.slot_inputs("rare_weights", [self.width, "rare"])

        def multiply(slot: int) -> str:
            return graph.reshape(graph.node("MatMul", self.own_rows(rows, slot, 0), rare[slot]), -1)

        graph.output("rare_logits", self.each_slot(multiply, 0))
