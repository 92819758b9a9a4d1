"""The ways to compile a kernel: "general", "scalar", or "tuned" followed by any "+option"."""

from __future__ import annotations

from lanecl.hints import NamedTuple

OPTIONS = {
    "single": "one work-item at a time, with its own loops and straight code vectorised",
    "half": "half as many lanes in a vector",
    "packed": "as many lanes as a vector has bytes",
    "wide": "twice as many vectors at once",
    "narrow": "half as many vectors at once",
    "flat": "vectors from one row of a group only",
    "inserts": "gathers and scatters as an access for each lane",
    "gathers": "gathers as the processor's own instruction",
    "unfetched": "no prefetching",
    "unrolled": "loops unrolled four times, so that each lane can load several elements at once",
    "cautious": "no guesses about lanes that agree",
    "inorder": "no loop is interchanged or blocked",
    "streaming": "stores bypass the caches",
    "cached": "no store bypasses the caches",
    "interleaved": "local arrays of vectors or structs are not split into planes",
    "undivided": "a loop with many sums runs once, for all of them",
    "unexchanged": "lanes along x, even where addresses are consecutive along y or z",
    "lanes": "lanes, even where the compiler expects width 1 to be faster",
}


class Plan(NamedTuple):
    name: str
    tuned: bool
    options: frozenset[str]

    @staticmethod
    def named(name: str) -> Plan:
        kind, *options = name.split("+")
        if kind not in ("general", "scalar", "tuned") or not OPTIONS.keys() >= set(options):
            raise ValueError(f"there is no plan {name!r}; the options are {', '.join(OPTIONS)}")
        return Plan(name, kind == "tuned", frozenset(options + ["single"] * (kind == "scalar")))

    def has(self, option: str) -> bool:
        return option in self.options

    def plus(self, option: str) -> Plan:
        """Under the same name."""
        return self._replace(options=self.options | {option})

    @property
    def lane_bits(self) -> int:
        return 8 if self.has("packed") else 64 if self.has("half") else 32

    @property
    def unrolling(self) -> str:
        return "partial" if self.has("unrolled") else "full" if self.tuned else "little"
