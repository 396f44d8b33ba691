"""The model page."""

from _ui import widgets

widgets.header("Model", "")
