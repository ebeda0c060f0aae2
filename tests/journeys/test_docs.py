import re
from pathlib import Path

import pytest

from tests.support import KEY

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/client.md").read_text(), re.DOTALL)
PRINTED = [
    r"11 moderate\n(signs|no_signs|uncertain)\n\d+\n",
    r"The island.*\np240 \d+\n",
    r"sex\nfemale +\d.*last\.total\n0 +v\d+ .*",
    "succeeded .*",
]


@pytest.mark.parametrize(("code", "printed"), list(zip(BLOCKS, PRINTED, strict=True)), ids=range(4))
def test_the_clients_examples_run(code, printed, url, monkeypatch, capsys):
    monkeypatch.setenv("QUARTET_URL", url)
    monkeypatch.setenv("QUARTET_API_KEY", KEY)
    monkeypatch.chdir(ROOT)
    exec(code, {})
    assert re.fullmatch(printed, capsys.readouterr().out, re.DOTALL)
