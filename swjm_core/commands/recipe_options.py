"""Flags for a hospital's tables: which is which, who is in the cohort, and what is made."""

import argparse
import re
from dataclasses import replace
from typing import Any

from swjm_core.cohort.recipe import COLUMNS, SYSTEMS, TABLES, Recipe
from swjm_core.errors import InputError

SIGNS = {">=": "min", "<=": "max", ">": "above", "<": "below"}
PLAIN = (
    "min_age",
    "max_age",
    "discharged_from",
    "discharged_until",
    "lookback",
    "existing_score",
    "stay_id",
    "code_system",
)


def add_long_tables(add: Any) -> None:
    add("--codes", metavar="FILE", help="a long table of diagnosis codes")
    add("--measurements", metavar="FILE", help="a long table of test results")


def add_recipe_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "who is in the cohort", "Follow-up starts at the first stay that meets all."
    ).add_argument
    add("--index-codes", metavar="CODES", help="the stay has one of these, like I50,I11.0 or I20-I25")
    add("--min-age", type=float, metavar="YEARS")
    add("--max-age", type=float, metavar="YEARS")
    add("--discharged-from", metavar="DATE")
    add("--discharged-until", metavar="DATE")
    add(
        "--where",
        dest="conditions",
        action="append",
        metavar="RULE",
        help="COLUMN=VALUE,VALUE or 'COLUMN>=NUMBER'; repeatable",
    )
    add = parser.add_argument_group(
        "codes and measurements", "Tables and columns are proposed when not given."
    ).add_argument
    add("--code-list", action="append", metavar="NAME=CODES", help="a candidate from your own codes; repeatable")
    add("--lookback", type=float, metavar="TIME", help="a result this old is missing (default: no limit)")
    add("--existing-score", metavar="COLUMN", help="a score to compare the model with, which is then no covariate")
    add("--readmission-codes", metavar="CODES", help="with a row for each patient: the first after time 0 is the event")
    add(
        "--table",
        dest="table_parts",
        action="append",
        metavar="PART=NAME",
        help=f"which table is the {', '.join(TABLES)}; or none",
    )
    parts = "; ".join(f"{table}: {', '.join(own)}" for table, own in COLUMNS.items())
    add(
        "--column",
        dest="column_parts",
        action="append",
        metavar="TABLE.PART=COLUMN",
        help=f"repeatable. The parts are {parts}",
    )
    add("--stay-id", metavar="COLUMN", help="the column of the stays that codes refer to")
    add("--emergency", metavar="COLUMN=VALUES", help="the rows of the stays that are emergency visits")
    add("--code-system", choices=SYSTEMS, help="default: from the shape of the codes")


def recipe_from_options(args: argparse.Namespace, saved: Recipe) -> Recipe:
    given = {name: value for name in PLAIN if (value := getattr(args, name)) is not None}
    given |= {
        name: _items(text) for name in ("index_codes", "readmission_codes") if (text := getattr(args, name)) is not None
    }
    if args.emergency:
        column, _, values = args.emergency.partition("=")
        given["emergency"] = (column, _items(values)) if values else column
    columns = {table: dict(own) for table, own in saved.columns.items()}
    for place, column in _pairs("--column", args.column_parts).items():
        table, _, part = place.partition(".")
        columns.setdefault(table, {})[part] = _or_none(column)
    tables = {part: _or_none(name) for part, name in _pairs("--table", args.table_parts).items()}
    lists = {name: _items(codes) for name, codes in _pairs("--code-list", args.code_list).items()}
    return replace(
        saved,
        **given,
        where={**saved.where, **_conditions(args.conditions or [])},
        code_lists={**saved.code_lists, **lists},
        tables={**saved.tables, **tables},
        columns=columns,
    )


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _or_none(name: str) -> str | None:
    return None if name == "none" else name


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    if bad := [text for text in given or () if "=" not in text]:
        raise InputError(f"{flag} takes a name, an equals sign and a value, not '{bad[0]}'.")
    return dict(text.split("=", 1) for text in given or ())


def _conditions(rules: list[str]) -> dict[str, Any]:
    where: dict[str, Any] = {}
    for rule in rules:
        if limit := re.fullmatch(r"([^=]+?) *([<>]=?) *(-?\d*\.?\d+)", rule):
            earlier = where.get(limit[1])
            where[limit[1]] = (earlier if isinstance(earlier, dict) else {}) | {SIGNS[limit[2]]: float(limit[3])}
        else:
            where |= {column.strip(): _items(values) for column, values in _pairs("--where", [rule]).items()}
    return where
