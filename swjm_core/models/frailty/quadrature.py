"""The trapezoid rule for integrals over x = log g, in units of the density's width around its centre.

To the left the density can fall as slowly as exp(x / 10), so the nodes spread out there.
"""

import numpy as np

_STEP, _STRETCH, _GROWTH = 0.5, 0.2, 0.72
_EVEN = _STEP * np.arange(-18, 14)
NODES = _EVEN + _STRETCH * (1 - np.exp(-_GROWTH * _EVEN))
SPACINGS = _STEP * (1 + _STRETCH * _GROWTH * np.exp(-_GROWTH * _EVEN))
