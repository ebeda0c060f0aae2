"""Greedy decoding that checks a draft of several tokens in each pass.

A pass is limited by reading the weights, so a few more tokens add little to it. A drafted token is
kept only if the model would have chosen it, so the output is that of plain greedy decoding.
"""

from collections.abc import Iterator

from services.summarizer.bart.drafts import Drafter
from services.summarizer.bart.network import Decoder
from services.summarizer.bart.rules import Rules


def greedy_search(decoder: Decoder, rules: Rules, drafter: Drafter) -> Iterator[list[int]]:
    """Yields the summary so far after each pass."""
    summary: list[int] = []
    unread = rules.frame.before_summary
    while (room := rules.generation.max_tokens - len(summary)) > 0:
        draft = drafter.draft()[: room - 1]
        logits = decoder.feed([unread + draft])[len(unread) - 1 :]
        for kept, scores in enumerate(logits):
            token = int(rules.apply(scores, summary).argmax())
            if token == rules.frame.end:
                yield summary
                return
            summary.append(token)
            drafter.follow(token)
            if kept < len(draft) and token != draft[kept]:
                decoder.forget(len(draft) - kept)
                break
        unread = summary[-1:]
        yield summary
