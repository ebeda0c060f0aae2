"""Recipes for `phq9/estimate`."""

from trainer.recipes.depression_phq9.latent_class import LatentClassRecipe

RECIPES = (LatentClassRecipe,)
