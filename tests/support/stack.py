"""Models in a store, and the whole stack as `quartet up` runs it."""

import contextlib

import httpx

from core.storage import Storage
from core.store import ModelStore
from tests.support import AUTH, KEY
from tests.support.processes import QUARTET, free_port, running, wait_until_answering
from tests.support.sharing import exports_folder


def publish(store: ModelStore, folder, manifest, promote=True):
    """Seal a folder of model files and publish it. Returns the version."""
    manifest.seal(folder)
    version = store.publish(folder).version
    if promote:
        store.promote(manifest.name, version)
    return version


def export_starters(service, only=None):
    """Once in a run, whichever process asks first. Gives each one's folder and manifest."""
    from trainer.prepare import prepare
    from trainer.starter_files import find_starters

    home = exports_folder()
    store = ModelStore(Storage(str(home / "store"), home / "cache"))
    exported = []
    for starter in find_starters(service):
        if not only or starter.folder.name in only:
            name = starter.manifest().name
            for error in prepare(store, [starter], home / "preparing" / name, print).values():
                raise error
            exported.append(store.fetch(name, store.live_version(name)))
    assert exported
    return exported


def prepare_starters(store: ModelStore, service, only=None):
    """Make a service's shipped starters live: all, or those whose folder names are in `only`."""
    for folder, manifest in export_starters(service, only):
        store.promote(manifest.name, store.publish(folder).version)


@contextlib.contextmanager
def running_stack(home, services=None, env=None, until="/readyz", quartet=QUARTET, **options):
    """`quartet up`. Yields the process, with `url` and a `client` that holds the admin key."""
    port = free_port()
    settings = {"QUARTET_HOME": str(home), "QUARTET_PORT": str(port), "QUARTET_API_KEY": KEY}
    if services:
        settings["QUARTET_SERVICES"] = services
    with running([*quartet, "up"], settings | (env or {}), **options) as process:
        process.url = f"http://127.0.0.1:{port}"
        wait_until_answering(process, process.url + until)
        with httpx.Client(base_url=process.url, headers=AUTH, timeout=120) as process.client:
            yield process
