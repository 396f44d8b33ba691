"""Filling the templates. Whatever is not marked as markup is escaped."""

from datetime import date
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from swjm_core.words import counted, number_text

templates = Environment(
    loader=PackageLoader("swjm_core.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {"counted": counted, "number": number_text}


def render(template: str, **values: Any) -> str:
    today = date.today()
    made = {"today": f"{today.day} {today:%B %Y}", "version": version("swjm-dashboard")}
    return templates.get_template(template).render(made | values)
