"""The method's formulas written out slowly and plainly, as outside truth for the kernels."""

import json
from pathlib import Path

import numpy as np

import swjm_core as sw
from swjm_core.terms.encoding import encoding_of

FIXTURES = Path(__file__).parent / "fixtures"


def reference(name):
    return json.loads((FIXTURES / f"{name}.json").read_text())


def reference_cohort(name):
    return sw.load_cohort(FIXTURES / f"{name}.csv")


def simulated(whole_days=None, **design):
    """A simulated cohort and its truth. `whole_days` per time unit rounds times up, which makes ties."""
    truth = sw.generate_data(**design)
    data = truth.data
    if whole_days:
        data = data.assign(**{name: np.ceil(data[name] * whole_days) for name in ("t.start", "t.stop")})
        data = data[data["t.stop"] > data["t.start"]]
    return sw.load_cohort(data), truth


def frailty_walk(cohort, alpha, beta, v):
    """The scores, and the next variance."""
    z, who, n = encoding_of(cohort).encode(cohort.covariates), cohort.patient, cohort.n_patients
    risk, flags = np.exp(np.array([alpha, beta]) @ z.T), np.array([cohort.readmission, cohort.death])
    residuals, hazards, counts = flags.astype(float), np.zeros((2, n)), np.zeros(n)
    observed, expected = 0.0, 0.0
    for t in np.unique(cohort.stop[flags.any(axis=0)]):
        w = 1 / (1 + v * hazards[1])
        alive, now = (cohort.start < t) & (t <= cohort.stop), flags & (cohort.stop == t)
        exposed = risk * [alive & cohort.can_be_readmitted, alive]
        step = now.sum(axis=1) / np.maximum((w[who] * exposed).sum(axis=1), 1e-300)
        residuals -= w[who] * exposed * step[:, None]
        hazards += [np.bincount(who, row, n) for row in exposed * step[:, None]]
        counts += np.bincount(who, now[0], n)
        e = w * hazards[0]
        others = [i for i in who[alive & ~now[1]] if e[i] > 0]
        if now[1].any() and others:
            observed += counts[who[now[1]]].sum()
            expected += np.mean(counts[others] / e[others]) * e[who[now[1]]].sum()
    return residuals @ z / n, observed / expected - 1 if expected else 0.0


def scale_change_scores(cohort, alpha, beta):
    z, n = encoding_of(cohort).encode(cohort.baseline), cohort.n_patients
    log_end, died = np.log(cohort.stop[cohort.last_rows]), cohort.death[cohort.last_rows]
    who = cohort.patient[cohort.readmission]
    speed = np.array([sum(alpha * row) for row in z])
    events, ends, m = np.log(cohort.stop[cohort.readmission]) + speed[who], log_end + speed, np.bincount(who, None, n)
    at_risk = np.array([((events <= s) & (s <= ends[who])).sum() for s in events])
    shape = np.array([np.exp(-(1 / at_risk[events > end]).sum()) for end in ends])
    c = 0.001 * shape.min() if shape.min() < 0.001 else 0.001
    g, x = (m + c) / (shape + c), log_end + np.array([sum(beta * row) for row in z])
    hazard = np.array([sum(1 / g[x >= x[j]].sum() for j in np.flatnonzero(died & (x <= own))) for own in x])
    return np.array([m / shape - np.mean(m / shape), died - g * hazard]) @ z / n


def dual(penalty, u):
    """The dual norm and direction of one term's two scores."""
    if penalty == "group" or (penalty == "coop" and u[0] * u[1] > 0):
        return np.linalg.norm(u), u / np.linalg.norm(u)
    return np.abs(u).max(), np.sign(u) * (np.arange(2) == np.abs(u).argmax())
