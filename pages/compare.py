"""Several fits of the cohort side by side."""

from dataclasses import replace
from functools import partial

import streamlit as st

from _ui import jobs, state, subgroups, widgets
from _ui.tables import download_csv
from _ui.text import count, escape
from swjm_core import Fit
from swjm_core.errors import InputError
from swjm_core.evaluation.comparison import Comparison, compare_fits, fit_each, fit_names, variants
from swjm_core.evaluation.comparison_charts import effects_chart, role_grid
from swjm_core.models.catalog import MODELS
from swjm_core.selection.checks import check_fit
from swjm_core.selection.settings import PENALTIES, Settings

JOB = "compare"


def start(wanted: list[Settings]) -> None:
    """Fit those of `wanted` that are new, and that the data allow."""
    new, refusals = [], {}
    for settings in wanted:
        try:
            check_fit(cohort, settings)
        except InputError as error:
            refusals[settings.model] = f"{MODELS[settings.model].title}: {error}"
        else:
            new += [] if settings in space.fits else [settings]
    if new:
        jobs.start(JOB, partial(fit_each, cohort, new), keep)
    space.results["compare-notes"] = [*refusals.values()] if new or refusals else ["Those fits are already here."]


def keep(fits: list[Fit]) -> None:
    for fit in fits:
        state.workspace().keep(fit)


def add_fits() -> None:
    base = space.settings
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Fit all three penalties", type="primary", icon=":material/play_arrow:"):
            start(variants(replace(base, exactly=()), [base.model], PENALTIES, [base.frailty]))
        # A new key closes the popover once it has done its job.
        popover = st.popover(
            "Add other fits", icon=":material/add:", key=f"add-{space.results.get('compare-added', 0)}"
        )
        with popover, st.form("add-fits", border=False):
            pick = partial(st.pills, selection_mode="multi")
            models = pick("Models", list(MODELS), default=list(MODELS), format_func=lambda name: MODELS[name].title)
            penalties = pick(
                "Penalties",
                list(PENALTIES),
                default=[base.penalty],
                format_func=lambda name: PENALTIES[name].title,
                disabled=bool(base.exactly),
            )
            frailties = pick(
                "Frailty (joint frailty model only)",
                [True, False],
                default=[True, False],
                format_func=lambda on: "Estimated" if on else "Ignored",
            )
            if st.form_submit_button("Fit these", type="primary"):
                if models and penalties:
                    start(variants(base, models, penalties, frailties or [base.frailty]))
                    space.results["compare-added"] = space.results.get("compare-added", 0) + 1
                    st.rerun()
                else:
                    st.toast("Choose at least one model and one penalty.")
        selecting = " With a penalty the data choose the variables, so you can see what your own list lacks."
        st.caption(
            f"Other settings come from the Model page. The latest {state.MAX_FITS} fits are kept."
            + selecting * bool(base.exactly)
        )
    widgets.notes(space.results.get("compare-notes", []))


def show_roles(comparison: Comparison) -> None:
    table, disputed = comparison.table(), comparison.disputed
    widgets.section("Which variables, in what role")
    if table.empty:
        st.info("No fit picks any variable.")
        return
    if len(comparison.overview) == 1:
        st.markdown("There is one fit so far. Add more to see where they disagree.")
    elif disputed:
        st.markdown(
            f"The fits agree on {count(len(table) - len(disputed), 'variable')} and **disagree on {len(disputed)}**, "
            "listed first. Treat a finding that depends on the choice of model, penalty or patients as uncertain."
        )
    else:
        st.markdown(f"**The fits agree** on {count(len(table), 'variable')}, and on every role.")
    widgets.chart(role_grid(table), "The role of each variable in each fit")
    st.caption(
        "JFM is the joint frailty model, and JSCM the joint scale-change model. Variables that no fit picks are left "
        "out. The fits share their patients, so agreement is not proof."
        + " A prespecified fit counts only for its own variables."
        * any(fit.prespecified for fit in space.fits.values())
    )
    download_csv("Download the comparison", table, "comparison.csv")


def show_effects(comparison: Comparison) -> None:
    effects = comparison.effects
    terms = [term for name in comparison.roles.index for term in effects["label"][effects["variable"] == name].unique()]
    if not terms:
        return
    widgets.section(
        "One effect across the fits",
        "A hollow dot was not confirmed for that outcome. A fit that never selected the variable has no row. "
        "A curve is listed apart from a straight effect, at a low and a high value.",
    )
    term = st.selectbox("Variable", terms, key=state.key("compare-term"), persist_state="session", width=360)
    rows = effects[effects["label"] == term]
    widgets.chart(effects_chart(rows), "The variable's ratios in each fit")
    if rows["measure"].nunique() > 1:
        st.caption(
            "The frailty model (JFM) gives hazard ratios and the scale-change model (JSCM) time-acceleration factors. "
            "Compare their directions, not their sizes."
        )


def show_fits(comparison: Comparison, named: dict[str, Settings]) -> None:
    widgets.section("The fits", "Candidates are the variables on the path at the chosen lambda, before confirmation.")
    st.dataframe(
        comparison.overview.reset_index(),
        hide_index=True,
        column_config={
            "Fit": st.column_config.Column(width=20 + 7 * max(map(len, comparison.overview.index))),
            **dict.fromkeys(["Frailty variance", "Frailty power"], st.column_config.NumberColumn(format="%.2f")),
        },
        placeholder="–",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = named[st.selectbox("Fit", list(named), width=420)]
        if st.button("Use this fit", icon=":material/arrow_forward:", help="Show it on the analysis pages."):
            state.set_settings(chosen)
            st.switch_page("variables.py")
        if st.button("Remove it", icon=":material/delete:"):
            del space.fits[chosen]
            space.results.pop("compare-notes", None)
            space.moved.pop(chosen, None)
            st.rerun()
    if current := [name for name, settings in named.items() if settings == space.settings]:
        st.caption(f"The analysis pages now show: {escape(current[0])}.")


widgets.header("Compare", "Fit the same cohort in several ways, and see which findings hold whichever you choose.")
cohort, space = state.require_cohort(), state.workspace()
add_fits()
subgroups.choose(cohort)
running = jobs.watch(JOB) | jobs.watch(subgroups.JOB)
if space.fits:
    kept = sorted(space.fits, key=lambda one: (one.model, not one.frailty, list(PENALTIES).index(one.penalty)))
    by_hand = [one for one, moved in space.moved.items() if moved.lambda_ != space.fits[one].lambda_]
    names = [name + " · lambda by hand" * (one in by_hand) for one, name in zip(kept, fit_names(kept), strict=True)]
    whole = [space.moved.get(one) or space.fits[one] for one in kept]
    compared = compare_fits([*whole, *subgroups.fits().values()], [*names, *subgroups.fits()])
    show_roles(compared)
    show_effects(compared)
    show_fits(compared, dict(zip(names, kept, strict=True)))
elif not running:
    st.info("No fits yet. Every fit you make of this cohort, here or on the Model page, is kept for comparison.")
