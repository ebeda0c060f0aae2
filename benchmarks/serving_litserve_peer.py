"""The PHQ-9 scorer in LitServe. Arguments: port, mode, HTTP servers, and the queue's kind."""

import sys
from typing import Any

import litserve

from services.depression_phq9.schemas import ScoreRequest
from services.depression_phq9.scoring import score


def _score(request: Any) -> Any:
    return score(ScoreRequest.model_validate(request)).model_dump(mode="json")


class Plain(litserve.LitAPI):  # type: ignore[misc]
    def predict(self, request: Any) -> Any:
        return _score(request)


class Batched(litserve.LitAPI):  # type: ignore[misc]
    def predict(self, requests: Any) -> Any:
        return [_score(request) for request in requests]


class Asynchronous(litserve.LitAPI):  # type: ignore[misc]
    async def predict(self, request: Any) -> Any:
        return _score(request)


if __name__ == "__main__":
    port, mode, servers, queue = sys.argv[1:]
    api = {
        "plain": Plain(),
        "batched": Batched(max_batch_size=32, batch_timeout=0.001),
        "async": Asynchronous(enable_async=True),
    }[mode]
    litserve.LitServer(api, accelerator="cpu", fast_queue=queue == "zmq").run(
        host="127.0.0.1",
        port=int(port),
        num_api_servers=int(servers),
        log_level="warning",
        generate_client_file=False,
    )
