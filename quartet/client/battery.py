"""The battery service."""

from collections.abc import Mapping, Sequence
from typing import Unpack, cast

from quartet.client import types
from quartet.client.batch import Batch
from quartet.client.service import Service
from quartet.client.transport import File


class Battery(Service):
    name = "battery"

    def predict(
        self,
        nominal_capacity_ah: float,
        cycles: Sequence[Mapping[str, float | None]],
        **options: Unpack[types.PredictOptions],
    ) -> types.PredictReply:
        """Each cycle has `cycle`, `discharge_capacity_ah` and any other signals."""
        body = {"nominal_capacity_ah": nominal_capacity_ah, "cycles": cycles, **options}
        return cast(types.PredictReply, self._post("predict", body))

    def batch(
        self, file: File, **options: Unpack[types.BatteryBatchOptions]
    ) -> Batch[types.BatteryBatchLine]:
        return Batch(self._transport, self.name, file, options)
