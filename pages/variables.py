"""The variables page."""

from _ui import widgets

widgets.header("Variables", "")
