"""Low-rank adapters (Hu et al. 2021) on every linear layer of the encoder and the decoder."""

from pathlib import Path
from typing import Any

from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors.torch import load_file, save_file

ADAPTER_FILE = "adapter.safetensors"
LAYERS = ["q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2"]
# Saved adapters depend on this: peft scales one by ALPHA / rank.
ALPHA = 16


def add_adapter(model: Any, rank: int) -> Any:
    """Changes `model` in place and freezes it. Gives peft's wrapper, to save or merge with."""
    return get_peft_model(model, LoraConfig(r=rank, lora_alpha=ALPHA, target_modules=LAYERS))


def save_adapter(adapted: Any, weights: Path) -> None:
    tensors = get_peft_model_state_dict(adapted, save_embedding_layers=False)
    save_file({name: each.half().cpu() for name, each in tensors.items()}, weights / ADAPTER_FILE)


def load_adapter(model: Any, weights: Path) -> Any:
    tensors = load_file(weights / ADAPTER_FILE)
    adapted = add_adapter(model, rank=min(next(iter(tensors.values())).shape))
    set_peft_model_state_dict(adapted, tensors)
    return adapted
