"""The four counts of `/outcomes` in pandas, written apart from Quartet's own rules."""

import json
import sys
from pathlib import Path

import pandas as pd

if __name__ == "__main__":
    forms = pd.read_csv(sys.argv[1], parse_dates=["date"])
    forms["total"] = forms.filter(like="phq9_").sum(axis=1)
    forms = forms[["patient", "date", "total"]].sort_values(["date", "total"])
    index = forms[forms["total"] >= 10].drop_duplicates("patient")
    later = forms.merge(index, on="patient", suffixes=("", "_then"))
    later = later[(later["date"] - later["date_then"]).dt.days.between(120, 240)]
    last = later.drop_duplicates("patient", keep="last")
    counts = {
        "eligible": len(index),
        "followed_up": len(last),
        "response": int((last["total"] <= last["total_then"] / 2).sum()),
        "remission": int((last["total"] < 5).sum()),
    }
    Path(sys.argv[2]).write_text(json.dumps(counts))
