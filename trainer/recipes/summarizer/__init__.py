"""Recipes for the summarizer's models."""

from trainer.recipes.summarizer.bart.recipe import BartRecipe
from trainer.recipes.summarizer.checker.recipe import CheckerRecipe
from trainer.recipes.summarizer.forest import ForestRecipe

RECIPES = (ForestRecipe, BartRecipe, CheckerRecipe)
