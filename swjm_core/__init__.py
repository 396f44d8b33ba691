"""Stagewise variable selection in joint models of readmission and death.

Names load on first use, so that opening the dashboard waits for neither numba nor scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
