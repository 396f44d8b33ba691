"""Conditional logistic regression on matched sets, with borrowing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

import swjm_core as sw
from _ui import jobs, state, widgets
from _ui.borrowing import outside_model
from _ui.tables import download_csv
from swjm_core.charts.theme import SHARED
from swjm_core.companions.borrowing.charts import eta_chart
from swjm_core.companions.borrowing.matched import CRITERIA, MAXIMISED, MatchedBorrowing, read_sets
from swjm_core.companions.borrowing.wording import matched_ratios, readable
from swjm_core.tables.spelling import words
from swjm_core.tables.table import Table
from swjm_core.terms.encoding import Encoding, encoding_of

CASES = {"death": "Death", "readmission": "First readmission"}


def from_cohort() -> tuple[Encoding, Callable[..., MatchedBorrowing], Any]:
    """The terms, a function of the outside model and the settings, and the choices made."""
    cohort, seed = state.require_cohort(), state.workspace().settings.seed
    usual = "death" if cohort.n_deaths else "readmission"
    left, middle, right = st.columns([3, 2, 4])
    with left:
        outcome = widgets.choice("Cases", CASES, state.key("matched-outcome"), default=usual)
    controls = middle.number_input("Controls for each case", 1, 50, 4, key="matched-controls", persist_state="session")
    with right:
        match_on = outside_model.pick_variables("Also match exactly on", "Time alone", "matched-on")
    st.caption(
        "Controls are still at risk when their case has the event. The covariates are those given a ratio below."
    )
    choices = {"outcome": outcome, "controls": controls, "match_on": match_on, "seed": seed}
    return encoding_of(cohort), partial(sw.cv_nested_kl, cohort, **choices), choices


def settled_table(contents: bytes, **options: Any) -> Table:
    table = sw.read_table(contents, **options)
    for column in table.columns.values():
        if column.doubt and column.doubt.option == "decimal":
            raise column.doubt
    return table


def from_file() -> tuple[Encoding, Callable[..., MatchedBorrowing], Any]:
    about = "A row for each person, a column that marks the cases, and a column that names each one's set."
    if (file := outside_model.held_file("matched-data", "Your matched file", about)) is None:
        st.stop()
    table = outside_model.read_asking("matched-data", file, settled_table)
    names, (left, middle, right) = list(table.columns), st.columns(3)
    key = f"matched-{hash(tuple(names))}"

    def column(place: Any, label: str, hints: set[str]) -> Any:
        guess = next((at for at, name in enumerate(names) if hints & set(words(name).split())), None)
        return place.selectbox(label, names, guess, key=key + label, persist_state="session")

    case, labels = column(left, "Case (yes or no)", {"case"}), column(middle, "Set", {"set", "stratum", "pair"})
    outcome = right.selectbox(
        "The cases had", list(CASES), None, CASES.__getitem__, placeholder="Only for a saved model"
    )
    others = [name for name in names if name not in (case, labels)]
    covariates = st.multiselect("Covariates", others, key=f"{key}-covariates", persist_state="session")
    if not (case and labels and covariates):
        widgets.info("Choose the two columns, and at least one covariate.")
        st.stop()
    encoding = read_sets(table, case, labels, covariates).encoding

    def fit(outside: Any, **options: Any) -> MatchedBorrowing:
        return sw.cv_matched_kl(table, case, labels, covariates, sw.read_outside(outside), outcome=outcome, **options)

    return encoding, fit, (file, st.session_state.get("matched-data-mark"), case, labels, covariates, outcome)


def show(result: MatchedBorrowing) -> None:
    widgets.section("How much was borrowed", "At 0% only your sets count, and at 100% only the outside model.")
    result = replace(result, criterion=widgets.choice("Choose it by", CRITERIA, "matched-criterion"))
    eta, (left, right) = result.best_eta, st.columns([1, 3], gap="large")
    left.metric("Outside model's weight", f"{eta / (1 + eta):.0%}", help=f"eta = {eta:.3g}")
    left.metric("Matched sets", f"{result.n_sets:,}")
    with right:
        widgets.chart(eta_chart(result.cv, eta, CRITERIA[result.criterion], SHARED), "The held-out criterion")
        st.caption(f"{'Higher' if result.criterion in MAXIMISED else 'Lower'} is better. Whole sets are held out.")
        if eta == result.cv.index[-1]:
            st.caption("The best weight is the largest one tried. Raise it under Options to allow more borrowing.")
    widgets.notes(result.notes)
    widgets.section("What it did to each effect", "Borrowed ratios have no intervals or p-values.")
    outside_model.show_ratios(table := matched_ratios(result), "Odds ratio", SHARED)
    st.dataframe(readable(table), hide_index=True)
    with st.container(horizontal=True):
        download_csv("Ratios (CSV)", table, "matched-ratios.csv")
        criteria = result.criteria.rename(columns={term: f"{term} (held out)" for term in result.coef})
        download_csv("Every fit (CSV)", criteria.join(result.coef), "matched-fits.csv")


widgets.header("Matched sets", "Compare each case with its own controls, with help from a published model.")
origin = widgets.choice("The sets", {"cohort": "Draw from the cohort", "file": "Use a matched file"}, "matched-origin")
encoding, fit_sets, choices = from_cohort() if origin == "cohort" else from_file()
widgets.section("The outside model")
outside, version = outside_model.ask("matched-source", encoding, {"ratio": "Odds ratio or hazard ratio"})
with st.expander("Options"), st.container(horizontal=True):
    number = partial(st.number_input, persist_state="session", width=200)
    size = number("Weights to try", 2, 50, 10, key="eta-count")
    about = "Eta is the outside model's weight against your own data's. At 1 they count equally."
    largest = number("Largest weight (eta)", 0.1, 1e4, 5.0, key="eta-top", help=about)
    folds = number("Folds", 2, 100, 5, key="matched-folds")
etas = sw.eta_grid(size, largest)
work = None if outside is None else lambda monitor: fit_sets(outside, etas=etas, folds=folds, monitor=monitor)
if result := jobs.on_request("matched", "Fit the matched sets", (choices, version, size, largest, folds), work):
    show(result)
