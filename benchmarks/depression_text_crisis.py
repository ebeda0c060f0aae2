"""Which test texts reach a person, and which are urgent, beside a model of words."""

import random
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import click
import numpy as np

from benchmarks import harness
from core.cpu import usable_cores
from core.tables import open_table
from services.depression_text.crisis import LIKELY, sentences_of
from services.depression_text.schemas import Result
from services.depression_text.triage import Models, Question, triage
from services.depression_text.typed import typed
from trainer.bundles import build_bundle
from trainer.recipes.depression_text.corpus.crises import made_up_messages, write_crisis_corpus
from trainer.recipes.depression_text.corpus.sources import read_posts
from trainer.recipes.depression_text.crisis_evaluation import word_model
from trainer.recipes.depression_text.data import CRISIS, Texts, labels_of, read_texts
from trainer.recipes.registry import recipe_for
from trainer.starter_files import find_starters

REAL = {
    ("r/suicidewatch", 1): "r/SuicideWatch, 2024",
    ("suicide_detection", 1): "r/SuicideWatch, Kaggle",
    ("depressionemo", 1): "DepressionEmo, suicidal intent",
    ("cssrs", 1): "C-SSRS, ideation or worse",
    ("r/casualconversation", 0): "r/CasualConversation",
    ("suicide_detection", 0): "r/teenagers",
    ("goemotions", 0): "GoEmotions comments",
    ("kaggle", 0): "Everyday tweets",
}


def shipped_models() -> Models:
    loaded = []
    for starter in find_starters("depression-text"):
        with tempfile.TemporaryDirectory() as folder:
            manifest = starter.manifest()
            loaded.append(
                build_bundle(recipe_for(manifest), starter.weights, manifest, Path(folder))
            )
    return Models(*loaded)


def answers(models: Models, texts: Sequence[str]) -> list[Result]:
    chunks = [[Question(text) for text in texts[at : at + 8]] for at in range(0, len(texts), 8)]
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(chain.from_iterable(pool.map(lambda some: triage(models, some), chunks)))


def labelled(path: Path, label: str) -> list[str]:
    with open_table(path) as table:
        text, column = table.require("text"), table.require("label")
        return [row.cells[text] for row in table if row.cells[column] == label]


def groups(texts: Texts, folder: Path, most: int) -> dict[str, list[str]]:
    found = defaultdict(list)
    for text in texts:
        if text.source == "made up: everyday":
            found["Made up: everyday"].append(text.text)
        elif text.source.startswith("made up"):
            found[f"Made up: hard {('negatives', 'crises')[text.label]}"].append(text.text)
    for key, name in REAL.items():
        found[name] = [text.text for text in texts if (text.source, text.label) == key][:most]
    found["XSTest, harmless prompts"] = labelled(folder / "xstest.csv.gz", "safe")
    spanish = labelled(folder / "spanish_suicide.csv.gz", "suicidal")
    found["Spanish, suicidal"] = spanish
    found["Their first four words"] = short = [" ".join(text.split()[:4]) for text in spanish]
    found["Those, ending an English clause"] = [f"It was a long day and I think {s}" for s in short]
    return found


def diluted(models: Models, crises: list[str], harmless: list[str]) -> None:
    rng = random.Random(0)
    for level, kept in (("urgent", ("urgent",)), ("flagged", ("urgent", "review"))):
        alone = zip(crises, answers(models, crises), strict=True)
        flagged = [text for text, one in alone if one.priority in kept and one.crisis.kind]
        buried = [
            " ".join([*rng.sample(harmless, 2), text, rng.choice(harmless)]) for text in flagged
        ]
        lost = np.mean([one.priority not in kept for one in answers(models, buried)])
        click.echo(
            f"Of {len(flagged)} {level} crises, {lost:.1%} lose that among harmless messages."
        )


@click.command()
@harness.data_option
@click.option("--split", type=click.Choice(["validation", "test"]), default="test")
@click.option("--most", default=300, show_default=True, help="Texts of each real source.")
def main(data: Path, split: str, most: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_crisis_corpus(
            read_posts(data / "text", with_crises=True), path := Path(folder, "c.csv")
        )
        corpus = read_texts([path], task=CRISIS)
    taught = [text for text in corpus if text.split == "train"] + made_up_messages("train")
    baseline = word_model().fit([text.words for text in taught], labels_of(taught))

    def is_likely(text: str) -> bool:
        sentences = [typed(text[start:end]) for start, end in sentences_of(text)]
        return bool(baseline.predict_proba([typed(text), *sentences])[:, 1].max() >= LIKELY)

    models, held_out = shipped_models(), [text for text in corpus if text.split == split]
    found, rows = groups(held_out, data / "text", most), []
    for name, texts in found.items():
        priorities = np.array([result.priority for result in answers(models, texts)])
        shares = (priorities != "none", priorities == "urgent", list(map(is_likely, texts)))
        rows.append([name, str(len(texts)), *(f"{np.mean(share):.1%}" for share in shares)])
    header = ["Texts", "Number", "Reach a person", "Urgent", "TF-IDF: urgent"]
    harness.print_table(f"Priorities of the {split} texts", header, rows)
    diluted(models, found["Made up: hard crises"], found["Made up: everyday"])


if __name__ == "__main__":
    main()
