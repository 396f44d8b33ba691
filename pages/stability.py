"""Would other patients have given the same list of variables?"""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

import swjm_core as sw
from _ui import jobs, report, state, widgets
from _ui.cluster import scheduler_choice
from _ui.tables import download_csv, table_height
from _ui.text import count, escape
from swjm_core.charts.dependence import dependence_chart
from swjm_core.charts.noise import noise_chart
from swjm_core.display.horizons import horizons, usual_horizon
from swjm_core.display.wording import describe_fit
from swjm_core.evaluation.stability import power
from swjm_core.evaluation.stability.charts import selection_chart
from swjm_core.evaluation.stability.run import AHEAD, FRAGILE, MAX_SUBSAMPLES, SUBSAMPLES, Steadiness
from swjm_core.evaluation.stability.wording import selection_text, unselected_text
from swjm_core.evaluation.validation.wording import OUTCOME_TITLES
from swjm_core.models.catalog import MODELS, OUTCOMES
from swjm_core.prediction.scorecard import STABLE

JOB = "stability"
MAX_ROWS = 30


def keep(result: sw.Stability) -> None:
    state.workspace().results[JOB, result.fit] = result
    state.record_scores(result.fit.forecast, **result.scores())
    for estimate in filter(None, (result.fit.confirmed, result.fit.penalized)):
        state.record_scores(estimate, **result.scores(estimate))
    state.record_scores(result.fit.forecast, **result.scores())


def controls(fit: sw.Fit, done: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        number = partial(st.number_input, width=170, persist_state="session")
        subsamples = number("Subsamples", 20, MAX_SUBSAMPLES, SUBSAMPLES, 20, key="stability-subsamples")
        seed = number("Seed", 0, 1_000_000, 0, key="stability-seed", help="The same seed draws the same subsamples.")
        pressed = st.button(
            "Check again" if done else "Check stability",
            type="secondary" if done else "primary",
            icon=":material/play_arrow:",
        )
    work = partial(sw.stability, fit, subsamples=subsamples, seed=seed, scheduler=scheduler_choice(JOB))
    if pressed:
        jobs.start(JOB, lambda monitor: work(monitor=monitor), keep)


def show_verdict(result: sw.Stability) -> None:
    sizes = {steadiness: len(names) for steadiness, names in result.groups.items()}
    cards = (
        ("Stable", sizes[Steadiness.STABLE], f"In the model, and selected in at least {STABLE:.0%} of the subsamples."),
        ("Fairly stable", sizes[Steadiness.LIKELY], f"In the model, and selected in {FRAGILE:.0%} to {STABLE:.0%}."),
        ("Fragile", sizes[Steadiness.FRAGILE], f"In the model, but selected in under {FRAGILE:.0%}."),
        ("Noise selected", f"{result.noise_selected:.1%}", "How often a variable that means nothing was selected."),
    )
    for column, (label, value, meaning) in zip(st.columns(len(cards)), cards, strict=True):
        column.metric(label, str(value), help=meaning, border=True)
    st.markdown("\n".join(f"- {escape(sentence)}" for sentence in result.verdict))
    widgets.notes(result.notes)


def show_selection(result: sw.Stability) -> None:
    table = result.selection.dropna(subset="selected")
    if table.empty:
        return
    widgets.section(
        "How often each variable is selected",
        f"{result.subsamples:,} refits, each on a random {result.fit.cohort.n_patients // 2:,} of the patients. Half "
        "the patients show less, so a real but modest effect is often missed. The dashed line is the noise's share.",
    )
    widgets.chart(selection_chart(table.head(MAX_ROWS), result.noise_selected), "Selection shares by role")
    if len(table) > MAX_ROWS:
        st.caption(f"The first {MAX_ROWS} of {len(table):,} variables are drawn. The table has them all.")
    with st.expander("As a table"):
        st.dataframe(selection_text(result), hide_index=True)
        download_csv("Download the selection shares", result.selection, "stability.csv")

    widgets.section(
        "Ahead of the noise",
        "A noise copy holds a variable's values shuffled among the patients. The path was grown on all patients with "
        f"{len(result.races)} sets of copies. A stand-in for a real factor can enter early, and a factor that "
        "shows only beside others can enter late.",
    )
    ranked = table.sort_values("ahead_share", ascending=False, kind="stable").reset_index()
    ranked = ranked.assign(score=ranked["ahead_share"], noise=AHEAD, ahead=ranked["ahead_of_noise"])
    for kind, rows in ranked.groupby("kind"):
        st.markdown(f"**{kind.capitalize()} variables:** {rows['ahead'].sum()} of {len(rows):,} ahead of their noise")
        measure = f"Share of draws in which it entered before every {kind} copy"
        widgets.chart(
            noise_chart(rows.head(MAX_ROWS), measure, ".0%", f"Needed: {AHEAD:.0%}"), f"{kind} variables against noise"
        )


def show_unselected(result: sw.Stability) -> None:
    ratio = MODELS[result.fit.settings.model].ratio
    widgets.section(
        "Unimportant, or too few events to tell?",
        "Each variable outside the model was added to it in turn. It is called unimportant only where its interval "
        "rules out an effect that would matter, in either direction.",
    )
    if not result.effects:
        st.markdown("Every variable is in the model.")
        return
    label = f"Smallest {ratio} that would matter"
    matters = st.number_input(label, 1.05, 10.0, power.MATTERS, 0.05, key="matters", persist_state="session", width=340)
    table = result.unselected(matters)
    for outcome, rows in table.groupby("outcome", sort=False):
        tally = "; ".join(f"{verdict}: {number:,}" for verdict, number in rows["verdict"].value_counts().items())
        st.markdown(f"**{outcome.capitalize()}**, {count(len(rows), 'comparison')}. {tally.capitalize()}.")
    st.dataframe(unselected_text(table), hide_index=True, height=table_height(table))
    st.caption(
        f"“Could have shown” is the smallest {ratio}, up or down, that would pass confirmation four times in five. "
        "For a measurement it compares patients two standard deviations apart. For a group, the events are those in "
        "it or in its comparison group, whichever has fewer. One hint in twenty comparisons is expected by chance."
    )
    download_csv("Download the unselected variables", table, "unselected.csv")


def show_dependence(result: sw.Stability) -> None:
    widgets.section(
        "How the risks depend on one variable",
        "The average risk if every patient had this value and kept their other ones. The band holds 95% of the "
        "refits, including those that left the variable out. It is an association, not the effect of a treatment.",
    )
    estimate = result.fit.selected
    times = horizons(estimate.follow_up, estimate.time_unit)
    with st.container(horizontal=True):
        pick: Callable[..., Any] = partial(st.selectbox, persist_state="session", width=300)
        name = pick("Variable", list(result.selection.index), key=state.key("stability-variable"))
        usual = list(times).index(usual_horizon(times))
        time = pick("Risk by", list(times), usual, times.get, key=state.key("stability-time"))
    results = state.workspace().results
    if results.get("dependence", (None,))[0] != (asked := (result, name, time)):
        results["dependence"] = asked, result.partial_dependence(name, time)
    table = results["dependence"][1]
    for column, outcome in zip(st.columns(2, gap="large"), OUTCOMES, strict=True):
        with column:
            risks = table["risk"][table["outcome"] == outcome]
            if not (risks > 0).any():
                reason = "Follow-up does not reach that far" if risks.hasnans else "There was none by then"
                widgets.info(f"{OUTCOME_TITLES[outcome]}: no curve. {reason}.")
                continue
            widgets.chart(
                dependence_chart(table, outcome, name, OUTCOME_TITLES[outcome]), f"Risk of {outcome} by value"
            )
            if risks.hasnans:
                st.caption("Values that take patients beyond the cohort's follow-up have no risk.")
    if name not in estimate.variables:
        st.caption(f"{escape(name)} is not among the selected variables, so these risks are the same for every value.")
    download_csv("Download these risks", table, "partial-dependence.csv")


widgets.header(
    "Stability", "Would other patients have given the same variables? Refit on halves of the cohort and see."
)
fit = state.require_fit()
st.caption(escape(describe_fit(fit)))
if fit.prespecified:
    widgets.info(
        "Every variable in this model was forced in, so there is no selection to repeat. The intervals on the "
        "Variables page show how much the ratios could differ in other patients."
    )
    st.stop()
found = state.workspace().results.get((JOB, fit))
controls(fit, found is not None)
if not jobs.watch(JOB) and found is None:
    widgets.info(
        "This refits the model on random halves of the patients, with shuffled copies of every variable as a "
        "yardstick for chance. It takes about as long as a few dozen fits, and you can leave the page meanwhile."
    )
if found is not None:
    show_verdict(found)
    show_selection(found)
    show_unselected(found)
    show_dependence(found)
    st.divider()
    with st.container(horizontal=True, vertical_alignment="center"):
        report.download(fit)
        st.caption("The report now says how often each of the model's variables was selected.")
