"""The battery service."""

from collections.abc import Mapping, Sequence
from typing import Unpack, cast

from quartet.client import types
from quartet.client.batch import Batch
from quartet.client.packing import Files
from quartet.client.service import Service


class Battery(Service):
    name = "battery"

    def predict(
        self,
        nominal_capacity_ah: float,
        cycles: Sequence[Mapping[str, float | None]],
        **options: Unpack[types.PredictOptions],
    ) -> types.PredictReply:
        """Each cycle has `cycle`, `discharge_capacity_ah` and any other signals.

        Each of `references` has a `nominal_capacity_ah` and `cycles` of its own.
        """
        body = {"nominal_capacity_ah": nominal_capacity_ah, "cycles": cycles, **options}
        return cast(types.PredictReply, self._post("predict", body))

    def batch(
        self, file: Files, **options: Unpack[types.BatteryBatchOptions]
    ) -> Batch[types.BatteryBatchLine]:
        return Batch(self._transport, self.name, file, options)
