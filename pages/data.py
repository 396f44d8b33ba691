"""The data page."""

from _ui import widgets

widgets.header("Data", "")
