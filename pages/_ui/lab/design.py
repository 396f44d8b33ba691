"""The simulated study that the first three tabs share: its controls, and its fit."""

from typing import Any

import streamlit as st

import swjm_core as sw
from _ui.lab import runs
from swjm_core.evaluation.recovery import Design, simulated_cohort
from swjm_core.models.catalog import MODELS
from swjm_core.models.simulate import Simulation
from swjm_core.selection.settings import PENALTIES

START = {"model": "jfm", "scenario": 2, "n": 500, "p": 20, "correlation": 0.0, "frailty": 0.25, "seed": 1}
START |= {"power": 1.0, "penalty": "coop"}
SCENARIOS = {1: "1. All shared, some very weakly", 2: "2. Every kind of role", 3: "3. Mostly opposite directions"}


def control(name: str, start: Any = None) -> dict[str, Any]:
    """The arguments of a widget whose value outlives its tab, and can be set by `preset`."""
    st.session_state.setdefault(f"lab:{name}", START.get(name, start))
    return {"key": f"lab:{name}", "persist_state": "session"}


def preset(**values: Any) -> None:
    st.session_state.update({f"lab:{name}": value for name, value in values.items()})


def choose_design(with_penalty: bool = True) -> tuple[Design, str]:
    with st.container(border=True):
        top, bottom = st.columns([3, 3, 2, 2] if with_penalty else [3, 3, 2]), st.columns(5, gap="medium")
    model = top[0].selectbox(
        "Model",
        list(MODELS),
        format_func=lambda name: MODELS[name].title,
        help="Used both to simulate and to fit. Covariates multiply the event rates in the frailty model, and speed "
        "up the patient's clock in the scale-change model.",
        **control("model"),
    )
    scenario = top[1].selectbox(
        "Scenario",
        list(SCENARIOS),
        format_func=SCENARIOS.__getitem__,
        help="The true effects of x1 to x4, x9 and x10. Every other covariate is noise.",
        **control("scenario"),
    )
    penalty = "coop"
    if with_penalty:
        penalty = top[2].selectbox(
            "Penalty",
            list(PENALTIES),
            format_func=lambda name: PENALTIES[name].title,
            help="\n\n".join(f"**{one.title}.** {one.description}" for one in PENALTIES.values()),
            **control("penalty"),
        )
    seed = top[-1].number_input("Seed", 0, 999_999, help="Each seed draws other patients.", **control("seed"))
    n = bottom[0].slider("Patients", 50, 5000, step=50, **control("n"))
    p = bottom[1].slider("Covariates", 10, 100, step=5, help="Six matter. The rest are noise.", **control("p"))
    correlation = bottom[2].slider(
        "Correlation", 0.0, 0.95, step=0.05, help="How alike neighbouring covariates are.", **control("correlation")
    )
    with bottom[3]:
        variance = frailty_slider("frailty")
    power = bottom[4].slider(
        "Frailty power",
        0.0,
        2.0,
        step=0.25,
        disabled=variance == 0,
        help="How strongly frailty acts on death. At 1 it multiplies both rates alike. At 0 it leaves death alone.",
        **control("power"),
    )
    return Design(n, p, scenario, model, seed, correlation, variance, power), penalty


def frailty_slider(name: str, start: float | None = None) -> float:
    return st.slider(
        "Frailty variance",
        0.0,
        2.0,
        step=0.25,
        help="How much patients differ in ways that nobody measured. At 0, the covariates tell the whole story.",
        **control(name, start),
    )


def fitted(design: Design, penalty: str) -> tuple[Simulation, sw.Fit] | None:
    def work(monitor: sw.Monitor) -> tuple[Simulation, sw.Fit]:
        simulation = design.simulate()
        cohort = simulated_cohort(simulation)
        return simulation, sw.cv_stagewise(cohort, model=design.model, penalty=penalty, monitor=monitor)

    return runs.result("fit", (design, penalty), work)
