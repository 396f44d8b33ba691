"""The data page."""

from _ui import state, widgets

widgets.header("Data", "")
