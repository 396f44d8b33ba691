"""A finished validation: the verdict, and the evidence behind it."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

import swjm_core as sw
from _ui import jobs, report, state, widgets
from _ui.tables import download, download_csv
from _ui.text import count, escape
from _ui.validation import together
from _ui.validation.found import Found, record
from swjm_core.charts.theme import Chart
from swjm_core.display.wording import percent_text
from swjm_core.evaluation.validation import charts, wording
from swjm_core.evaluation.validation import check_wording as model_checks
from swjm_core.evaluation.validation.card import with_verdict
from swjm_core.evaluation.validation.result import APPARENT
from swjm_core.evaluation.validation.verdict import FLATTERED
from swjm_core.models.catalog import OUTCOMES
from swjm_core.prediction.saved import model_bytes

KINDS = (
    "The forecast is what the clinic's pages use. Confirmed refits only the variables that passed their test. "
    "Penalised keeps every variable on the path, with its effect shrunk."
)
TABS = ("Accuracy", "Calibration", "Decisions", "Model checks", "All the numbers")
PHONED = (0.1, 0.2)  # shares of the discharges


class View(NamedTuple):
    result: sw.Validation
    kind: str
    time: float

    @property
    def within(self) -> str:
        return f"within {self.result.time_name(self.time)}"


def show(found: Found, model: sw.Fit | sw.Estimate) -> None:
    """`model` is the one that was validated, or the same fit at another lambda."""
    result = found.result
    if result.sample == APPARENT:
        st.warning(f"{FLATTERED} Choose a file of other patients.", icon=":material/warning:")
    widgets.section("The verdict", f"Scored on {result.scored_on()}. Ranges are 95% intervals, by patient.")
    view, by, level = _choose(found)
    estimate = result.estimates[view.kind]
    if card := found.cards.get(view.kind):
        record(estimate, with_verdict(card, result.verdict(view.kind, view.time)))
    if level is not None:
        st.markdown(f"**Only {escape(by)}: {escape(level)}** ({count(view.result.patients.sum(), 'patient')})")
    _verdict(view)
    widgets.notes(result.notes)
    _discharges(view)
    _rivals(view)
    together.show(estimate, view.time, view.within)
    if by is not None:
        _subgroups(view._replace(result=result), by)
    charted = _choose_discharges(view)
    own_fit = model if result.fit and isinstance(model, sw.Fit) else None
    parts = (_accuracy, _calibration, _decisions, lambda _: _checks(own_fit), _numbers)
    for tab, part in zip(st.tabs(TABS, key="validation-tab", on_change="rerun"), parts, strict=True):
        if tab.open:
            with tab:
                part(charted)
    _downloads(charted, model, of_all_patients=level is None)


def _choose(found: Found) -> tuple[View, str | None, str | None]:
    """What to show, the covariate for subgroups, and the one subgroup that is shown, if any."""
    result = found.result
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        times = result.verdict_times
        names = {time: result.time_name(time) for time in times}
        time = st.selectbox("Events within", times, times.index(result.horizon), names.__getitem__, width=180)
        kinds = {kind: wording.KIND_TITLES[kind] for kind in result.estimates}
        key = f"validation-{'-'.join(kinds)}"
        kind = widgets.choice("Estimate", kinds, key, help=KINDS) if len(kinds) > 1 else result.kind
        by = st.selectbox("Subgroups by", list(result.cohort.covariates), None, placeholder="None", width=240)
        if by is not None and by not in found.subgroups:
            found.subgroups.clear()
            found.subgroups[by] = result.subgroups(by)
        groups = found.subgroups.get(by or "", {})
        level = st.selectbox("Show", list(groups), None, placeholder="All patients", width=240) if groups else None
    return View(result if level is None else groups[level], kind, time), by, level


def _choose_discharges(view: View) -> View:
    widgets.section("The evidence")
    if not view.result.apart:
        return view
    parts = {view.result.start: view.result} | view.result.apart
    titles = {start: wording.DISCHARGE_TITLES[start] for start in parts}
    return view._replace(result=parts[widgets.choice("Chart", titles, f"validation-discharges-{len(parts)}")])


def _verdict(view: View) -> None:
    findings, advice = view.result.verdict(view.kind, view.time)
    for column, (title, grade, text) in zip(st.columns(2, border=True), findings, strict=True):
        column.markdown(f"**{title}** &nbsp; {together.badge(grade)}")
        column.markdown(escape(text))
    if advice != FLATTERED:
        st.markdown(escape(advice))


def _discharges(view: View) -> None:
    if not view.result.apart:
        return
    widgets.section(
        f"First and later discharges, {view.within}",
        "Those who have been readmitted do worse, so both kinds together are easier to rank than either. The Patient "
        "page gives the verdict for the patient's own kind. A death is an event for each discharge that it followed in "
        "time. The best calibration slope is 1, and intercept 0.",
    )
    st.dataframe(wording.readable_discharges(view.result.by_discharge(view.time, view.kind)), hide_index=True)


def _rivals(view: View) -> None:
    if len(rows := view.result.versus(view.time, view.kind)):
        widgets.section(
            f"Against the score in use, {view.within}",
            "Both are judged on the same discharges. A difference above 0 favours the model.",
        )
        st.dataframe(wording.readable_rivals(rows), hide_index=True)


def _pair(draw: Callable[[str], Chart | str], description: str) -> None:
    """A chart for each outcome, or the reason why there is none."""
    for column, outcome in zip(st.columns(2, gap="large"), OUTCOMES, strict=True):
        with column:
            if isinstance(figure := draw(outcome), str):
                widgets.info(f"{wording.OUTCOME_TITLES[outcome]}: {figure}.")
            else:
                widgets.chart(figure, f"{description} for {outcome}")


def _subgroups(view: View, by: str) -> None:
    widgets.section(
        "By subgroup",
        f"Events {view.within}. Choose one under Show to see every chart for it alone. Expect a lower AUC "
        "within the levels of a strong risk factor, because those patients are more alike.",
    )
    rows = view.result.by_subgroup(by, view.time, view.kind)
    if rows["auc"].notna().any():
        widgets.chart(charts.subgroup_chart(rows), "AUC in each subgroup")
    st.dataframe(wording.readable_subgroups(rows, view.result.time_name).drop(columns="Within"), hide_index=True)


def _accuracy(view: View) -> None:
    result, scores = view.result, view.result.all_metrics

    def draw(outcome: str, measure: str) -> Chart | str:
        if scores[measure][scores["outcome"] == outcome].isna().all():
            return "too few events or patients to score"
        return charts.accuracy_chart(scores, outcome, measure, view.kind, result.time_unit)

    widgets.section(
        "Does it rank patients rightly?",
        "AUC is the chance that a patient who had the event got a higher risk than one who did not: 0.5 is a coin "
        "toss, 1 is perfect. Apparent figures come from the patients the model was fitted to, and flatter it.",
    )
    _pair(lambda outcome: draw(outcome, "auc"), "AUC over time")
    widgets.section(
        "Does it beat the average risk?",
        "The Brier score is the squared error of the risks. A useful model stays below the one with no covariates.",
    )
    _pair(lambda outcome: draw(outcome, "brier"), "Brier score over time")
    widgets.section(
        f"Side by side, {view.within}",
        "Concordance is the chance of telling which of two patients has the event first, over the times charted.",
    )
    st.dataframe(wording.readable_estimates(result.side_by_side(view.time)), hide_index=True)


def _calibration(view: View) -> None:
    result = view.result

    def draw(outcome: str) -> Chart | str:
        groups = result.calibration(outcome, view.time, view.kind)
        if groups["observed"].isna().all():
            return "follow-up does not support this time"
        return charts.calibration_chart(groups, outcome)

    widgets.section(
        f"Are the risks right, {view.within}?",
        "Each dot is a group of patients with similar predictions. On the diagonal, the risk was right; above it, too "
        "low. Observed risks are Aalen-Johansen and Kaplan-Meier. A group with too few still followed is left out.",
    )
    _pair(draw, "Calibration")
    widgets.section("Is the number of readmissions right?")
    if (counts := result.counts(view.kind))["observed"].isna().all():
        st.caption("This needs every readmission to be recorded, and enough follow-up.")
        return
    left, right = st.columns(2, gap="large")
    widgets.chart(charts.count_chart(counts, result.time_unit), "Observed and predicted readmissions over time", left)
    if not isinstance(figure := draw("count"), str):
        widgets.chart(figure, "Observed against predicted readmissions", right)


def _decisions(view: View) -> None:
    def draw(outcome: str) -> Chart | str:
        curve = view.result.decision_curve(outcome, view.time, view.kind)
        return "follow-up does not support this time" if curve.empty else charts.decision_chart(curve, outcome)

    widgets.section(
        f"Would acting on it help, for events {view.within}?",
        "Find the risk at which you would act, say with an early visit. The model helps where its line is the highest. "
        "Net benefit counts the patients rightly picked, less a charge for each one picked needlessly.",
    )
    _pair(draw, "Decision curve")
    if len(view.result.cohort.scores.columns):
        st.caption("An existing score is turned into a risk by the other folds' patients of this cohort.")
    if len(caught := view.result.caught("readmission", view.time, view.kind).set_index("called")["caught"]):
        shares = (f"the top {called:.0%} would have caught {percent_text(caught[called])}" for called in PHONED)
        st.markdown(escape(f"Of the readmissions {view.within}, phoning {', and '.join(shares)}."))


def _checks(fit: sw.Fit | None) -> None:
    if fit is None:
        st.caption("These checks use the patients that the model was fitted to. Choose “This cohort, held out”.")
        return
    effects, residuals = jobs.result_of(
        "model-checks", fit, lambda monitor: (sw.constant_effects(fit, monitor), sw.residual_groups(fit))
    )
    estimate = fit.selected
    about = f"For the {wording.KIND_TITLES[estimate.kind].lower()} estimate in all patients."
    widgets.section("Are the effects constant over time?", f"{about} Findings allow for the number of tests.")
    st.markdown(escape(model_checks.effects_text(estimate, effects)))
    if len(effects):
        st.dataframe(model_checks.readable_effects(estimate, effects), hide_index=True)
    widgets.section(
        "Is a straight line enough?",
        "Residuals by level of each continuous covariate. Dots should scatter around 1; a curve is a missed pattern.",
    )
    st.markdown(escape(model_checks.residuals_text(residuals)))
    if residuals.empty:
        return
    name = st.selectbox(
        "Covariate, least well fitted first", residuals.sort_values("p")["variable"].unique(), width=320
    )

    def draw(outcome: str) -> Chart | str:
        rows = residuals[(residuals["variable"] == name) & (residuals["outcome"] == outcome)]
        return "too few events" if rows.empty else charts.residual_chart(rows, outcome)

    _pair(draw, "Residuals")


def _numbers(view: View) -> None:
    st.dataframe(wording.readable_metrics(view.result.rows(view.kind), view.result.time_name), hide_index=True)


def _downloads(view: View, model: sw.Fit | sw.Estimate, of_all_patients: bool) -> None:
    st.divider()
    scored = state.scored(view.result.estimates[view.kind])
    with st.container(horizontal=True, vertical_alignment="center"):
        download_csv("Scores (CSV)", view.result.scores.reset_index(drop=True), "swjm-validation.csv")
        if not of_all_patients:
            st.caption("A model is saved with its verdict for all patients. Clear Show to save it.")
        elif view.result.sample != APPARENT:
            download("Model with this verdict", lambda: model_bytes(scored), "swjm-model.json")
            if isinstance(model, sw.Fit):
                report.download(model)
            st.caption("Every other time keeps its own verdict, which the clinic's pages show with its risks.")
