"""Variables that were left out only because a kept one says nearly the same."""

import numpy as np
from scipy.special import chdtri

from swjm_core.arrays import Floats
from swjm_core.models.design import DesignMatrix
from swjm_core.words import named

ALIKE = 0.9  # a correlation that always makes a twin
RELATED = 0.7  # one that does so if the kept variable would not be significant beside the other


def twins_of(design: DesignMatrix, theta: Floats, p: Floats, level: float) -> dict[str, str]:
    """For each twin that was left out, the kept variable that stands in for it. `p` is by variable."""
    names, owner = design.encoding.names, design.encoding.owner
    kept = np.unique(owner[theta.any(axis=0)])
    closest: dict[str, tuple[float, str]] = {}
    for variable in kept:
        own = owner == variable
        stronger = np.square(theta[:, own]).sum(axis=1).argmax()
        effect = theta[stronger, own].astype(np.float32) @ design.z[own]
        correlation = np.abs(design.z @ effect) / (effect.std() * len(effect))
        strength_beside = chdtri(1, max(p[variable], 1e-300)) * (1 - correlation**2)
        alike = (correlation >= ALIKE) | ((correlation >= RELATED) & (strength_beside < chdtri(1, level)))
        for term in np.flatnonzero(alike & ~np.isin(owner, kept)):
            twin = names[owner[term]]
            closest[twin] = max(closest.get(twin, (0.0, "")), (float(correlation[term]), names[variable]))
    return {twin: name for twin, (_, name) in closest.items()}


def twin_notes(twins: dict[str, str]) -> list[str]:
    by_kept = {kept: [twin for twin in twins if twins[twin] == kept] for kept in twins.values()}
    return [
        f"{kept} stands in for {named(others)}. They move together so closely that these data cannot say which matters."
        for kept, others in by_kept.items()
    ]
