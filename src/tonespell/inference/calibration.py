"""Calibrate a model's probabilities by Platt scaling, so that one threshold suits every kind of edit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

#: The key whose coefficients apply to every edit kind that has none.
OTHER_KINDS = "other"
_IDENTITY = (1.0, 0.0)
_MIN_LOG_ODDS = -10


@dataclass(frozen=True)
class ModelSettings:
    threshold: float = 0.5
    #: By error source and edit kind: the slope and intercept that are applied to the model's log-odds.
    calibration: Mapping[str, Mapping[str, tuple[float, float]]] = field(default_factory=dict)

    def calibrate_probability(self, error_source: str, kind: str, probability: float) -> float:
        coefficients = self.calibration.get(error_source, {})
        slope, intercept = coefficients.get(kind) or coefficients.get(OTHER_KINDS, _IDENTITY)
        clipped = min(max(probability, 1e-6), 1 - 1e-6)
        return 1 / (1 + math.exp(-slope * math.log(clipped / (1 - clipped)) - intercept))

    def compute_min_probability(self, error_source: str, confidence: float) -> float:
        """Return the probability below which no edit kind reaches `confidence`, even after rounding to 3 decimals."""
        coefficients, bound = [_IDENTITY, *self.calibration.get(error_source, {}).values()], confidence - 0.001
        if bound <= 0 or any(slope <= 0 for slope, _ in coefficients):
            return 0
        log_odds = min((math.log(bound / (1 - bound)) - intercept) / slope for slope, intercept in coefficients)
        return 1 / (1 + math.exp(-log_odds)) if log_odds > _MIN_LOG_ODDS else 0
