"""The table of deployables. A new service adds one line here."""

from typing import NamedTuple


class Deployable(NamedTuple):
    name: str
    package: str
    title: str
    prefixes: tuple[str, ...]


def _service(name: str, folder: str, title: str) -> Deployable:
    return Deployable(name, f"services.{folder}", title, (f"/v1/{name}",))


SERVICES = {
    service.name: service
    for service in (
        _service("phq9", "depression_phq9", "PHQ-9"),
        _service("depression-text", "depression_text", "Signs of depression in text"),
        _service("summarizer", "summarizer", "Summarizer"),
        _service("battery", "battery_rul", "Battery life"),
    )
}
TRAINER = Deployable("trainer", "trainer", "Training", ("/v1/training", "/v1/models"))
GATEWAY = Deployable("gateway", "gateway", "Quartet", ())
DEPLOYABLES = {**SERVICES, TRAINER.name: TRAINER, GATEWAY.name: GATEWAY}
