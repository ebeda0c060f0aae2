"""What any model that answers by default must get right, on made-up cells."""

import numpy as np

from services.battery_rul.evaluation import ask
from services.battery_rul.history import History
from services.battery_rul.model import LifeModel
from services.battery_rul.queries import Query

_LIVES = (200, 500, 1000)


def behaviours(model: LifeModel) -> dict[str, float]:
    threshold = model.config.eol_fraction

    def answers(share: float, power: float, step: int = 1) -> np.ndarray:
        """As shares of life, for cells that have lived that share of it."""
        queries = []
        for life in _LIVES:
            cycles = np.arange(share * life, 0, -step * life / 200)[::-1].round()
            health = 1 - (1 - threshold) * (cycles / life) ** power
            queries.append(Query(History(cycles, health, 1)))
        shares: np.ndarray = ask(model, queries) / _LIVES
        return shares

    low, _, high = answers(0.7, 1)
    checks = {
        "a straight fade has its own line in the interval": (low <= 0.3) & (high >= 0.3),
        "a cell far into its knee has little life left": answers(0.95, 4)[1] < 0.2,
        "a young cell has more left than an old one": answers(0.4, 1)[1] > answers(0.9, 1)[1],
        "five check-ups get an estimate": answers(0.6, 1, step=25)[1] > 0,
    }
    return {name: float(passed.mean()) for name, passed in checks.items()}
