"""Made-up posts."""

CLASSIFY = "/v1/depression-text/classify"
HAPPY = [
    "We finally drove up to the lake on Saturday, and the weather held all day.",
    "My niece caught her first fish, and we took a photo of her grinning with it.",
    "In the evening we grilled corn, played cards and argued happily about the rules.",
    "I've also signed up for a pottery class, which starts next month.",
    "Does anyone have tips for glazing, or a favourite trail near the north shore?",
]
