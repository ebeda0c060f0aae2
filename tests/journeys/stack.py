"""The gateway, four services and the trainer, with the smallest models that they run on."""

import contextlib
import json

from core.catalog import SERVICES, TRAINER
from core.settings import Settings
from core.store import ModelStore
from gateway.console import STATIC
from quartet import Client
from tests.support import KEY
from tests.support.processes import serving, wait_for
from tests.support.stack import prepare_starters

EXAMPLES = STATIC / "examples"
HELP_TEXT = "Ring the night nurse on <b>555-0100</b>."
TEXT_MODEL = "depression-text/classifier"


@contextlib.contextmanager
def small_stack(home):
    """Yields the gateway's address."""
    store = ModelStore.from_settings(Settings(home=home))
    prepare_starters(store, "phq9")
    prepare_starters(store, "battery")
    prepare_starters(store, "depression-text", only=["crisis"])
    prepare_starters(store, "summarizer", only=["forest-en", "checker-en"])
    env = {
        "QUARTET_HOME": str(home),
        "QUARTET_API_KEY": KEY,
        "QUARTET_INTERNAL_SECRET": "a-secret-for-these-tests-only",
        "QUARTET_HELP_TEXT": HELP_TEXT,
        "QUARTET_LOG_LEVEL": "WARNING",
    }
    with contextlib.ExitStack() as stack:
        upstreams = {
            name: [stack.enter_context(serving(name, env)).url]
            for name in (*SERVICES, TRAINER.name)
        }
        env["QUARTET_UPSTREAMS"] = json.dumps(upstreams)
        url = stack.enter_context(serving("gateway", env)).url
        with Client(url, KEY) as client:
            _train_text_model(client)
            wait_for(lambda: client.status()["ready"], what="every service")
        yield url


def _train_text_model(client):
    dataset = client.training.upload(EXAMPLES / "labelled_posts.csv")
    started = client.training.start("depression-text/tfidf", dataset["id"], max_trials=0)
    job = client.training.wait(started["id"])
    assert job["state"] == "succeeded", job["message"]
    client.models.promote(TEXT_MODEL, job["model_version"], force=True)
