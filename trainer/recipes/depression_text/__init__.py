"""Recipes of the depression-text service."""

from trainer.recipes.depression_text.crisis import CrisisRecipe
from trainer.recipes.depression_text.encoder import EncoderRecipe
from trainer.recipes.depression_text.paper import BertRecipe, TfIdfRecipe, Word2VecRecipe

RECIPES = (EncoderRecipe, CrisisRecipe, TfIdfRecipe, Word2VecRecipe, BertRecipe)
