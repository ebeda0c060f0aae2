"""The shipped models, exported from their real backbones."""

import pytest

from core.settings import Settings
from core.store import ModelStore
from services.summarizer.bart import Bart
from services.summarizer.examples import EXAMPLES
from services.summarizer.rouge import rouge
from trainer.starter_files import STARTERS, Starter

pytestmark = pytest.mark.hub


@pytest.mark.parametrize("language", ["en", "id"])
def test_a_starter_summarises_its_source_several_tokens_a_pass(prepared_store, language):
    store = ModelStore.from_settings(Settings(store_url=str(prepared_store)))
    name = f"summarizer/bart-{language}"
    bart = Bart.load(store.fetch(name, store.live_version(name))[0])

    [sample] = Starter(STARTERS / name).manifest().samples
    assert bart.probe(sample.input) == pytest.approx(sample.output, abs=0.1)

    source = bart.vocabulary.encode(EXAMPLES[language])
    passes = list(bart.search(source))
    assert 1.5 * len(passes) < len(passes[-1]) < len(source)
    summary = bart.vocabulary.decode(passes[-1])
    assert rouge(summary, EXAMPLES[language])["rouge2"].precision > 0.7
