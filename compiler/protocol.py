"""All that the runtime and the compiler share: the requests, the manifest and the kernel ABI.

A message is a dict, sent as an 8-byte little-endian length and its `marshal` form. Each reply also
has `seconds`, the CPU time that it took.

A variant's entry point runs the work-groups [first, end). They are numbered with x fastest, once x
and the variant's `lane_axis` have changed places.

    void entry(const struct launch *, void *local, void *scratch, uint64_t first, uint64_t end);

`local` and `scratch` belong to the calling thread, are aligned to MEMORY_ALIGNMENT and need no
particular contents but for SCRATCH_STANDSTILL. `local` starts a page, and holds the kernel's own
`local_bytes`, then its __local arguments.
`scratch` follows it, and both have LOCAL_SLACK spare bytes on each side. The entry point needs the
variant's `stack_bytes` of stack, and the default floating-point mode unless it `flushes_denormals`.
The word before the launch leads to the runtime's side of device-side enqueue: see `struct node`.
"""

from __future__ import annotations

from _blake2 import blake2b

from lanecl.hints import Literal, TypedDict

# Byte offsets in `struct launch`. Sizes are uint64_t[3], with 1 (offsets: 0) in unused dimensions.
LAUNCH_GLOBAL_SIZE = 0
LAUNCH_LOCAL_SIZE = 24  # as enqueued; the last group of a dimension may be smaller
LAUNCH_GLOBAL_OFFSET = 48
LAUNCH_GROUP_COUNT = 72
LAUNCH_WORK_DIM = 96  # uint64_t
LAUNCH_PROGRAM_DATA = 104  # the program-scope variables
LAUNCH_PRINTF_BUFFER = 112  # see runtime/commands/printf.py
LAUNCH_CHECK_STATE = 120  # NULL unless the run is checked
LAUNCH_ARGUMENTS = 128  # each at its `offset`; no alignment is assumed

SCRATCH_STANDSTILL = 960  # the offset of a `struct standstill`, which the runtime fills
STANDSTILL_REJOINS = 60  # the bits for these in a report to it; two more follow
STANDSTILL_WORKED, STANDSTILL_REJOINED = 1 << STANDSTILL_REJOINS, 2 << STANDSTILL_REJOINS

MEMORY_ALIGNMENT = 128
MAX_GROUP_SIZE = 4096
LOCAL_MEMORY_BYTES = 1 << 20
LOCAL_SLACK = 2048  # what a tile's inactive lanes may touch, as in a column of a 32 x 16 array
STACK_BYTES = 256 << 10  # a variant that needs more gets a stack of its own
STACK_FOR_LIBRARIES = 64 << 10  # of a variant's stack: for libm, libc and signal handlers
SUB_GROUP_SIZES = (4, 8, 16, 32, 64)  # sub-groups are runs of consecutive linear local ids
USUAL_SUB_GROUP_SIZE = 8
WARP_SIZE = 32
STATIC_SHARED_BYTES = 1024  # the most that PTX may declare; a kernel's local memory is dynamic
WIDEST_LOAD = 16  # a card's, in bytes
GRID_WIDTH, GRID_HEIGHT = (1 << 31) - 1, 65535  # a CUDA grid's groups along x, and along y or z
PTX_LEVEL = b"// opt-level "  # with a digit, may start PTX: how far the assembler is to optimise
SMALL_ID_LIMIT = 1 << 31
SEAL_BYTES = 20
IMAGE_ARGUMENT_BYTES = 64
# After its data pointer, an image argument has these parts, each of which may be a constant.
IMAGE_PARTS = {"channels": (8, 32), "extent": (32, 56), "format": (56, 64)}


def digest(contents: bytes) -> bytes:
    """Identifies an included file."""
    return blake2b(contents, digest_size=32).digest()


def sealed(key: str, data: bytes) -> bytes:
    """Puts a checksum in front, as the cache stores it."""
    return blake2b(key.encode() + data, digest_size=SEAL_BYTES).digest() + data


def sub_group_size(kernel: Kernel) -> int:
    default = kernel.get("default_sub_group_size", USUAL_SUB_GROUP_SIZE)
    return kernel.get("required_sub_group_size", default)


ArgumentKind = Literal["global", "constant", "local", "value", "sampler", "image", "pipe", "queue"]


class OptionalFields(TypedDict, total=False):
    max_bytes: int  # of a pointer's buffer or __local block: SPIR-V's MaxByteOffset
    base_type: str  # of an image whose type_name is a typedef
    fields: list[list[int]]  # the offset and size of a small struct's integers
    alignment: int  # of a __local block whose type needs more than MEMORY_ALIGNMENT


class OptionalKernelFields(TypedDict, total=False):
    required_sub_group_size: int
    default_sub_group_size: int  # added as a program is loaded, and so never stored
    required_sub_groups: int  # in a work-group: SPIR-V's SubgroupsPerWorkgroup
    has_new_assembly: bool  # it reaches a function with inline PTX that no earlier kernel does
    ignores_groups: bool  # nothing in it depends on which work-items form a group
    is_verbose: bool  # a card tells the build log what it uses
    # Only in a kernel that uses device-side enqueue. With -g, a failed enqueue says why.
    enqueue_errors: Literal["plain", "detailed"]


class Argument(OptionalFields):
    """A kernel parameter, and its slot among the launch's arguments.

    global, constant, pipe, queue: an 8-byte address. local: 8 bytes of offset into `local`, a
    multiple of MEMORY_ALIGNMENT. value: its bytes. sampler: 4 bytes of CLK_* bits. image: a
    descriptor.
    """

    name: str
    kind: ArgumentKind
    offset: int
    size: int
    type_name: str
    access: Literal["none", "read_only", "write_only", "read_write"]
    qualifiers: list[str]  # of const, restrict, volatile, pipe
    integer: bool  # an integer scalar, which is worth specialising on


class Kernel(OptionalKernelFields):
    name: str
    arguments: list[Argument]
    argument_bytes: int
    local_bytes: int
    private_bytes: int
    required_group_size: list[int] | None
    attributes: str
    uniform_groups: bool  # the local size must divide the global size
    prints: bool


class Variable(TypedDict):
    """A part of the block of program-scope variables that the host knows by name."""

    offset: int
    size: int
    access: list[str]  # of read and write


class OptionalManifestFields(TypedDict, total=False):
    variables: dict[str, Variable]
    blocks: list[Kernel]  # the children that kernels may enqueue, by number


class Manifest(OptionalManifestFields):
    """What a program offers. It holds JSON types only, as program binaries store it."""

    kernels: list[Kernel]
    data_bytes: int  # the zeroed block of program-scope variables
    initialiser: Kernel | None  # one work-item of it fills that block before any other launch


class Unit(TypedDict):
    """A compiled object, a library or an executable."""

    ir: bytes  # portable: it names no CPU and holds no built-in's body
    manifest: Manifest | None  # executables only


class ForDevice(TypedDict, total=False):
    lacks: tuple[str, ...]  # the extensions and features that get no macro


class BuildRequest(ForDevice):
    """`build` compiles and links; `compile` stops at an object."""

    action: Literal["build", "compile"]
    language: Literal["source", "spirv", "spir"]
    code: bytes
    options: bytes
    headers: dict[bytes, bytes]  # embedded headers by include name
    spec_constants: dict[int, bytes]
    directory: bytes  # what relative include paths start from


class LinkRequest(TypedDict):
    action: Literal["link"]
    units: list[bytes]
    options: bytes


class OptionsRequest(TypedDict):
    """Checks the options of a build that compiles nothing. Its BuildReply has no unit."""

    action: Literal["check_options"]
    options: bytes


class BuildReply(TypedDict):
    status: Literal["ok", "failed", "bad_options", "bad_input"]
    log: str
    unit: Unit | None
    # Every path that the result depends on, with its `digest`, or None where a file that
    # is absent now would be included instead. None in place of the dict: do not cache.
    dependencies: dict[bytes, bytes | None] | None


class InspectRequest(TypedDict):
    """Checks that a module is well formed, as a program is created from it."""

    action: Literal["inspect"]
    language: Literal["spirv", "spir"]
    code: bytes


class InspectReply(TypedDict):
    status: Literal["ok", "failed", "bad_input"]
    log: str
    spec_constants: dict[int, int]  # the size in bytes, by id


class Facts(TypedDict, total=False):
    """What a variant may assume of its launches. With none, it is the general variant."""

    large_ids: bool  # needed once a global offset + size passes SMALL_ID_LIMIT
    local_size: tuple[int, int, int]
    uniform_groups: bool
    global_size: tuple[int, int, int]
    zero_offset: bool
    constants: dict[int, bytes]  # by offset: integers, samplers, local offsets, image formats
    aligned: bool  # every buffer or pointer argument is, to WIDEST_LOAD. Only cards are told.
    disjoint: bool  # no two buffer or image arguments overlap
    few_groups: bool  # of one work-item each, too few to fill every thread's lanes
    many_groups: bool  # the opposite, which keeps such launches from code in lanes
    few_items: bool  # so a long kernel may be built as baseline code


class Site(TypedDict):
    file: str
    line: int  # 0 in a program without line tables
    column: int
    text: str


class CheckedObject(TypedDict):
    """Something that pointers lead into. A global one that is no argument is program data."""

    name: str
    space: str
    size: int  # 0 where only the launch knows it
    argument: int | None
    shift: int  # a shadow cell stands for 1 << shift bytes
    is_written: bool


class Checked(TypedDict):
    """What the runtime needs to run and report on a checked kernel, in all its variants."""

    sites: list[Site]
    objects: list[CheckedObject]
    has_shadows: bool
    has_barriers: bool
    needs_one_thread: bool
    orders_by_atomics: bool


class CheckRequest(TypedDict, total=False):
    checks: list[str]  # of bounds, barriers, division and races


class CheckReply(TypedDict, total=False):
    checked: Checked


class BackgroundRequest(TypedDict, total=False):
    # The path of an existing file, and a key. The reply is also written there, `sealed` with
    # the key, even if the client ends meanwhile.
    reply_file: tuple[str, str]
    low_priority: bool  # it gives way to the application's threads


class GenerateRequest(CheckRequest, BackgroundRequest):
    action: Literal["generate"]
    ir: bytes  # of an executable
    kernel: Kernel
    facts: Facts
    # "general" is quick to build and "scalar" is width 1. "tuned" is the compiler's best guess
    # for the facts, and its reply names the other plans that are worth timing.
    plan: str
    isa: str  # a name in instruction_sets.py


class GridReply(TypedDict, total=False):
    awaits_previous_grid: bool  # so a card may start it before that one has ended
    groups_per_block: list[int]  # only where the facts prove one grid of uniform groups
    items_per_thread: list[int]  # each divides the local size
    is_reversible: bool  # the launch may have its blocks take the groups from last to first


class Variant(CheckReply, GridReply):
    code: bytes  # an ELF shared object
    entry: str
    lanes: int  # 1 on the scalar path
    reason: str  # why it has one lane, or empty
    lane_axis: int  # along which its lanes are neighbours
    span_items: int  # such neighbours that are best run in one call, whatever their groups
    is_baseline: bool  # it has one lane only because that is quicker to build
    may_wait: bool  # a work-group may wait for another, or for the host
    scratch_fixed: int
    scratch_per_item: int
    stack_bytes: int
    flushes_denormals: bool
    data_arguments: list[int]  # the offsets of those that are not worth specialising on
    alternatives: list[str]  # plans, the most promising first


class GenerateReply(TypedDict):
    log: str
    variant: Variant | None
