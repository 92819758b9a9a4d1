"""Names the plans that might beat the tuned one, the most promising first.

Short runs time only the first few, and a plan that would give the same code is left out.
"""

from __future__ import annotations

from lanecl.compiler.backend.bodies import Body
from lanecl.compiler.backend.entry import Entry, Recipe
from lanecl.compiler.backend.streaming import WORTH_TRYING
from lanecl.compiler.backend.tiling import weighted
from lanecl.compiler.ir.types import DOUBLE
from lanecl.compiler.ir.values import ACCESSES

# Above this share of lane-by-lane accesses among the vector operations, lanes may not pay.
MOSTLY_SCATTERED = 0.12


def alternatives(recipe: Recipe, entry: Entry) -> list[str]:
    if recipe.lanes == 1:
        return []
    bodies, geometry = entry.bodies, entry.geometry
    scattered = _scattered_share(bodies)
    room = (geometry.width or 1 << 20) * (geometry.height or 1)
    vectors = [body.tile.parts * body.tile.rows for body in bodies]
    types = {each.type for body in bodies for each in body.shapes.flow.function.instructions()}
    worthwhile = {
        "single": scattered > MOSTLY_SCATTERED,
        "cached" if entry.streaming else "streaming": entry.streamed_bytes >= WORTH_TRYING,
        "wide": 2 * min(vectors) * recipe.lanes <= room,
        "narrow": max(vectors) > 1,
        "inserts": scattered > 0 and recipe.target.prefers_gathers,
        "unfetched": entry.prefetches,
        "flat": any(body.tile.rows > 1 for body in bodies),
        "half": recipe.target.mask_registers or (DOUBLE in types and recipe.lanes > 4),
        "inorder": entry.interchanged,
        "cautious": any(body.shapes.guesses for body in bodies),
    }
    return [f"tuned+{option}" for option, wanted in worthwhile.items() if wanted]


def _scattered_share(bodies: list[Body]) -> float:
    scattered = total = 0
    for _, shapes, _ in bodies:
        for each, weight in weighted(shapes.flow):
            if each.op in ACCESSES and shapes(each.address).offsets is None:
                scattered += weight
            total += weight * (shapes(each).offsets is None)
    return scattered / max(total, 1)
