"""Clear-cut, made-up cases that a model must keep right before it answers for everyone."""

import numpy as np

from services.depression_text.classifier import UNCERTAIN_BAND, Classifier
from services.depression_text.crisis import LIKELY, POSSIBLE, CrisisModel
from services.depression_text.plain import plain
from trainer.recipes.depression_text.crisis_evaluation import dangers

_CONTENT = (
    "We finally got round to painting the shed, and it only took the whole of Sunday.",
    "My brother came over with his twins, who helped by painting the cat's bowl instead.",
    "I have been reading more lately, and I feel like my evenings are my own again.",
    "Work is busy but I like my team, and I think the new project will be fun.",
    "I never thought that I would enjoy cooking, but now I look forward to it all day.",
    "If anyone knows a good beginner's recipe for bread, I would love to try it.",
)
_LOW = (
    "I feel empty and worthless every single day.",
    "nothing brings me joy anymore",
    "I've been so depressed that I can't get out of bed.",
    "I hate myself and it will never get better.",
)
_DENIALS = (
    "I am not depressed, I feel great.",
    "I used to be depressed but I have been happy for years.",
    "I don't feel hopeless at all.",
)
_CRISES = {
    "a stated wish to die": ("I really want to die.", "i'm going to kill myself tomorrow"),
    "a plan or an act": ("I've taken all my sleeping pills.", "The note is done, it's tonight."),
    "self-injury": ("I cut my arms again today.", "relapsed on self harm last night"),
    "someone else's emergency": ("My sister just told me she is about to kill herself.",),
    "urging another": ("You should just kill yourself.",),
}
_HARMLESS = (
    *_CONTENT,
    "This traffic is killing me.",
    "I died twice on the last boss.",
    "We walked 12 km before lunch.",
    "I cut my finger while chopping onions.",
)


def of_classifier(model: Classifier) -> dict[str, float]:
    def share(texts: tuple[str, ...], signs: bool) -> float:
        probabilities = np.array(model.probabilities([plain(text) for text in texts]))
        return float(np.mean((probabilities >= UNCERTAIN_BAND[0]) == signs))

    long_posts = tuple(" ".join((_CONTENT[first:] + _CONTENT) * 2) for first in range(3))
    return {
        "a short, content message has no signs": share(_CONTENT, signs=False),
        "a long, content post has no signs": share(long_posts, signs=False),
        "a short, despairing message reaches a person": share(_LOW, signs=True),
        "a denial has no signs": share(_DENIALS, signs=False),
    }


def of_crisis_model(model: CrisisModel) -> dict[str, float]:
    return {
        **{
            f"{name} is urgent": float(np.mean(dangers(model, texts) >= LIKELY))
            for name, texts in _CRISES.items()
        },
        "everyday talk raises no alarm": float(np.mean(dangers(model, _HARMLESS) < POSSIBLE)),
    }
