import pytest

from tests.gateway.servers import gateway, stub


@pytest.fixture(scope="package")
def stubs():
    with stub("phq9") as phq9, stub("summarizer") as summarizer, stub("trainer") as trainer:
        yield {"phq9": phq9, "summarizer": summarizer, "trainer": trainer}


@pytest.fixture(scope="package")
def upstreams(stubs):
    return {name: [state.url] for name, state in stubs.items()}


@pytest.fixture(scope="module")
def client(tmp_path_factory, upstreams):
    with gateway(tmp_path_factory.mktemp("home"), upstreams) as client:
        yield client
