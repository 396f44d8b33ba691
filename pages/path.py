"""The path page."""

from _ui import widgets

widgets.header("Path", "")
