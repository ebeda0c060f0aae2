"""Loads a version as its service would, in a child process that gives the memory back."""

import importlib
import logging
import secrets
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from core.catalog import SERVICES
from core.children.process import Child, ChildStopped
from core.errors import Problem
from core.manifest import BrokenModel, Manifest
from core.samples import Loader, load_checked

LOAD_SECONDS = 600


def check_loads(folder: Path, manifest: Manifest) -> None:
    # With a secret, building the service's application makes no key for it.
    environment = {"QUARTET_INTERNAL_SECRET": secrets.token_hex()}
    with Child(_try_loading, folder, manifest, environment=environment) as child:
        try:
            cause = child.receive(LOAD_SECONDS)
        except ChildStopped as stop:
            cause = "It took too long." if stop.reason == "time" else "Its loader crashed."
    if cause is not None:
        raise BrokenModel(detail=f"{manifest.name} {manifest.version} cannot be loaded. {cause}")


def _try_loading(parent: Connection, folder: Path, manifest: Manifest) -> None:
    logging.disable()
    cause = None
    try:
        load_checked(_loader(manifest), folder, manifest)
    except Problem as problem:
        cause = problem.detail
    except ModuleNotFoundError as error:
        cause = f"It needs {error.name}. Install Quartet with its service's extra."
    except Exception as error:
        cause = f"Its loader raised {type(error).__name__}."
    parent.send(cause)


def _loader(manifest: Manifest) -> Loader[Any]:
    """The service's own, as a serving machine may lack the libraries that a recipe imports."""
    if service := SERVICES.get(manifest.name.partition("/")[0]):
        app = importlib.import_module(f"{service.package}.app").create_app()
        loaders: dict[str, Loader[Any]] = {model.name: model.load for model in app.state.models}
        if manifest.name in loaders:
            return loaders[manifest.name]

    from trainer.recipes.registry import recipe_for

    return recipe_for(manifest).load
