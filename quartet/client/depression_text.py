"""The depression-text service."""

from collections.abc import Sequence
from typing import Unpack, cast

from quartet.client import types
from quartet.client.batch import Batch
from quartet.client.packing import Files
from quartet.client.service import Service


class DepressionText(Service):
    name = "depression-text"

    def classify(
        self, texts: Sequence[str], **options: Unpack[types.ClassifyOptions]
    ) -> types.ClassifyReply:
        listed = [texts] if isinstance(texts, str) else texts
        return cast(types.ClassifyReply, self._post("classify", {"texts": listed, **options}))

    def batch(
        self, file: Files, **options: Unpack[types.DepressionTextBatchOptions]
    ) -> Batch[types.DepressionTextBatchLine]:
        return Batch(self._transport, self.name, file, options)
