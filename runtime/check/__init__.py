"""The runtime's side of checked runs. compiler/check/ adds the checks themselves."""

from __future__ import annotations

from lanecl import settings

KINDS = ("bounds", "barriers", "division", "races")
# The program's own lines, variable names and text, for the reports.
BUILD_OPTIONS = b" -g -gembed-source"


def chosen(text: str) -> list[str]:
    """The checks that a setting asks for. The others rest on bounds, so those are always made."""
    if text in ("", "0"):
        return []
    names = text.split(",")
    if not set(names) <= set(KINDS):
        return list(KINDS)
    return [kind for kind in KINDS if kind in names or kind == "bounds"]


CHECKS = chosen(settings.CHECK.text())
