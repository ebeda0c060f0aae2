"""The starter forests against the lead, on texts that they were neither trained nor tuned on."""

import tempfile
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import click

from benchmarks.harness import data_option, print_table
from benchmarks.harness.options import CHECKOUT
from core.manifest import Manifest
from core.tables import open_table
from services.summarizer.corpus import Article, read_articles
from services.summarizer.draft import Draft
from services.summarizer.extraction.page import from_html
from services.summarizer.extractive import extractive, read_brief
from services.summarizer.forest import Forest
from services.summarizer.language import resolve_language
from services.summarizer.lexicon import Language
from services.summarizer.rouge import ngrams, rouge_n
from services.summarizer.schemas import SummarizeRequest
from services.summarizer.sentences import split
from services.summarizer.words import count_words, first_words, terms
from trainer.recipes.summarizer.forest import ForestOptions, ForestRecipe

TRAINED_ON = ("cnndm_train", "scisummnet_abstracts", "qmsum_train", "squality")
TEST_SETS: dict[str, Language] = {
    "cnndm_validation": "en",
    "newswriters_test": "en",
    "scitldr_test": "en",
    "indosum_test": "id",
}
CNN_ARTICLES = 600  # The others guided the design.
ANSWER_WORDS = 100
OWN_TRIGRAMS = 0.8  # A sentence with fewer of its trigrams in the article is furniture.
TREEBANKS: dict[str, Language] = {"en_ewt": "en", "id_csui": "id", "id_gsd": "id"}


@click.command()
@data_option
@click.option("--most", default=1000, show_default=True, help="Texts of each data set.")
def main(data: Path, most: int) -> None:
    def path(name: str) -> Path:
        return data / "summaries" / f"{name}.jsonl.gz"

    forests = {language: _starter(language) for language in set(TEST_SETS.values())}
    recipe = ForestRecipe(ForestOptions())
    _, held_out = recipe.split(recipe.read([path(name) for name in TRAINED_ON]), seed=0)
    sets = {name: read_articles([path(name)]) for name in TEST_SETS}
    del sets["cnndm_validation"][CNN_ARTICLES:]
    for number, name in enumerate(TRAINED_ON[1:], start=2):
        sets[name] = [one for one in held_out if one.genre == f"file {number}"]
    print_table(
        "With the default length",
        ["Data", "Texts", "Words", "ROUGE-1", "ROUGE-2", "Lead's ROUGE-1", "Gain", "± (95%)"],
        [
            [name, *_against_lead(forests[TEST_SETS.get(name, "en")], articles[:most])]
            for name, articles in sets.items()
        ],
    )
    meetings = {one.text for one in sets["qmsum_train"][:most]}
    asked = [row for row in _rows(path("qmsum_train"), "text", "queries") if row[0] in meetings]
    print_table(
        f"Questions about meetings, in {ANSWER_WORDS} words",
        ["Questions", "ROUGE-1 without focus", "With it"],
        [_with_focus(forests["en"], asked)],
    )
    pages = list(_rows(path("saved_pages"), "html", "article"))
    clean = sum(_is_clean(forests, html, article) for html, article in pages)
    print_table("Saved pages", ["Pages", "Summaries free of furniture"], [[len(pages), clean]])
    print_table(
        "Sentence boundaries",
        ["Treebank", "Precision", "Recall"],
        [
            [name, *_boundary_scores(path(f"sentsplit_{name}"), one)]
            for name, one in TREEBANKS.items()
        ],
    )


def _starter(language: Language) -> Forest:
    recipe = ForestRecipe(ForestOptions(language=language))
    weights = CHECKOUT / "trainer" / "starters" / recipe.model_name / "weights"
    with tempfile.TemporaryDirectory() as folder:
        recipe.export(weights, Manifest(name=recipe.model_name, kind="forest"), Path(folder))
        return Forest(Path(folder))


def _rows(path: Path, first: str, second: str) -> Iterator[tuple[str, Any]]:
    with open_table(path) as table:
        one, other = table.require(first), table.require(second)
        for row in table:
            is_text = second == "article"
            yield row.cells[one], row.cells[other] if is_text else table.json(row, other)


def _draft(forest: Forest, **fields: Any) -> Draft:
    brief = read_brief(SummarizeRequest(**fields), forest.settings.language, forest)
    draft = Draft(brief.document, brief.budget)
    list(extractive(brief, draft))
    return draft


def _points(summary: str, reference: str, n: int = 1) -> float:
    return 100 * rouge_n(terms(summary), terms(reference), n).f


def _against_lead(forest: Forest, articles: list[Article]) -> list[float]:
    rows = []
    for one in articles:
        made = _draft(forest, text=one.text, title=one.title).text()
        ours, words = _points(made, one.summary), count_words(made)
        lead = _points(first_words(one.text, words), one.summary)
        rows.append((words, ours, _points(made, one.summary, 2), lead, ours - lead))
    margin = 1.96 * stdev(row[-1] for row in rows) / len(rows) ** 0.5
    return [len(rows), *map(fmean, zip(*rows, strict=True)), margin]


def _with_focus(forest: Forest, meetings: list[tuple[str, Any]]) -> list[float]:
    rows = []
    for text, queries in meetings:
        plain = _draft(forest, text=text, max_words=ANSWER_WORDS).text()
        for query in queries:
            steered = _draft(forest, text=text, max_words=ANSWER_WORDS, focus=query["query"]).text()
            rows.append([_points(made, query["summary"]) for made in (plain, steered)])
    return [len(rows), *map(fmean, zip(*rows, strict=True))]


def _is_clean(forests: dict[Language, Forest], html: str, article: str) -> bool:
    page = from_html(html)
    draft = _draft(forests[resolve_language(page.text, None)], text=page.text, title=page.title)
    own = ngrams(terms(article.replace("\\n", " ")), 3)
    sentences = [ngrams(terms(sentence.text), 3) for sentence in draft.sentences]
    return all((one & own).total() >= OWN_TRIGRAMS * one.total() for one in sentences)


def _boundary_scores(path: Path, language: Language) -> tuple[float, float]:
    hits = found = wanted = 0
    for text, sentences in _rows(path, "text", "sentences"):
        gold = set(accumulate(map(_ink, sentences[:-1])))
        ours = {_ink(text[: sentence.end]) for sentence in split(text, language)[:-1]}
        hits, found, wanted = hits + len(gold & ours), found + len(ours), wanted + len(gold)
    return hits / found, hits / wanted


def _ink(text: str) -> int:
    """A position that white space does not move."""
    return len("".join(text.split()))


if __name__ == "__main__":
    main()
