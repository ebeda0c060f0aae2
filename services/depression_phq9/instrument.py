"""The questionnaire itself: its questions, answers and bands (Kroenke et al., 2001)."""

from collections.abc import Sequence
from typing import Literal

Answers = Sequence[int | None]
Scheme = Literal["standard", "paper"]
Severity = Literal["minimal", "normal", "mild", "moderate", "moderately_severe", "severe"]
Difficulty = Literal["not_difficult", "somewhat_difficult", "very_difficult", "extremely_difficult"]

ITEMS = 9
OPTIONS = 4
TOP_ANSWER = OPTIONS - 1
TOP_TOTAL = ITEMS * TOP_ANSWER
SELF_HARM = 8  # item 9's index
CUT_OFF = 10
MOST_PRORATED = 2
UNANSWERED = OPTIONS  # stands for None in arrays

QUESTIONS = (
    "Little interest or pleasure in doing things",
    "Feeling down, depressed, or hopeless",
    "Trouble falling or staying asleep, or sleeping too much",
    "Feeling tired or having little energy",
    "Poor appetite or overeating",
    "Feeling bad about yourself, or that you are a failure or have let yourself or your family "
    "down",
    "Trouble concentrating on things, such as reading the newspaper or watching television",
    "Moving or speaking so slowly that other people could have noticed, or the opposite: being so "
    "fidgety or restless that you have been moving around a lot more than usual",
    "Thoughts that you would be better off dead, or of hurting yourself in some way",
)
TOPICS = (
    "Interest",
    "Mood",
    "Sleep",
    "Energy",
    "Appetite",
    "Self-worth",
    "Concentration",
    "Movement",
    "Self-harm",
)
ANSWER_WORDS = ("Not at all", "Several days", "More than half the days", "Nearly every day")
DIFFICULTIES: tuple[Difficulty, ...] = (
    "not_difficult",
    "somewhat_difficult",
    "very_difficult",
    "extremely_difficult",
)
ITEM_LOINC = (
    "44250-9",
    "44255-8",
    "44259-0",
    "44254-1",
    "44251-7",
    "44258-2",
    "44252-5",
    "44253-3",
    "44260-8",
)
ANSWER_LOINC = ("LA6568-5", "LA6569-3", "LA6570-1", "LA6571-9")
TOTAL_LOINC = "44261-6"

# Each band with its lowest total. "paper" is Ananthanagu and Agarwal's method section.
BANDS: dict[Scheme, dict[Severity, int]] = {
    "standard": {"minimal": 0, "mild": 5, "moderate": 10, "moderately_severe": 15, "severe": 20},
    "paper": {"normal": 0, "mild": 10, "moderate": 14, "severe": 21},
}
SEVERITIES = tuple(BANDS["standard"])
BAND_OF_TOTAL: dict[Scheme, tuple[int, ...]] = {
    scheme: tuple(
        sum(total >= floor for floor in bands.values()) - 1 for total in range(TOP_TOTAL + 1)
    )
    for scheme, bands in BANDS.items()
}
