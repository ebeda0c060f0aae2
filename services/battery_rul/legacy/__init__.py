"""Runs the versions that users trained before references existed, in their files' own terms.

Their networks, trees and per-age regressions read hand-made features, so they cannot be converted.
Nothing else depends on this folder, and nothing here is trained any more.
"""

from services.battery_rul.legacy.estimator import KIND, TOO_LITTLE, Estimator

__all__ = ["KIND", "TOO_LITTLE", "Estimator"]
