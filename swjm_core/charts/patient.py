"""One patient's risk curves, and what makes them differ from the average patient's.

These are redrawn at every keystroke, so they are plain Vega-Lite: building them with Altair costs more than the page.
"""

import math
from typing import Any

import numpy as np

from swjm_core.charts.theme import GREY, INK, OUTCOME_COLOURS, SCENARIO_COLOURS, ratio_ticks, time_title
from swjm_core.display.forecast import BASELINE, Forecast, Outlook
from swjm_core.display.wording import ratio_text
from swjm_core.models.catalog import OUTCOMES
from swjm_core.prediction.caseload import HISTORY_BAR
from swjm_core.words import counted, named

Spec = dict[str, Any]

MAX_BARS = 12
NAME_LENGTH = 22
DASHES = ([1, 0], [7, 4], [2, 3], [10, 3, 2, 3])
TOPS = (0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 1.0)


def shows_cohort(forecast: Forecast) -> bool:
    """The cohort's curves start at time 0, and would clutter a comparison."""
    return not (forecast.history or forecast.scenarios)


def risk_chart(forecast: Forecast, outcome: str) -> Spec:
    """A line for each outlook, marked at the horizon with its interval. Both outcomes' charts share their axes."""
    lines: list[Spec] = []
    marks: list[Spec] = []
    for outlook, own in zip(forecast.outlooks, _colours(outcome), strict=False):
        lines.append(_line(outlook.name, forecast.times, outlook.curves[outcome]))
        if (figure := forecast.figure(f"{outcome}_risk", outlook)).known:
            limits = {} if math.isnan(figure.low) else {"low": figure.low, "high": figure.high}
            marks.append(
                {"name": outlook.name, "time": forecast.horizon, "risk": figure.value, "colour": own, **limits}
            )
    highest = np.fmax.reduce([curve for own in forecast.outlooks for curve in own.curves.values()], None, initial=0)
    top = next(top for top in TOPS if top >= min(max([1.15 * highest, *(m.get("high", 0) for m in marks)]), 1))
    unit, end = forecast.estimate.time_unit, float(forecast.times[-1])
    title = time_title(unit).replace("Time", "Time from now" if forecast.history else "Time")
    x = _quantity("time", title, [0, end], tickCount=4)
    y = _quantity("risk", None, [0, top], tickCount=5, format=".1~%")
    colour = _by_outlook(forecast, _colours(outcome))
    tooltip = [
        {"field": "name", "title": "Case"},
        {"field": "time", "type": "quantitative", "format": ".3~r", "title": "Time"},
        {"field": "risk", "type": "quantitative", "format": ".1%", "title": "Risk"},
    ]
    dash = _by_outlook(forecast, DASHES)
    layers = [
        _lines(lines, {"strokeWidth": 3}, x=x, y=y, color=colour, strokeDash=dash, tooltip=tooltip),
        _layer(
            [mark for mark in marks[:1] if "low" in mark and not forecast.scenarios],
            {"type": "rule", "strokeWidth": 2, "color": OUTCOME_COLOURS[outcome]},
            x=x,
            y=y | {"field": "low"},
            y2={"field": "high"},
        ),
        _layer(
            marks,
            {"type": "circle", "size": 110, "opacity": 1},
            x=x,
            y=y,
            fill={"field": "colour", "scale": None},
            tooltip=tooltip,
        ),
    ]
    if shows_cohort(forecast):
        faint = {"color": GREY, "strokeWidth": 1, "opacity": 0.4, "clip": True}
        layers.insert(0, _lines(_cohort_lines(forecast, outcome), faint, x=x, y=y, detail={"field": "name"}))
    return _finish(layers, 240, f"Risk of {outcome}", OUTCOME_COLOURS[outcome])


def _line(name: str, times: Any, risks: Any) -> Spec:
    known = ~np.isnan(risks)
    return {"name": name, "time": times[known].tolist(), "risk": risks[known].astype(float).round(6).tolist()}


def _cohort_lines(forecast: Forecast, outcome: str) -> list[Spec]:
    """The middle of each tenth of the cohort, by risk. A line ends where it last rises."""
    spread = forecast.estimate.risk_spread
    count = np.searchsorted(spread.times, forecast.times[-1]) + 1
    lines = []
    for tenth, risks in enumerate(spread.quantiles[OUTCOMES.index(outcome), 5::10]):
        kept = slice(min(count, np.nan_to_num(risks).argmax() + 1) - 1, None, -2)
        lines.append(_line(str(tenth), spread.times[kept], risks[kept]))
    return lines


def contribution_chart(forecast: Forecast, outcome: str) -> Spec | None:
    """A bar per variable against the average patient, and under it one for each scenario that moved it.

    None if there is no bar to draw. Both outcomes' charts share their axis.
    """
    bars = contribution_bars(forecast, outcome)
    if not bars:
        return None
    logs = [log for own in forecast.outlooks for parts in own.contributions.values() for log in parts.values()]
    widest = math.exp(min(max(map(abs, [*logs, *(bar["log"] for bar in bars)])), 50))
    domain, ticks = ratio_ticks(1 / widest, widest, 5)
    title = forecast.ratio_name.capitalize()
    x = _quantity("ratio", title, domain, values=ticks, format="~g", grid=True, labelFlush=False)
    x["scale"] |= {"type": "log", "clamp": True}
    labels = {"labelExpr": "slice(datum.label, 4)", "labelLimit": 210, "labelColor": INK, "labelOverlap": False}
    y = {"field": "label", "type": "nominal", "title": None, "axis": labels}
    tooltip = [{"field": "name", "title": "Case"}, {"field": "value", "title": "Value"}]
    layers = [
        _layer(
            bars,
            {"type": "bar", "size": 14, "cornerRadius": 2},
            x=x,
            x2={"datum": 1},
            y=y,
            color=_by_outlook(forecast, _colours(outcome))
            | ({} if any(bar["name"] != BASELINE for bar in bars) else {"legend": None}),
            tooltip=[*tooltip, {"field": "text", "title": "Effect"}],
        ),
        _layer([{"ratio": 1}], {"type": "rule", "color": GREY, "strokeWidth": 1.2}, x=x),
        _layer(
            bars,
            {"type": "text", "align": "left", "color": INK, "fontSize": 12, "x": {"expr": "width + 6"}},
            y=y,
            text={"field": "text"},
        ),
    ]
    return _finish(layers, 24 * len(bars), outcome.capitalize(), OUTCOME_COLOURS[outcome])


def contribution_bars(forecast: Forecast, outcome: str) -> list[Spec]:
    """Those that moved first, then the largest. Those that do not fit share a bar, and so do unknown values."""
    first = forecast.baseline
    logs = first.contributions[outcome]
    changed = {own.name for scenario in forecast.scenarios for own in scenario.entries if own.changed}
    shown = [own for own in first.entries if any(o.contributions[outcome][own.name] for o in forecast.outlooks)]
    unknown = [own.name for own in shown if own.unknown and own.name not in changed]
    ranked = [own.name for own in shown if own.name not in unknown]
    ranked.sort(key=lambda name: (name not in changed, -abs(logs[name])))
    room = len(ranked) if len(ranked) <= MAX_BARS else max(MAX_BARS - 1, len(changed))

    bars = _shared_bars(forecast, outcome, [HISTORY_BAR], HISTORY_BAR) if forecast.history else []
    for name in ranked[:room]:
        bars += [_bar(own, outcome, name, own is not first) for own in _that_differ(forecast, outcome, [name])]
    for names, noun in ((ranked[room:], "other value"), (unknown, "unknown value")):
        if names:
            bars += _shared_bars(forecast, outcome, names, counted(len(names), noun))
    for row, bar in enumerate(bars):  # the number in front keeps labels apart and in order, and is not drawn
        ratio = math.exp(min(max(bar["log"], -200), 200))
        bar |= {"label": f"{row:04}{bar['label']}", "ratio": ratio, "text": f"×{ratio_text(ratio)}"}
    return bars


def _that_differ(forecast: Forecast, outcome: str, names: list[str]) -> list[Outlook]:
    """The baseline, and the scenarios in which those contributions are not the baseline's."""
    first = forecast.baseline
    was = _log(first, outcome, names)
    return [first, *(own for own in forecast.scenarios if abs(_log(own, outcome, names) - was) > 1e-9)]


def _log(outlook: Outlook, outcome: str, names: list[str]) -> float:
    return sum(outlook.contributions[outcome][name] for name in names)


def _bar(outlook: Outlook, outcome: str, name: str, moved: bool) -> Spec:
    text = next(own.text for own in outlook.entries if own.name == name)
    short = name if len(name) <= NAME_LENGTH else f"{name[: NAME_LENGTH - 1].rstrip()}…"
    label = f"if {text}" if moved else f"{short}: {text}"
    return {"name": outlook.name, "label": label, "value": f"{name}: {text}", "log": _log(outlook, outcome, [name])}


def _shared_bars(forecast: Forecast, outcome: str, names: list[str], label: str) -> list[Spec]:
    """A scenario moves the bar of the unknown values too, because they are guessed from the known ones."""
    return [
        {
            "name": own.name,
            "label": label if own is forecast.baseline else f"if {own.name}",
            "value": named(names),
            "log": _log(own, outcome, names),
        }
        for own in _that_differ(forecast, outcome, names)
    ]


def _colours(outcome: str) -> list[str]:
    return [OUTCOME_COLOURS[outcome], *SCENARIO_COLOURS]


def _by_outlook(forecast: Forecast, looks: Any) -> Spec:
    names = [outlook.name for outlook in forecast.outlooks]
    legend = (
        {"title": None, "orient": "bottom", "columns": 2, "labelLimit": 130, "symbolSize": 250}
        if forecast.scenarios
        else None
    )
    scale = {"domain": names, "range": list(looks[: len(names)])}
    return {"field": "name", "type": "nominal", "scale": scale, "legend": legend}


def _quantity(field: str, title: str | None, domain: list[float], **axis: Any) -> Spec:
    scale = {"domain": domain, "nice": False}
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": axis}


def _layer(rows: list[Spec], mark: Spec, **encoding: Any) -> Spec:
    return {"data": {"values": rows}, "mark": mark, "encoding": encoding}


def _lines(lines: list[Spec], look: Spec, **encoding: Any) -> Spec:
    return _layer(lines, {"type": "line", **look}, **encoding) | {"transform": [{"flatten": ["time", "risk"]}]}


def _finish(layers: list[Spec], height: int, title: str, colour: str) -> Spec:
    return {
        "layer": [layer for layer in layers if layer["data"]["values"]],
        "width": 600,
        "height": height,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "title": {"text": title, "color": colour, "anchor": "start", "fontSize": 15},
    }
