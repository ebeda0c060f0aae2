"""Made-up PHQ-9 surveys."""

import csv

import numpy as np

ITEM_NAMES = [f"phq9_{item}" for item in range(1, 10)]


def made_up_answers(severity, rng):
    """Nine answers for each person, which rise with their `severity` (about -2 to 2)."""
    noise = rng.normal(0, 0.8, (len(severity), 9))
    return (severity[:, None] + noise + np.linspace(1.2, 0.3, 9)).round().clip(0, 3).astype(int)


def write_csv(path, header, rows, **options):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **options).writerows([header, *rows])
    return path


def write_survey(path, answers, **columns):
    others = zip(*columns.values(), strict=True) if columns else [()] * len(answers)
    rows = [[*form, *rest] for form, rest in zip(answers, others, strict=True)]
    return write_csv(path, [*ITEM_NAMES, *columns], rows)
