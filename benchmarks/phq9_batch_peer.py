"""The script that an analyst would write: each row's total, band and item 9, with no checks."""

import sys

import pandas as pd

BANDS = ["minimal", "mild", "moderate", "moderately_severe", "severe"]

if __name__ == "__main__":
    forms = pd.read_csv(sys.argv[1])
    forms["total"] = forms.filter(like="phq9_").sum(axis=1)
    forms["severity"] = pd.cut(forms["total"], [-1, 4, 9, 14, 19, 27], labels=BANDS)
    forms["self_harm"] = forms["phq9_9"] > 0
    forms[["id", "total", "severity", "self_harm"]].to_csv(sys.argv[2], index=False)
