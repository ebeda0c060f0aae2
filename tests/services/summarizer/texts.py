"""Made-up texts of any length."""

import random

from services.summarizer.examples import EXAMPLES

ENGLISH, INDONESIAN = EXAMPLES["en"], EXAMPLES["id"]
FRENCH = (
    "La ville rouvrira son pont lundi, onze mois après la tempête. Les travaux ont coûté moins "
    "cher que prévu, et les commerçants de la rive nord espèrent retrouver leurs clients."
)


def made_up_sentences(count, seed=0):
    """English in form, ten words each, and unlike each other."""
    draw = random.Random(seed)

    def word():
        return "".join(draw.choice("bdfgklmprstv") + draw.choice("aeiou") for _ in range(3))

    form = "The {} {} said that {} {} with their {}."
    return [form.format(*(word() for _ in range(5))) for _ in range(count)]
