"""The Python side of code.h: a compiled kernel's routes, and its log of launches."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.hints import Any, Sequence
from lanecl.runtime import cl
from lanecl.runtime.errors import require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.resource import Resource
from lanecl.runtime.programs.variants import Module, Variant

# Its variant's identity, its traits, its work-items, its time in ns and its bytes.
LoggedLaunch = tuple[int, int, int, int, bytes]

_LOG_LAUNCHES = 256
_LOG_WORDS = 1 << 14


class Route:
    """Leads the launches of which `facts` are true to variants, which must outlive it."""

    def __init__(self, facts: protocol.Facts, rank: int) -> None:
        self._guards = ffi.new("struct guard[]", _guards(facts))
        self.native = native = ffi.new("struct route *")
        native.needed_traits, native.rank = _traits(facts), rank
        native.guards, native.guard_count = self._guards, len(self._guards)

    def fill(self, turns: list[Variant], logged_from_ns: int, cpu_clock_from_ns: int) -> None:
        table = [variant.native for variant in turns]
        lib.route_fill(self.native, table, len(table), logged_from_ns, cpu_clock_from_ns)

    def limit(self, ns: int, successor: Variant | None = None) -> None:
        lib.route_limit(self.native, ns, successor.native if successor else ffi.NULL)

    def close(self) -> None:
        """A later route must cover its launches."""
        lib.route_close(self.native)


class Code(Resource):
    """Shared by all kernel objects of one function, program and device. Launches pin it."""

    def __init__(self, module: Module, signature: protocol.Kernel, program_data: int) -> None:
        super().__init__(ffi.new("struct code *"))
        self.signature = signature
        self.checked: protocol.Checked | None = None
        self.may_wait = False  # any of its variants
        self.data_bytes = 0
        self.blocks: Sequence[Code] = ()  # of its program, if it may enqueue them
        self.blank_kernel: Any = None  # for Kernel
        self._routes: list[Route] = []
        self._log: Any = None
        self.started_ns = 0  # the run time of all kernels at its first launch
        native = self.native
        limits = module.capabilities
        native.launch_class, native.local_limit = module.launch_class, limits.local_memory_bytes
        native.group_limit, native.group_depth_limit = limits.max_group_size, limits.max_group_depth
        native.time_weight = limits.time_weight
        native.notes_alignment = not limits.shares_host_memory
        native.program_data, native.local_bytes = program_data, signature["local_bytes"]
        native.word_count = (protocol.LAUNCH_ARGUMENTS + signature["argument_bytes"] + 7) // 8

    def prepare(self, launch: bytes, traits: int) -> None:
        """Adds a route for this launch, or raises. Called when there is none."""
        raise NotImplementedError

    def cover(self, command: Any) -> None:
        """Sees to it that a new launch has a variant."""
        if not lib.command_launch_has_variant(command):
            data = bytes(ffi.buffer(lib.command_launch(command), 8 * self.native.word_count))
            self.prepare(data, lib.command_launch_traits(command))
            is_covered = lib.command_launch_has_variant(command)
            require(is_covered, cl.OUT_OF_RESOURCES, "no code could be made for this launch")

    def covers(self, launch: bytes, traits: int) -> bool:
        words = ffi.new("uint64_t[]", self.native.word_count)
        ffi.memmove(words, launch, min(len(launch), ffi.sizeof(words)))
        return bool(lib.code_covers(self.native, words, traits))

    def add_route(self, route: Route) -> None:
        """It must have been filled."""
        self._routes.append(route)
        lib.code_add_route(self.native, route.native)

    def start_log(self) -> None:
        """Call it before the first route is added."""
        self.started_ns = lib.code_total_ns()
        entry_words = lib.LOG_HEADER_WORDS + self.native.word_count
        capacity = max(min(_LOG_LAUNCHES, _LOG_WORDS // entry_words), 4)
        self._log = ffi.new("uint64_t[]", capacity * entry_words)
        self.native.log_capacity, self.native.log = capacity, self._log

    def watch(self, ns: int) -> None:
        lib.code_watch(self.native, ns)

    def take_log(self) -> tuple[list[LoggedLaunch], int]:
        """The latest logged launches, and the time of all of them since the last call."""
        copy, ns = ffi.new("uint64_t[]", len(self._log)), ffi.new("uint64_t *")
        count = lib.code_take_log(self.native, copy, ns)
        header, length = lib.LOG_HEADER_WORDS, lib.LOG_HEADER_WORDS + self.native.word_count
        words = memoryview(ffi.buffer(copy)).cast("Q")
        launches: list[Any] = [
            (*words[start : start + header], words[start + header : start + length].tobytes())
            for start in range(0, count * length, length)
        ]
        return launches, ns[0]


def _traits(facts: protocol.Facts) -> int:
    traits = 0 if facts.get("large_ids") else lib.TRAIT_SMALL_IDS
    if facts.get("uniform_groups"):
        traits |= lib.TRAIT_UNIFORM_GROUPS
    if facts.get("few_groups"):
        traits |= lib.TRAIT_FEW_GROUPS
    if facts.get("many_groups"):
        traits |= lib.TRAIT_MANY_GROUPS
    if facts.get("few_items"):
        traits |= lib.TRAIT_FEW_ITEMS
    if facts.get("disjoint"):
        traits |= lib.TRAIT_DISJOINT
    if facts.get("aligned"):
        traits |= lib.TRAIT_ALIGNED
    return traits


def _guards(facts: protocol.Facts) -> list[tuple[int, int, int]]:
    """The facts about a launch's bytes, as (index, mask, value) of its words."""
    known = {
        protocol.LAUNCH_ARGUMENTS + offset: value
        for offset, value in facts.get("constants", {}).items()
    }
    for start, sizes in (
        (protocol.LAUNCH_GLOBAL_SIZE, facts.get("global_size")),
        (protocol.LAUNCH_LOCAL_SIZE, facts.get("local_size")),
        (protocol.LAUNCH_GLOBAL_OFFSET, (0, 0, 0) if facts.get("zero_offset") else None),
    ):
        if sizes:
            known[start] = b"".join(size.to_bytes(8, "little") for size in sizes)
    words: dict[int, tuple[int, int]] = {}
    for start, data in known.items():
        for position, byte in enumerate(data, start):
            mask, value = words.get(position // 8, (0, 0))
            shift = position % 8 * 8
            words[position // 8] = mask | 0xFF << shift, value | byte << shift
    return [(index, mask, value) for index, (mask, value) in words.items()]
