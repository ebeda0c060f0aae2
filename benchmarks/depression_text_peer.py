"""Text classifiers in transformers, behind LitServe. Runs in the peers' environment."""

from typing import Any

import click
import litserve

_SORTED_BATCH = 64


class TextApi(litserve.LitAPI):  # type: ignore[misc]
    """The first model reads each text, and a second the `passages` that Quartet would read.

    The heads are untrained, which changes nothing in the work done.
    """

    def __init__(self, names: tuple[str, ...], dtype: str, threads: int) -> None:
        super().__init__()
        self.names, self.dtype, self.threads = names, dtype, threads

    def setup(self, device: str) -> None:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        torch.set_num_threads(self.threads)
        self.models = [
            (
                AutoTokenizer.from_pretrained(name),
                AutoModelForSequenceClassification.from_pretrained(name, dtype=self.dtype),
            )
            for name in self.names
        ]

    def _scores(self, number: int, texts: list[str]) -> list[float]:
        import torch

        tokenizer, model = self.models[number]
        rows = sorted(tokenizer(texts, truncation=True, max_length=512)["input_ids"], key=len)
        scores = []
        with torch.inference_mode():
            for first in range(0, len(rows), _SORTED_BATCH):
                batch = {"input_ids": rows[first : first + _SORTED_BATCH]}
                scores += model(**tokenizer.pad(batch, return_tensors="pt")).logits[:, 0].tolist()
        return scores

    def predict(self, request: dict[str, Any]) -> list[float]:
        texts = request["texts"]
        scores = self._scores(0, texts)
        if len(self.models) > 1:
            scores += self._scores(1, request["passages"])
        return scores


@click.command()
@click.argument("port", type=int)
@click.argument("dtype")
@click.argument("workers", type=int)
@click.argument("threads", type=int)
@click.argument("models", nargs=-1)
def main(port: int, dtype: str, workers: int, threads: int, models: tuple[str, ...]) -> None:
    api = TextApi(models, dtype, threads)
    server = litserve.LitServer(api, accelerator="cpu", workers_per_device=workers, timeout=False)
    server.run("127.0.0.1", port, num_api_servers=1, log_level="error", generate_client_file=False)


if __name__ == "__main__":
    main()
