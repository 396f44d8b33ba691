"""A forecast's figures as HTML, for the page and for paper. Users' text is escaped here."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from swjm_core.charts.icons import icon_array
from swjm_core.charts.theme import GREY, OUTCOME_COLOURS, SCENARIO_COLOURS
from swjm_core.display.forecast import OVERLAP, TITLES, Forecast, Outlook
from swjm_core.display.frequencies import (
    EXPECTED,
    difference_interval_text,
    difference_text,
    in_hundred,
    interval_text,
    percentile_text,
    value_text,
)

STYLE = f"""
.wi-sentence {{ font-size: 1.35em; font-weight: 600; line-height: 1.35; margin: 0 0 .7em; }}
.wi-cards {{ display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 13em), 1fr)); gap: .8em; }}
.wi-card {{ border: 1px solid {GREY}55; border-radius: .5em; padding: .8em 1em; break-inside: avoid; }}
.wi-card img {{ display: block; width: 100%; max-width: 30em; margin: .5em 0 .6em; }}
.wi-title {{ font-weight: 600; }}
.wi-count {{ font-size: 2.2em; font-weight: 700; line-height: 1.15; }}
.wi-count small {{ font-size: .48em; font-weight: 400; }}
.wi-fine {{ font-size: .875em; opacity: .8; font-weight: 400; }}
.wi-rest {{ margin-top: .7em; }}
.wi-scroll {{ overflow-x: auto; }}
.wi-table {{ width: 100%; border-collapse: collapse; font-size: .95em; font-variant-numeric: tabular-nums; }}
.wi-table :is(th, td) {{ text-align: left; vertical-align: top; padding: .5em .8em .5em 0; border: 0; }}
.wi-table tr {{ border-bottom: 1px solid {GREY}55; break-inside: avoid; }}
.wi-table th {{ font-weight: 600; overflow-wrap: break-word; }}
"""


def cards(forecast: Forecast) -> str:
    """The baseline at the chosen horizon: a sentence, an icon array for each outcome, and the other measures."""
    history = f"<div>{escape(forecast.history_text)}:</div>" if forecast.history else ""
    rest = []
    if (neither := forecast.figure("event_free")).known:
        rest.append(f"Alive and not readmitted: <b>{in_hundred(neither.value)} of 100</b>")
        rest[-1] += _in_brackets(interval_text("event_free", neither))
    if (expected := forecast.figure(EXPECTED)).known:
        rest.append(f"Expected readmissions per patient: <b>{value_text(EXPECTED, expected.value)}</b>")
        rest[-1] += _in_brackets(interval_text(EXPECTED, expected))
    return (
        f'{history}<p class="wi-sentence">{escape(forecast.sentence())}</p>'
        f'<div class="wi-cards">{"".join(_card(forecast, outcome) for outcome in forecast.outcomes)}</div>'
        f'<div class="wi-rest">{"<br>".join(rest)}</div>{fine(OVERLAP if len(forecast.outcomes) > 1 else "")}'
    )


def _card(forecast: Forecast, outcome: str) -> str:
    measure, colour = f"{outcome}_risk", f'style="color: {OUTCOME_COLOURS[outcome]}"'
    figure, title = forecast.figure(measure), f"{TITLES[measure]} {escape(forecast.period)}"
    body = "<p>No figure: this lies beyond the cohort's follow-up.</p>"
    if figure.known:
        words, _, number = in_hundred(figure.value).rpartition(" ")
        interval = interval_text(measure, figure)
        picture = b64encode(icon_array(figure.value, outcome).encode()).decode()
        body = (
            f'<div class="wi-count"><small>{words}</small> <span {colour}>{number}</span> <small>of 100</small></div>'
            f'<img src="data:image/svg+xml;base64,{picture}" alt="{in_hundred(figure.value)} of 100 figures coloured">'
            f"<div>Risk <b>{value_text(measure, figure.value)}</b>{_in_brackets(interval)}</div>"
            f"{fine(percentile_text(forecast.baseline.percentiles[outcome]))}"
        )
    return f'<div class="wi-card"><div class="wi-title" {colour}>{title}</div>{body}</div>'


def comparison(forecast: Forecast) -> str:
    """A row for the baseline and each scenario at the chosen horizon, with the differences."""
    rows = [[forecast.baseline.name, *(_value(forecast, measure, forecast.horizon) for measure in forecast.measures)]]
    for scenario, colour in zip(forecast.scenarios, SCENARIO_COLOURS, strict=False):
        name = f'<span style="color: {colour}">●</span> {escape(scenario.name)}'
        changes = fine(escape(scenario.changes or "Nothing differs yet"))
        rows.append([name + changes, *(_difference(forecast, measure, scenario) for measure in forecast.measures)])
    return table([escape(forecast.period.capitalize()), *(TITLES[measure] for measure in forecast.measures)], rows)


def horizon_table(forecast: Forecast) -> str:
    """The baseline at every horizon."""
    rows = (
        [escape(name), *(_value(forecast, measure, time) for measure in forecast.measures)]
        for time, name in forecast.horizons.items()
    )
    return table(["In the next" if forecast.history else "By", *(TITLES[m] for m in forecast.measures)], rows)


def table(titles: list[str], rows: Iterable[list[str]]) -> str:
    """Cells are HTML already. The first of each row is its heading."""
    head = "".join(f'<th scope="col">{title}</th>' for title in titles)
    body = "".join(f'<tr><th scope="row">{row[0]}</th><td>{"</td><td>".join(row[1:])}</td></tr>' for row in rows)
    whole = f'<table class="wi-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    return f'<div class="wi-scroll">{whole}</div>'


def _value(forecast: Forecast, measure: str, time: float) -> str:
    figure = forecast.baseline.figures[measure][time]
    return f"<b>{value_text(measure, figure.value)}</b>{fine(interval_text(measure, figure))}"


def _difference(forecast: Forecast, measure: str, scenario: Outlook) -> str:
    figure = forecast.figure(measure, scenario)
    change = f"<div>{difference_text(measure, figure)}</div>" if figure.known else ""
    return f"<b>{value_text(measure, figure.value)}</b>{change}{fine(difference_interval_text(measure, figure))}"


def _in_brackets(interval: str) -> str:
    return f' <span class="wi-fine">(95% interval {interval})</span>' if interval else ""


def fine(text: str) -> str:
    return f'<div class="wi-fine">{text}</div>' if text else ""
