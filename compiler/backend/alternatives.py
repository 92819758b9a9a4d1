"""Names the plans that might beat the tuned one, the most promising first."""

from __future__ import annotations

from lanecl.compiler.backend.entry import Entry, Recipe
from lanecl.compiler.backend.streaming import WORTH_TRYING
from lanecl.compiler.backend.work_item import WorkItem


def alternatives(item: WorkItem, recipe: Recipe, entry: Entry) -> list[str]:
    options = ["single", "wide", "narrow"]
    if entry.streamed_bytes >= WORTH_TRYING:
        options.insert(0, "cached" if entry.streaming else "streaming")
    return [f"tuned+{option}" for option in options] if recipe.lanes > 1 else []
