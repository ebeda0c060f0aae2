"""Recipes for `phq9/estimate`."""

from trainer.recipes.depression_phq9.latent_class import LatentClassRecipe
from trainer.recipes.depression_phq9.two_branch.recipe import TwoBranchRecipe

RECIPES = (LatentClassRecipe, TwoBranchRecipe)
