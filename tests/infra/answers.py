"""What any deployment must answer."""

from benchmarks.harness.samples import samples


def assert_every_route_answers(client, downloaded=False):
    """Gives the services that the client's /openapi.json has."""
    every = samples(client.get("/openapi.json").json())
    for sample in every:
        needs_download = sample.generates or sample.call.path.endswith("/check")
        if not sample.is_large and (downloaded or not needs_download):
            response = sample.call.send(client)
            assert response.is_success and '"error"' not in response.text, sample.call.path
    assert client.get("/docs/assets/swagger-ui.css").is_success
    return {sample.call.path.split("/")[2] for sample in every}
