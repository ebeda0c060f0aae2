"""The battery model in LitServe: the same ONNX file, parser, correction and reply.

Arguments: the port, the largest batch, and the numbers of workers and of HTTP servers.
"""

import sys
from typing import Any

import litserve
from fastapi import Request, Response

from core.store import ModelStore
from services.battery_rul import model
from services.battery_rul.queries import PredictRequest, Query


async def _raw_body(request: Request) -> bytes:
    return await request.body()


class Plain(litserve.LitAPI):  # type: ignore[misc]
    def setup(self, device: str) -> None:
        store = ModelStore.from_settings()
        pointer = store.pointer(model.MODEL_NAME)
        assert pointer is not None
        self.model = model.load(*store.fetch(model.MODEL_NAME, pointer.version))

    def decode_request(self, request: Request) -> Query:
        return PredictRequest.model_validate_json(request).query  # type: ignore[arg-type]

    def predict(self, query: Any) -> Any:
        return self.model.predict([query])[0]

    def encode_response(self, reply: Any) -> Response:
        return Response(reply.model_dump_json(), media_type="application/json")


class Batched(Plain):
    def predict(self, queries: Any) -> Any:
        return self.model.predict(queries)


if __name__ == "__main__":
    # LitServe would parse the JSON itself, and send its workers a dictionary for each cycle.
    Request.json = _raw_body  # type: ignore[method-assign, assignment]
    port, batch, workers, servers = map(int, sys.argv[1:])
    api = Batched(max_batch_size=batch, batch_timeout=0.005) if batch > 1 else Plain()
    litserve.LitServer(api, accelerator="cpu", workers_per_device=workers, fast_queue=True).run(
        host="127.0.0.1",
        port=port,
        num_api_servers=servers,
        log_level="warning",
        generate_client_file=False,
    )
