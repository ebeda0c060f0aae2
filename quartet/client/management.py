"""Training jobs, model versions and API keys."""

import time
from collections.abc import Generator, Mapping
from contextlib import ExitStack
from typing import Any, Literal, Unpack, cast
from urllib.parse import quote

from quartet.client import types
from quartet.client.transport import File, Transport, form, json_body, opened

JobEvent = (
    tuple[Literal["trial"], types.TrialView] | tuple[Literal["progress", "done"], types.JobView]
)
_POLL_SECONDS = 1.0


class _Routes:
    prefix: str

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def _path(self, *steps: str) -> str:
        # An id must not lead to another route.
        if any(step in ("", ".", "..") for step in steps):
            raise ValueError("An id or name is empty.")
        return "/".join([self.prefix, *(quote(step, safe="") for step in steps)])

    def _get(self, *steps: str, **query: Any) -> Any:
        return self._transport.call("GET", self._path(*steps), params=form(query))

    def _post(self, *steps: str, body: Mapping[str, Any] | None = None) -> Any:
        content = {} if body is None else json_body(body)
        return self._transport.call("POST", self._path(*steps), repeatable=False, **content)

    def _delete(self, *steps: str) -> Any:
        return self._transport.call("DELETE", self._path(*steps), repeatable=False)


class Training(_Routes):
    prefix = "/v1/training"

    def recipes(self) -> types.Catalogue:
        return cast(types.Catalogue, self._get("recipes"))

    def upload(self, file: File, *more: File) -> types.DatasetView:
        """The files become one data set, which is kept until it is deleted."""
        with ExitStack() as stack:
            files = [("file", stack.enter_context(opened(one))) for one in (file, *more)]
            reply = self._transport.call(
                "POST", self._path("datasets"), repeatable=False, files=files
            )
        return cast(types.DatasetView, reply)

    def inspect(self, file: File, **options: str) -> dict[str, Any]:
        """A file's sheets and columns. It takes `sheet` and `encoding`, and keeps nothing."""
        with opened(file) as upload:
            path, files = self._path("inspect"), [("file", upload)]
            reply = self._transport.call("POST", path, repeatable=False, files=files, data=options)
        return cast(dict[str, Any], reply)

    def datasets(self, *, limit: int | None = None, offset: int = 0) -> types.DatasetList:
        return cast(types.DatasetList, self._get("datasets", limit=limit, offset=offset))

    def dataset(self, id: str) -> types.DatasetView:
        return cast(types.DatasetView, self._get("datasets", id))

    def delete_dataset(self, id: str) -> None:
        self._delete("datasets", id)

    def start(
        self, recipe: str, dataset: str, **options: Unpack[types.JobOptions]
    ) -> types.JobView:
        body = {"recipe": recipe, "dataset": dataset, **options}
        return cast(types.JobView, self._post("jobs", body=body))

    def jobs(
        self, *, state: str | None = None, limit: int | None = None, offset: int = 0
    ) -> types.JobList:
        return cast(types.JobList, self._get("jobs", state=state, limit=limit, offset=offset))

    def job(self, id: str) -> types.JobView:
        return cast(types.JobView, self._get("jobs", id))

    def trials(self, id: str) -> types.TrialList:
        return cast(types.TrialList, self._get("jobs", id, "trials"))

    def watch(self, id: str) -> Generator[JobEvent, None, None]:
        """Each `trial`, the job's `progress`, and last `done`."""
        events = self._transport.events("GET", self._path("jobs", id, "events"))
        return cast(Generator[JobEvent, None, None], events)

    def wait(self, id: str) -> types.JobView:
        """The job once it has ended. Its `state` says whether it succeeded."""
        while (job := self.job(id))["state"] in ("queued", "running"):
            time.sleep(_POLL_SECONDS)
        return job

    def report(self, id: str) -> str:
        return cast(str, self._get("jobs", id, "report"))

    def cancel(self, id: str) -> types.JobView:
        return cast(types.JobView, self._post("jobs", id, "cancel"))

    def delete_job(self, id: str) -> None:
        self._delete("jobs", id)


class Models(_Routes):
    """A model's name is like "battery/life"."""

    prefix = "/v1/models"

    def list(self) -> types.ModelList:
        return cast(types.ModelList, self._get())

    def get(self, name: str) -> types.ModelReply:
        return cast(types.ModelReply, self._get(*name.split("/", 1)))

    def promote(self, name: str, version: str, *, force: bool = False) -> types.ModelReply:
        """`force` overrides a verdict against it, or one about a version that is no longer live."""
        body = {"version": version, "force": force}
        reply = self._post(*name.split("/", 1), "promote", body=body)
        return cast(types.ModelReply, reply)

    def rollback(self, name: str) -> types.ModelReply:
        return cast(types.ModelReply, self._post(*name.split("/", 1), "rollback"))

    def prune(self, name: str, **options: Unpack[types.PruneOptions]) -> types.PruneReply:
        return cast(types.PruneReply, self._post(*name.split("/", 1), "prune", body=options))

    def report(self, name: str, version: str) -> str:
        return cast(str, self._get(*name.split("/", 1), "versions", version, "report"))

    def card(self, name: str, version: str) -> str:
        return cast(str, self._get(*name.split("/", 1), "versions", version, "card"))


class Keys(_Routes):
    prefix = "/v1"

    def me(self) -> types.KeyReply:
        return cast(types.KeyReply, self._get("keys", "me"))

    def create(self, name: str, **options: Unpack[types.KeyOptions]) -> types.NewKeyReply:
        return cast(types.NewKeyReply, self._post("keys", body={"name": name, **options}))

    def list(self) -> types.KeysReply:
        return cast(types.KeysReply, self._get("keys"))

    def revoke(self, id: str) -> types.KeyReply:
        return cast(types.KeyReply, self._delete("keys", id))

    def audit(self, *, limit: int | None = None, before: int | None = None) -> types.AuditReply:
        return cast(types.AuditReply, self._get("audit", limit=limit, before=before))
