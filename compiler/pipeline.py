"""Runs a back end's list of passes, times them, and lets tools and tests look after each."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterable

from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.printer import print_function
from lanecl.compiler.ir.values import Function
from lanecl.compiler.ir.verifier import verify
from lanecl.hints import Generic, TypeVar

Kind = TypeVar("Kind", bound="Code")


class Code:
    """What passes work on. Each back end adds what its own passes tell each other."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.functions: list[Function] = []  # those being worked on outside the module, if any
        self.changed_by: set[str] = set()  # the passes that returned true
        self.seconds: dict[str, float] = defaultdict(float)  # of the processor, for each pass

    def text(self) -> str:
        return "\n".join(map(print_function, self.functions)) or self.module.text()

    def verify(self) -> None:
        for function in self.functions:
            verify(function)


Watcher = Callable[[str, Code], None]  # is called after each pass, even one that does not apply


class Pass(Generic[Kind]):
    def __init__(
        self, run: Callable[[Kind], object], when: Callable[[Kind], object] | None = None
    ) -> None:
        self.name, self.run, self.applies = run.__name__, run, when or bool


class FunctionPass(Pass[Kind]):
    """One that takes a single function, and is given each in turn."""

    def __init__(
        self, run: Callable[[Function], object], when: Callable[[Kind], object] | None = None
    ) -> None:
        super().__init__(lambda code: any([run(each) for each in code.functions]), when)
        self.name = run.__name__


def run_passes(passes: Iterable[Pass[Kind]], code: Kind, watch: Watcher | None = None) -> None:
    for each in passes:
        if each.applies(code):
            start = time.thread_time()
            if each.run(code):
                code.changed_by.add(each.name)
            code.seconds[each.name] += time.thread_time() - start
        if watch:
            watch(each.name, code)
