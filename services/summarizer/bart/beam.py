"""Beam search, with the scoring and stopping of transformers' `generate`."""

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from services.summarizer.bart.network import History, Logits
from services.summarizer.bart.rules import Rules, log_softmax
from services.summarizer.bart.scheduler import Pass, Search


class Hypothesis(NamedTuple):
    score: float
    tokens: list[int]
    parent: int = 0


def beam_search(history: History, rules: Rules, beams: int) -> Search:
    """No token is certain before the end."""
    running = [Hypothesis(0.0, [])]
    finished: list[Hypothesis] = []
    opening = rules.frame.before_summary
    logits = (yield Pass([opening] * beams, []))[len(opening) - 1 : len(opening)]
    while True:
        candidates = _best_continuations(running, logits, rules, 2 * beams)
        running = [each for each in candidates if each.tokens[-1] != rules.frame.end][:beams]
        for candidate in candidates[:beams]:
            if candidate.tokens[-1] == rules.frame.end:
                finished.append(_finish(candidate.score, candidate.tokens[:-1], rules))
        finished = sorted(finished, reverse=True)[:beams]
        if not running or (len(finished) == beams and _is_settled(running[0], finished[-1], rules)):
            break
        if len(running[0].tokens) == rules.generation.max_tokens:
            finished += [_finish(each.score, each.tokens, rules) for each in running]
            break
        fed = (running * beams)[:beams]  # The rules may leave too few.
        history.continue_from([each.parent for each in fed])
        logits = (yield Pass([each.tokens[-1:] for each in fed], []))[: len(running)]
    return max(finished).tokens


def _best_continuations(
    running: list[Hypothesis], logits: Logits, rules: Rules, count: int
) -> list[Hypothesis]:
    def continuations(parent: int, scores: Logits) -> Iterator[Hypothesis]:
        beam = running[parent]
        for score, token in rules.choices(scores, beam.tokens):
            yield Hypothesis(beam.score + score, [*beam.tokens, token], parent)

    by_parent = (continuations(*each) for each in enumerate(log_softmax(logits)))
    return list(islice(heapq.merge(*by_parent, reverse=True), count))


def _finish(score: float, tokens: list[int], rules: Rules) -> Hypothesis:
    return Hypothesis(_per_length(score, len(tokens), rules), tokens)


def _per_length(score: float, tokens: int, rules: Rules) -> float:
    # transformers counts the end token, and the opening ones but for the first.
    length = tokens + len(rules.frame.before_summary)
    return float(score / length**rules.generation.length_penalty)


def _is_settled(best_running: Hypothesis, worst_finished: Hypothesis, rules: Rules) -> bool:
    generation = rules.generation
    if generation.early_stopping is True:
        return True
    may_gain_by_length = generation.early_stopping == "never" and generation.length_penalty > 0
    tokens = generation.max_tokens if may_gain_by_length else len(best_running.tokens) - 1
    return _per_length(best_running.score, tokens, rules) <= worst_finished.score
