"""How much of a value may be the noise of floating-point arithmetic."""

import numpy as np

from outlier_checks.units import FloatArray

_DOUBLE, _SINGLE = 4e-15, 1.2e-7
_LARGEST_WHOLE_SINGLE = 2**24


def relative_noise(values: FloatArray) -> float:
    """Working values are all float64, so a float32 column is recognised by its digits."""
    if any((part.astype(np.float32) != part).any() for part in (values[:64], values)):
        return _DOUBLE
    is_exact = (values == np.rint(values)) & (abs(values) <= _LARGEST_WHOLE_SINGLE)
    return _DOUBLE if is_exact.all() else _SINGLE
