"""What the forest sees of each sentence. Training and serving share this code.

Every feature is a sum over tokens, so the time is proportional to the text's length.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from services.summarizer.document import Document, Flags, Floats, initials_are
from services.summarizer.lexicon import LEXICONS
from services.summarizer.words import terms

KEY_WORDS = 10

# Zamzam, Buono and Haryanto (2026), doi:10.11591/ijai.v15.i1.pp929-940.
PAPER_FEATURES = (
    "tf_isf",
    "capitals",
    "proper_nouns",
    "cue_phrases",
    "numbers",
    "relative_length",
    "position",
    "title_overlap",
)


def sentence_features(document: Document, also: Collection[str] = ()) -> dict[str, Floats]:
    """Those that a full forest learns from, and any others that are named.

    Stored forests name the features they read, so a feature never changes its meaning.
    """
    features = _title(document) | _place(document) | _topic(document)
    features |= _keyness(document) | _structure(document) | _quotation(document)
    for group in (_paper, _retired):
        if not features.keys() >= set(also):
            features |= group(document)
    return features


def feature_matrix(features: dict[str, Floats], names: list[str]) -> NDArray[np.float32]:
    return np.array([features[name] for name in names], dtype=np.float32).T


def _paper(document: Document) -> dict[str, Floats]:
    term, total, length = document.term, document.total, document.length
    count = len(document.sentences)
    capitals = total(document.capitalised) / length
    is_number = initials_are(str.isdigit, document.vocabulary)
    position = 1 - np.arange(count) / count
    position[-1] = 1
    return {
        "tf_isf": total(np.log(count / document.spread)[term]) / length,
        "capitals": _relative(capitals),
        "proper_nouns": total(document.proper) / length,
        "cue_phrases": total(_cues(document)) / length,
        "numbers": total(is_number[term]) / length,
        "relative_length": length / length.max(),
        "position": position,
    }


def _title(document: Document) -> dict[str, Floats]:
    shared = document.total(document.among(document.title)[document.term] & document.distinct)
    own = document.total(document.distinct)
    return {"title_overlap": shared / (own + len(document.title) - shared)}


def _cues(document: Document) -> Flags:
    ids, size = document.vocabulary, len(document.vocabulary)
    cues = LEXICONS[document.language].cues
    phrases = (cue.partition(" ") for cue in cues)
    pairs = [ids[a] * size + ids[b] for a, _, b in phrases if a in ids and b in ids]
    found = document.among(cues)[document.term]
    for pair in pairs:
        found[:-1] |= document.term[:-1] * size + document.term[1:] == pair
    return found


def _place(document: Document) -> dict[str, Floats]:
    words = document.words.astype(np.float64)
    count = len(words)
    before = np.cumsum(words) - words
    return {
        "index": np.arange(count, dtype=np.float64),
        "words": words,
        "words_before": before,
        "words_through": before + words,
        "share_before": before / words.sum(),
        "document_words": np.full(count, words.sum()),
        "previous_words": _shifted(words, 1),
    }


def _topic(document: Document) -> dict[str, Floats]:
    term, total = document.term, document.total
    count = len(document.sentences)
    content = document.content[term] & document.distinct
    content_count = np.maximum(total(content), 1)
    elsewhere = np.log(document.spread)[term] * content
    new = document.first_sentence[term] == document.owner
    early = np.bincount(term[document.owner < 3], minlength=len(document.spread))
    in_lead = (early[term] > (document.owner < 3)) & content
    weight = (document.frequency * np.log1p(count / document.spread))[term] * content
    centrality = _relative(total(weight) / np.sqrt(content_count))
    density = total(elsewhere) / document.length
    introduces = total(elsewhere * new) / document.length
    return {
        "content_share": total(content) / document.length,
        "centrality": centrality,
        "centrality_rank": _rank(centrality),
        "topic_density": density,
        "relative_topic_density": _relative(density),
        "introduces_topics": introduces,
        "relative_introduces_topics": _relative(introduces),
        "novelty": total(new & content) / content_count,
        "one_off_words": total((document.spread == 1)[term] & content) / content_count,
        "lead_overlap": total(in_lead) / content_count,
        "previous_centrality": _shifted(centrality, 1),
        "next_centrality": _shifted(centrality, -1),
    }


def _keyness(document: Document) -> dict[str, Floats]:
    """Words that the text uses far more often than its language does, in any genre."""
    term, total, length = document.term, document.total, document.length
    key = document.keyness
    weight = total(key[term] * document.distinct)
    density = _relative(weight / (length + 5))
    top = key >= np.sort(key)[-min(KEY_WORDS, len(key))]
    claims = document.among(LEXICONS[document.language].claims)[term]
    return {
        "keyness": _relative(weight),
        "key_density": density,
        "key_rank": _rank(density),
        "key_words": total(top[term] & document.distinct),
        "new_key_words": np.bincount(document.first_sentence, key, len(length)) / (key.max() or 1),
        "key_nearby": np.convolve(density, np.ones(7) / 7)[3:-3],
        "commonness": total(document.zipf[term]) / length,
        "claims": total(claims),
        "names": total(document.proper) / length,
    }


def _structure(document: Document) -> dict[str, Floats]:
    sentences, words = document.sentences, document.words
    index, block = np.arange(len(sentences)), np.array([one.block for one in sentences])
    heading = np.maximum.accumulate(np.where(document.is_heading, index, -1))
    sections = LEXICONS[document.language].sections
    worth = np.zeros(len(sentences) + 1)  # The last is for what precedes every heading.
    for at in np.flatnonzero(document.is_heading):
        worth[at] = next(filter(None, map(sections.get, terms(sentences[at].wording))), 0)
    return {
        "place_in_block": (index - block.searchsorted(block)).astype(np.float64),
        "block_share": np.bincount(block, words)[block] / document.total_words,
        "place_in_section": (index - heading).astype(np.float64),
        "section": worth[heading],
        "words_after": (document.total_words - np.cumsum(words)).astype(np.float64),
        "spoken": np.full(len(sentences), float(document.is_spoken)),
    }


def _quotation(document: Document) -> dict[str, Floats]:
    """A news summary passes over what people said, and so reaches further into the story."""
    texts = [sentence.wording for sentence in document.sentences]
    opens = np.array([text[0] in "\"“'‘" for text in texts], np.float64)
    return {
        "quotes": np.array([text.count('"') + text.count("“") for text in texts], np.float64),
        "opens_with_quote": opens,
        "quotations_before": np.cumsum(opens) - opens,
        "unquoted_words_through": np.cumsum(document.words * (1 - opens)),
    }


def _retired(document: Document) -> dict[str, Floats]:
    """Only forests of the first release read these."""
    lexicon, term = LEXICONS[document.language], document.term
    texts = [sentence.wording for sentence in document.sentences]
    content = document.content[term] & document.distinct
    elsewhere = np.log(document.spread)[term] * content
    pairs = term * len(document.spread) + np.roll(term, -1)
    _, pair_id, pair_count = np.unique(pairs, return_inverse=True, return_counts=True)
    marks = {
        "leans_back": document.among(lexicon.back_references)[term[document.offsets[:-1]]],
        "finished": document.finished,
        "question": ["?" in text[-2:] for text in texts],
        "commas": [text.count(",") for text in texts],
        "colons": [text.count(":") for text in texts],
        "brackets": [text.count("(") for text in texts],
    }
    return {name: np.array(values, dtype=np.float64) for name, values in marks.items()} | {
        "main_name": _relative(
            np.maximum.reduceat(elsewhere * document.proper, document.offsets[:-1])
        ),
        "repeated_pairs": document.total((pair_count[pair_id] > 1) & content) / document.length,
        "speech": document.total(document.among(lexicon.speech)[term]),
        "personal": document.total(document.among(lexicon.personal)[term]),
    }


def _relative(values: Floats) -> Floats:
    return values / (float(values.max()) or 1.0)


def _rank(values: Floats) -> Floats:
    return np.argsort(np.argsort(-values, kind="stable")) / len(values)


def _shifted(values: Floats, by: int) -> Floats:
    padded = np.concatenate(([0.0], values, [0.0]))
    return padded[1 - by : len(padded) - 1 - by]
