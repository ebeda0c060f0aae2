import pytest

from services.summarizer.bart import Bart
from tests.support.tiny_bart import export_tiny_bart


@pytest.fixture(scope="package")
def bart(tmp_path_factory):
    """Quantised, as it is served."""
    return Bart.load(export_tiny_bart(tmp_path_factory.mktemp("bart"), positions=128))
