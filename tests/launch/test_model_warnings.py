import os
import shutil

import pytest

from benchmarks.harness.samples import samples
from core.manifest import Manifest
from tests.support.processes import wait_for
from tests.support.stack import running_stack

pytestmark = pytest.mark.hub

WITHOUT_A_MODEL = ("/score", "/fhir", "/cohort", "/outcomes", "/phq9/batch", "/inspect")


def test_a_models_warnings_reach_every_route_that_uses_it(prepared_store, tmp_path):
    store = shutil.copytree(prepared_store, tmp_path / "home" / "store", copy_function=os.link)
    for path in store.glob("models/*/*/versions/*/manifest.json"):
        manifest = Manifest.read(path.parent)
        manifest.config["warnings"] = [{"code": "made_up", "message": f"Mind {manifest.name}."}]
        path.unlink()  # It is a link to the shared store's.
        path.write_bytes(manifest.dump())

    with running_stack(tmp_path / "home") as stack:

        def reply_to(call):
            return wait_for(lambda: (reply := call.send(stack.client)).status_code != 503 and reply)

        silent = [
            (sample.call.path, sample.input)
            for sample in samples(stack.client.get("/openapi.json").json())
            if not sample.is_large and not sample.call.path.endswith(WITHOUT_A_MODEL)
            if f"Mind {sample.call.path.split('/')[2]}/" not in reply_to(sample.call).text
        ]
    assert not silent
