"""The patient page."""

from _ui import widgets

widgets.header("Patient", "")
