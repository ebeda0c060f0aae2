from trainer.recipes.battery_rul.recipe import LifeRecipe

RECIPES = (LifeRecipe,)
