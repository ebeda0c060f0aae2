"""What the four services' calls share. Keyword options are the API's optional fields."""

from collections.abc import Mapping
from typing import Any, cast

from quartet.client.transport import File, Transport, form, json_body, opened


class Service:
    name: str

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def inspect(self, file: File, **options: Any) -> Mapping[str, Any]:
        """A table's sheets and columns, and those read by default. Options: `sheet`, `encoding`."""
        return cast(Mapping[str, Any], self._upload("inspect", file, options))

    def _post(self, route: str, body: Mapping[str, Any]) -> Any:
        return self._transport.call("POST", f"/v1/{self.name}/{route}", **json_body(body))

    def _upload(self, route: str, file: File, fields: Mapping[str, Any]) -> Any:
        with opened(file) as upload:
            path = f"/v1/{self.name}/{route}"
            return self._transport.call("POST", path, data=form(fields), files={"file": upload})
