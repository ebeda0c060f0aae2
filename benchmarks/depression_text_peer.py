"""A text classifier behind LitServe. Runs in the peers' environment."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import litserve

from core.manifest import Manifest
from services.depression_text.model import Question, load


class TextApi(litserve.LitAPI):  # type: ignore[misc]
    def __init__(self, model: str, dtype: str, threads: int, batch: int) -> None:
        super().__init__(max_batch_size=batch, batch_timeout=0.002 if batch > 1 else 0.0)
        self.model, self.dtype, self.threads = model, dtype, threads
        self.answer: Callable[[Any], Any]

    def setup(self, device: str) -> None:
        if self.dtype == "int8":
            classifier = load(Path(self.model), Manifest.read(Path(self.model)))
            self.answer = lambda text: classifier.classify(Question(text)).model_dump()
            return
        import torch
        from transformers import pipeline

        torch.set_num_threads(self.threads)
        # The head is untrained, which changes nothing in the work done.
        classify = pipeline("text-classification", self.model, dtype=self.dtype, device=device)
        self.answer = lambda texts: classify(texts, truncation=True, batch_size=self.max_batch_size)

    def decode_request(self, request: dict[str, list[str]]) -> str:
        return request["texts"][0]

    def predict(self, texts: Any) -> Any:
        return self.answer(texts)


@click.command()
@click.argument("port", type=int)
@click.argument("model")
@click.argument("dtype")
@click.argument("workers", type=int)
@click.argument("threads", type=int)
@click.argument("batch", type=int)
def main(port: int, model: str, dtype: str, workers: int, threads: int, batch: int) -> None:
    api = TextApi(model, dtype, threads, batch)
    server = litserve.LitServer(api, accelerator="cpu", workers_per_device=workers, timeout=False)
    server.run("127.0.0.1", port, num_api_servers=1, log_level="error", generate_client_file=False)


if __name__ == "__main__":
    main()
