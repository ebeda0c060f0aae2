"""The frozen half of the network. Its output for a form never changes, so it is computed once."""

from pathlib import Path

import torch
import transformers
from torch import Tensor, nn

from services.depression_phq9.features import IMAGE_SIDE
from services.depression_phq9.instrument import OPTIONS, TOP_ANSWER, UNANSWERED

SIDE = 3  # Tiles along each side of the grid, and positions along each side of the feature maps.
TILE = 8  # Pixels. The first two stages shrink by as much, so each item keeps one position.
CHANNELS = 128
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_STD = (0.229, 0.224, 0.225)


class Grid(nn.Module):
    """Draws a form as 3 by 3 boxes, marked redder for a higher answer and blue for none.

    The frames matter: without them ResNet's features mix neighbouring answers, and the total can
    be read from them a fifth as precisely.
    """

    tiles: Tensor

    def __init__(self) -> None:
        super().__init__()
        marks = torch.ones(OPTIONS + 1, 3)
        marks[:OPTIONS, 1:] -= torch.arange(OPTIONS)[:, None] / TOP_ANSWER
        marks[UNANSWERED, :2] = 0
        tiles = torch.zeros(OPTIONS + 1, 3, TILE, TILE)
        tiles[..., 1:-1, 1:-1] = 1
        tiles[..., 2:-2, 2:-2] = marks[..., None, None]
        self.register_buffer("tiles", tiles)

    def forward(self, answers: Tensor) -> Tensor:
        tiles = self.tiles[answers].reshape(-1, SIDE, SIDE, 3, TILE, TILE)
        return tiles.permute(0, 3, 1, 4, 2, 5).reshape(-1, 3, SIDE * TILE, SIDE * TILE)


class Stages(nn.Module):
    """ResNet-50's stem and its first `count` stages, for pixels from 0 to 1."""

    mean: Tensor
    std: Tensor

    def __init__(self, folder: Path, count: int) -> None:
        super().__init__()
        resnet = transformers.ResNetForImageClassification.from_pretrained(folder).resnet
        self.layers = nn.Sequential(resnet.embedder, *resnet.encoder.stages[:count])
        self.channels: int = resnet.config.hidden_sizes[count - 1]
        self.register_buffer("mean", torch.tensor(_IMAGENET_MEAN)[:, None, None])
        self.register_buffer("std", torch.tensor(_IMAGENET_STD)[:, None, None])
        self.eval()

    def forward(self, pixels: Tensor) -> Tensor:
        maps: Tensor = self.layers((pixels - self.mean) / self.std)
        return maps


class Whitening(nn.Module):
    """Keeps the main components of the channels at unit variance: a 1x1 convolution by PCA."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.project = nn.Conv2d(channels, min(channels, CHANNELS), 1)

    def fit(self, maps: Tensor) -> None:
        values = maps.transpose(1, 3).flatten(0, 2).double()
        variances, directions = torch.linalg.eigh(values.T.cov())
        kept = slice(-self.project.out_channels, None)
        # The floor keeps rounding noise in an unused direction from being magnified.
        scale = (variances[kept].clamp(min=0) + 1e-4 * variances[-1] + 1e-12).rsqrt()
        weight = (directions[:, kept] * scale).T
        bias = -weight @ values.mean(dim=0)
        self.project.load_state_dict({"weight": weight[..., None, None], "bias": bias})

    def forward(self, maps: Tensor) -> Tensor:
        whitened: Tensor = self.project(maps)
        return whitened


class Pretrained(nn.Module):
    """Both branches begin with the same frozen stages, so those run once for the two.

    The encoder reads each row of the feature maps as a token, followed by the text's tokens.
    """

    def __init__(self, vision: Path, language: Path, with_text: bool, with_image: bool) -> None:
        super().__init__()
        self.grid = Grid()
        self.stages = Stages(vision, count=2)
        self.encoder = transformers.AutoModel.from_pretrained(language, attn_implementation="eager")
        hidden = self.encoder.config.hidden_size
        pictures = [Whitening(self.stages.channels) for _ in range(1 + with_image)]
        self.channels = sum(picture.project.out_channels for picture in pictures)
        self.features = hidden * (1 + with_text)
        # What is fitted to the data without gradients, and saved with the trained head.
        self.fitted = nn.ModuleDict(
            {
                "to_tokens": nn.Linear(SIDE * self.channels, hidden, bias=False),
                "standardise": nn.BatchNorm1d(self.features, affine=False, momentum=None),
                **dict(zip(("grid", "image"), pictures, strict=False)),
            }
        )
        self._token_scale = float(self.encoder.get_input_embeddings().weight.detach().std())
        self.requires_grad_(False).eval()

    def calibrate(self, answers: Tensor, tokens: Tensor | None, image: Tensor | None) -> None:
        for name, maps in self._pictures(answers, image).items():
            self.fitted[name].fit(maps)  # type: ignore[operator]
        self.fitted["standardise"].train()
        self(answers, tokens, image)
        self.eval()

    def forward(
        self, answers: Tensor, tokens: Tensor | None, image: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        pictures = self._pictures(answers, image)
        maps = torch.cat([self.fitted[name](maps) for name, maps in pictures.items()], dim=1)
        rows = self.fitted["to_tokens"](maps.transpose(1, 2).flatten(2)) * self._token_scale
        if tokens is None:
            pooled = self.encoder(inputs_embeds=rows).last_hidden_state.mean(dim=1)
        else:
            pooled = self._with_text(rows, tokens)
        return maps, self.fitted["standardise"](pooled)

    def _pictures(self, answers: Tensor, image: Tensor | None) -> dict[str, Tensor]:
        pictures = {"grid": self.stages(self.grid(answers))}
        if image is not None:
            maps = self.stages(image.permute(0, 3, 1, 2).float() / 255)
            pictures["image"] = nn.functional.avg_pool2d(maps, IMAGE_SIDE // TILE // SIDE)
        return pictures

    def _with_text(self, rows: Tensor, tokens: Tensor) -> Tensor:
        words = self.encoder.get_input_embeddings()(tokens.clamp(min=0))
        real = (tokens >= 0).float()
        attended = torch.cat([torch.ones_like(rows[..., 0]), real], dim=1)
        states = self.encoder(
            inputs_embeds=torch.cat([rows, words], dim=1),
            attention_mask=(attended[:, None, None] - 1) * 1e4,
        ).last_hidden_state
        text = (states[:, SIDE:] * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True)
        return torch.cat([states[:, :SIDE].mean(dim=1), text], dim=1)
