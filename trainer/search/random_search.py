"""Random search: the baseline that the other optimisers have to beat."""

from trainer.search.base import Optimizer, Phases


class RandomSearch(Optimizer):
    def iterate(self, t: int) -> Phases:
        yield from self.move(self.uniform())
