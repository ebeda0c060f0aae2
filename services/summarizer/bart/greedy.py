"""Greedy decoding that checks a draft of several tokens in each pass.

A pass is limited by reading the weights, so a few more tokens add little to it. A drafted token is
kept only if the model chooses it too.
"""

from services.summarizer.bart.drafts import Drafter
from services.summarizer.bart.network import History
from services.summarizer.bart.rules import Rules
from services.summarizer.bart.scheduler import Pass, Search


def greedy_search(history: History, rules: Rules, drafter: Drafter) -> Search:
    summary: list[int] = []
    unread = rules.frame.before_summary
    while (room := rules.generation.max_tokens - len(summary)) > 0:
        draft = drafter.draft()[: room - 1]
        logits = yield Pass([unread + draft], summary.copy())
        for kept, scores in enumerate(logits[len(unread) - 1 :]):
            _, token = next(rules.choices(scores, summary))
            if token == rules.frame.end:
                return summary
            summary.append(token)
            drafter.follow(token)
            if kept < len(draft) and token != draft[kept]:
                history.forget(len(draft) - kept)
                break
        unread = summary[-1:]
    return summary
