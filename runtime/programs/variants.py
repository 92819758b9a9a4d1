"""One kernel's machine code for given facts and a plan: from the cache, or from the compiler."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.hints import Any, Callable, Protocol
from lanecl.runtime import cl
from lanecl.runtime.devices.capabilities import Capabilities
from lanecl.runtime.errors import CLError
from lanecl.runtime.ffi import ffi
from lanecl.runtime.log import DEBUG, INFO, LEVEL, log
from lanecl.runtime.objects.resource import address_of
from lanecl.runtime.programs import cache, compiler_pool, tallies


class Loaded(Protocol):
    """Code that stays loaded as long as this object lives."""

    entry: int


class Module:
    """An executable's IR, and what its kernels need of the device."""

    def __init__(
        self,
        ir: bytes,
        capabilities: Capabilities,
        load_code: Callable[[bytes, str, str | None], Loaded],
        launch_class: Any,
    ) -> None:
        self.ir, self.target, self.digest = ir, capabilities.target, cache.digest(ir)
        self.capabilities, self.load_code, self.launch_class = capabilities, load_code, launch_class


class Variant:
    """Loaded code. `seconds` is the CPU time that it took to build."""

    def __init__(
        self, module: Module, plan: str, details: protocol.Variant, seconds: float, path: str | None
    ) -> None:
        self._library = module.load_code(details["code"], details["entry"], path)
        self.digest = cache.digest(details["code"])
        self.details: protocol.Variant = {**details, "code": b""}
        self.plan, self.seconds = plan, seconds
        self.native = native = ffi.new("struct variant *")
        native.entry, native.lanes = self._library.entry, details["lanes"]
        native.may_wait, native.span_items = details["may_wait"], details["span_items"]
        native.lane_axis = details["lane_axis"]
        native.scratch_fixed = details["scratch_fixed"]
        native.scratch_per_item = details["scratch_per_item"]
        native.awaits_previous_grid = details.get("awaits_previous_grid", False)
        native.groups_per_block = details.get("groups_per_block", (1, 1, 1))
        native.items_per_thread = details.get("items_per_thread", (1, 1, 1))
        native.is_reversible = details.get("is_reversible", False)
        native.stack_bytes = details["stack_bytes"]
        native.flushes_denormals = details["flushes_denormals"]
        self.identity = address_of(native)


class Generator:
    """Makes the variants of one kernel, and keeps them loaded."""

    def __init__(self, module: Module, signature: protocol.Kernel, checks: list[str]) -> None:
        self._module, self._signature, self._checks = module, signature, checks
        self.key = cache.shared().key(module.digest, signature, module.target, checks)
        self._loaded: dict[str, Variant] = {}

    def get(
        self, plan: str, facts: protocol.Facts, background: bool = False, low_priority: bool = False
    ) -> Variant:
        if variant := self.load(plan, facts):
            return variant
        from lanecl.runtime.programs.build_locks import build_once

        key = cache.shared().key(self.key, plan, facts)
        return build_once(
            key,
            lambda: self.load(plan, facts),
            lambda: self._build(plan, facts, background, low_priority),
            background,
        )

    def load(self, plan: str, facts: protocol.Facts) -> Variant | None:
        """The variant, if it needs no build."""
        if "few_items" in facts and (variant := self.load(plan, _for_any_count(facts))):
            return variant
        store = cache.shared()
        key = store.key(self.key, plan, facts)
        if key not in self._loaded and (entry := store.load(key)):
            details, seconds, name = entry
            code = store.read(name)
            if code and _file_name(code) == name:
                details["code"] = code
                variant = Variant(self._module, plan, details, seconds, store.path(name))
                self._log("loaded", facts, variant, DEBUG)
                self._keep(key, facts, variant)
        if key not in self._loaded and (reply := store.load(_reply_key(key))):
            if reply.get("variant"):
                self._store(plan, facts, reply, "loaded", DEBUG)
            store.forget(_reply_key(key))
        if key not in self._loaded and plan == "general" and "local_size" in facts:
            return self.load(plan, _for_more_groups(facts))  # it has been running such launches
        return self._loaded.get(key)

    def _request(self, plan: str, facts: protocol.Facts) -> protocol.GenerateRequest:
        return {
            "action": "generate",
            "ir": self._module.ir,
            "kernel": self._signature,
            "facts": facts,
            "plan": plan,
            "checks": self._checks,
            "isa": self._module.target,
        }

    def _build(
        self, plan: str, facts: protocol.Facts, background: bool, low_priority: bool
    ) -> Variant:
        request, store = self._request(plan, facts), cache.shared()
        request["low_priority"] = low_priority
        reply_key = _reply_key(store.key(self.key, plan, facts))
        if path := background and store.reserve(reply_key):
            request["reply_file"] = path, reply_key
        reply = compiler_pool.ask(request, background)
        if not reply.get("variant"):
            if path:
                store.forget(reply_key)
            raise CLError(
                cl.OUT_OF_RESOURCES,
                f"no code could be made for the kernel {self._signature['name']!r}"
                f" (plan {plan}): {reply['log'].strip()}",
            )
        variant = self._store(plan, facts, reply, f"built in {reply['seconds'] * 1e3:.0f} ms", INFO)
        if path:
            store.forget(reply_key)
        return variant

    def _store(
        self, plan: str, facts: protocol.Facts, reply: Any, event: str, level: int
    ) -> Variant:
        details = reply["variant"]
        facts = facts if details["is_baseline"] else _for_any_count(facts)
        store, seconds = cache.shared(), reply["seconds"]
        name = _file_name(details["code"])
        is_stored = store.write(name, details["code"])
        variant = Variant(
            self._module, plan, details, seconds, store.path(name) if is_stored else None
        )
        key = store.key(self.key, plan, facts)
        if is_stored:
            store.store(key, (variant.details, seconds, name))
        if is_stored and details["is_baseline"]:  # it is what the plan "scalar" would give
            scalar = {**variant.details, "is_baseline": False, "reason": ""}
            store.store(
                store.key(self.key, "scalar", _for_any_count(facts)), (scalar, seconds, name)
            )
        self._log(event, facts, variant, level)
        return self._keep(key, facts, variant)

    def _keep(self, key: str, facts: protocol.Facts, variant: Variant) -> Variant:
        if tallies.FOLDER:
            request = self._request(variant.plan, facts)
            tallies.attach(variant.native, variant.details, request, self._module.digest.hex())
        return self._loaded.setdefault(key, variant)

    def _log(self, event: str, facts: protocol.Facts, variant: Variant, level: int) -> None:
        if level <= LEVEL:
            from lanecl.runtime.programs.facts import describe

            reason = variant.details["reason"]
            log(
                f"{self._signature['name']}: {event}: plan {variant.plan},"
                f" lanes {variant.details['lanes']}"
                f"{f' ({reason})' if reason else ''}, facts: {describe(self._signature, facts)}",
                level,
            )


def _reply_key(key: str) -> str:
    """Where the compiler leaves the reply to a background build, in case the application ends."""
    return f"{key}-reply"


def _for_more_groups(facts: protocol.Facts) -> protocol.Facts:
    rest = facts.copy()
    if not rest.pop("few_groups", None):
        del rest["local_size"]
    return rest


def _for_any_count(facts: protocol.Facts) -> protocol.Facts:
    rest = facts.copy()
    rest.pop("few_items", None)
    return rest


def _file_name(code: bytes) -> str:
    """Code is named after its contents, so a file that is in use is never replaced by another."""
    return f"{cache.digest(code).hex()}.so"
