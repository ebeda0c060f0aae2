"""Finds recipes: in each service's package here, and in the operator's QUARTET_RECIPE_MODULES."""

import importlib
import importlib.util
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from core.catalog import SERVICES
from core.errors import Problem
from core.manifest import Manifest
from core.validation import invalid_request
from trainer.recipes.base import Recipe
from trainer.settings import TrainerSettings

AnyRecipe = Recipe[Any, Any, Any]


def all_recipes() -> dict[str, type[AnyRecipe]]:
    return {recipe.name: recipe for recipe in _recipes(SERVICES)}


def find_recipe(name: str) -> type[AnyRecipe]:
    """Imports only the recipes of the service that `name` starts with."""
    for recipe in _recipes(SERVICES.keys() & {name.partition("/")[0]}):
        if recipe.name == name:
            return recipe
    known = ", ".join(all_recipes())
    raise Problem(422, "unknown_recipe", f"recipe: not one of {known}.", "/recipe")


def recipe_for(manifest: Manifest) -> AnyRecipe:
    """The recipe that made a model, with the options it had."""
    return build_recipe(manifest.recipe, manifest.options)


def build_recipe(name: str, options: Mapping[str, Any]) -> AnyRecipe:
    recipe = find_recipe(name)
    try:
        return recipe(recipe.options_type.model_validate(options))
    except ValidationError as error:
        errors = [{**each, "loc": ("options", *each["loc"])} for each in error.errors()]
        raise invalid_request(errors, {"options": options}) from None


def _recipes(services: Iterable[str]) -> Iterator[type[AnyRecipe]]:
    for module in TrainerSettings().recipe_modules:
        yield from importlib.import_module(module).RECIPES
    for service in services:
        package = SERVICES[service].package.replace("services.", "trainer.recipes.")
        if importlib.util.find_spec(package):
            yield from getattr(importlib.import_module(package), "RECIPES", ())
