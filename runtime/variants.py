"""One kernel's machine code for given facts and a plan: from the cache, or from the compiler."""

from __future__ import annotations

import time

from lanecl.runtime import cache, cl, compiler_pool, machine
from lanecl.runtime.errors import CLError
from lanecl.runtime.log import DEBUG, INFO, LEVEL, log
from lanecl.runtime.shared_object import SharedObject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lanecl.compiler import protocol


class Module:
    """An executable's IR."""

    def __init__(self, ir: bytes) -> None:
        self.ir, self.digest = ir, cache.digest(ir)


class Variant:
    """Loaded code. `seconds` is the time that it took to build."""

    def __init__(self, details: protocol.Variant, seconds: float, path: str | None) -> None:
        self.library = SharedObject(details["code"], details["entry"], path)
        self.digest = cache.digest(details["code"])
        self.details: protocol.Variant = {**details, "code": b""}
        self.seconds = seconds


class Generator:
    """Makes the variants of one kernel."""

    def __init__(self, module: Module, signature: protocol.Kernel) -> None:
        self._module, self._signature = module, signature
        self.key = cache.shared().key(module.digest, signature, machine.isa())

    def load(self, plan: str, facts: protocol.Facts) -> Variant | None:
        """The variant, if the cache has it."""
        store = cache.shared()
        if entry := store.load(store.key(self.key, plan, facts)):
            details, seconds, name = entry
            code = store.read(name)
            if code and _file_name(code) == name:
                variant = Variant({**details, "code": code}, seconds, store.path(name))
                self._log("loaded", plan, facts, variant, DEBUG)
                return variant
        return None

    def build(self, plan: str, facts: protocol.Facts, background: bool = False) -> Variant:
        request: protocol.GenerateRequest = {
            "action": "generate",
            "ir": self._module.ir,
            "kernel": self._signature,
            "facts": facts,
            "plan": plan,
            "isa": machine.isa(),  # type: ignore[typeddict-item]
        }
        start = time.monotonic()
        reply: protocol.GenerateReply = compiler_pool.ask(request, background)
        seconds = time.monotonic() - start
        details = reply.get("variant")
        if not details:
            raise CLError(
                cl.OUT_OF_RESOURCES,
                f"no code could be made for the kernel {self._signature['name']!r}"
                f" (plan {plan}): {reply['log'].strip()}",
            )
        store = cache.shared()
        name = _file_name(details["code"])
        is_stored = store.write(name, details["code"])
        variant = Variant(details, seconds, store.path(name) if is_stored else None)
        if is_stored:
            store.store(store.key(self.key, plan, facts), (variant.details, seconds, name))
        self._log(f"built in {seconds * 1e3:.0f} ms", plan, facts, variant, INFO)
        return variant

    def _log(
        self, event: str, plan: str, facts: protocol.Facts, variant: Variant, level: int
    ) -> None:
        if LEVEL >= level:
            from lanecl.runtime.facts import describe

            reason = variant.details["reason"]
            log(
                f"{self._signature['name']}: {event}: plan {plan}, lanes {variant.details['lanes']}"
                f"{f' ({reason})' if reason else ''}, facts: {describe(self._signature, facts)}",
                level,
            )


def _file_name(code: bytes) -> str:
    """Code is named after its contents, so a file that is in use is never replaced by another."""
    return f"{cache.digest(code).hex()}.so"
