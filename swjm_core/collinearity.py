"""Which terms repeat others, so that their effects cannot be told apart."""

from collections.abc import Iterable

import numpy as np

from swjm_core.arrays import Floats


def repeated_terms(gram: Floats, tolerance: float, order: Iterable[int] | None = None) -> list[int]:
    """The terms that add less than `tolerance` to those kept before them, taken in `order` (by default, all in turn).

    `gram` is (terms, terms): covariances, or an information matrix. This is its Cholesky factoring, skipping them.
    """
    factor, kept, repeated = np.zeros(gram.shape), 0, []
    for term in range(len(gram)) if order is None else order:
        unexplained = gram[term] - factor[:kept, term] @ factor[:kept]
        if unexplained[term] < tolerance:
            repeated.append(int(term))
        else:
            factor[kept] = unexplained / np.sqrt(unexplained[term])
            kept += 1
    return repeated
