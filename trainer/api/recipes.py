"""The recipe catalogue."""

import dataclasses
from functools import cache
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel, Field

from core.schemas import Reply
from trainer.recipes.registry import AnyRecipe, all_recipes
from trainer.search import OPTIMIZERS, Params
from trainer.settings import TrainerSettings


class RecipeView(BaseModel):
    name: str
    description: str
    columns: dict[str, str] = Field(description="Each expected column, and what it holds.")
    options: dict[str, Any] = Field(description="A JSON Schema of the job's `options`.")
    model: str = Field(description="The named model that it trains, with the default options.")
    parameters: dict[str, dict[str, Any]] = Field(description="The space that is searched.")
    defaults: Params
    optimizer: str
    max_trials: int
    metric: str = Field(description="The metric that decides promotion.")
    baseline: str


class Catalogue(Reply):
    recipes: list[RecipeView]
    optimizers: list[str]
    backbones: list[str] = Field(description="Allowed besides each recipe's default.")


def add_recipe_routes(app: FastAPI, settings: TrainerSettings) -> None:
    @app.get("/v1/training/recipes", tags=["Training"], summary="List the recipes")
    def list_recipes() -> Catalogue:
        return Catalogue(
            recipes=[_describe(recipe) for recipe in all_recipes().values()],
            optimizers=list(OPTIMIZERS),
            backbones=list(settings.backbones),
        )


@cache
def _describe(kind: type[AnyRecipe]) -> RecipeView:
    recipe = kind(kind.options_type.model_construct())
    space: dict[str, Any] = dict(recipe.space())
    return RecipeView(
        name=recipe.name,
        description=recipe.description,
        columns=dict(recipe.columns),
        options=recipe.options_type.model_json_schema(),
        model=recipe.model_name,
        parameters={
            name: {"type": type(axis).__name__.lower(), **dataclasses.asdict(axis)}
            for name, axis in space.items()
        },
        defaults=recipe.defaults(),
        optimizer=recipe.optimizer,
        max_trials=recipe.max_trials,
        metric=recipe.metric,
        baseline=recipe.baseline_name,
    )
