"""Answers the protocol's requests to build, compile and link. All languages meet here."""

from __future__ import annotations

from collections.abc import Callable

from lanecl.compiler.extensions import OF_CARDS
from lanecl.compiler.frontend import assembly, blocks, linker
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.manifest import describe, describe_blocks
from lanecl.compiler.frontend.normalise import merge_kernel_twins, normalise
from lanecl.compiler.frontend.options import OptionError, Options, creates_library
from lanecl.compiler.frontend.source import Compilation
from lanecl.compiler.frontend.variables import lower_variables
from lanecl.compiler.ir.module import Module
from lanecl.compiler.protocol import (
    BuildReply,
    BuildRequest,
    InspectReply,
    InspectRequest,
    LinkRequest,
    OptionsRequest,
    Unit,
)
from lanecl.hints import Literal

IR_VERSION = b"; lanecl portable IR 1\n"
DEFERRED_VERSION = b"; lanecl deferred SPIR-V 1\n"
# Without this clang leaves out an `inline` function that it may not inline. With it, it emits even
# the unused ones, so it is kept for a second try.
_EMIT_INLINE = "-fgnu89-inline"


def build(request: BuildRequest, meanwhile: Callable[[bool], object] = bool) -> BuildReply:
    """`meanwhile` is called while clang runs, and is told whether the build is for a card."""
    try:
        options = Options(request["options"], request["directory"])
    except OptionError as error:
        return _failure("bad_options", f"error: {error}")
    if request["language"] != "source":
        return _build_intermediate(request, options)
    options.is_for_card = OF_CARDS.keys().isdisjoint(request.get("lacks", OF_CARDS))
    options.arguments += ["-Dasm=__asm__"] * options.is_for_card  # a keyword of NVIDIA's compiler
    return _build_source(request, options, meanwhile)


def _build_source(
    request: BuildRequest, options: Options, meanwhile: Callable[[bool], object]
) -> BuildReply:
    compilation = Compilation(request, options)
    meanwhile(options.is_for_card)
    try:
        unit = _unit(compilation.finish(), options.marks(), request["action"])
    except linker.PlacedError as error:
        if _EMIT_INLINE not in options.arguments and "++" not in options.standard:
            options.arguments.append(_EMIT_INLINE)
            return _build_source(request, options, meanwhile)
        return _failure("failed", f"{compilation.log}{_place(request, error)}{error}")
    except BuildError as error:
        return _failure("failed", f"{compilation.log}{error}")
    dependencies = compilation.dependencies()
    return {"status": "ok", "log": compilation.log, "unit": unit, "dependencies": dependencies}


def _build_intermediate(request: BuildRequest, options: Options) -> BuildReply:
    try:
        is_spirv = request["language"] == "spirv"
        read = _read_spirv(request, options) if is_spirv else _read_spir(request["code"])
    except BuildError as error:
        return _failure("bad_input", str(error))
    if request["language"] == "spir":
        options.flags.add("-cl-uniform-work-group-size")
    try:
        unit = _unit(read, options.marks(), request["action"]) if isinstance(read, Module) else read
    except BuildError as error:
        return _failure("failed", str(error))
    return {"status": "ok", "log": "", "unit": unit, "dependencies": {}}


def _read_spirv(request: BuildRequest, options: Options) -> Module | Unit:
    """The module, or else the executable whose kernels are translated as they are launched."""
    from lanecl.compiler.frontend import deferred

    packed = deferred.pack(request["code"], request["spec_constants"], options.marks())
    reader, marks = deferred.unpack(packed)
    if request["action"] != "build" or not (kernels := deferred.describe_kernels(reader, marks)):
        return reader.translate()
    variables = _unit(reader.translate_kernels([]), marks, "build")["manifest"]
    assert variables
    return {"ir": DEFERRED_VERSION + packed, "manifest": {**variables, "kernels": kernels}}


def _read_spir(code: bytes) -> Module:
    from lanecl.compiler.frontend import spir

    return spir.translate(code)


def inspect(request: InspectRequest) -> InspectReply:
    """What SPIR-V asks of the device is judged by its build, which has a log."""
    try:
        if request["language"] == "spirv":
            from lanecl.compiler.frontend.spirv.binary import specialisation_sizes

            sizes = specialisation_sizes(request["code"])
            return {"status": "ok", "log": "", "spec_constants": sizes}
        _read_spir(request["code"])
    except BuildError as error:
        return {"status": "bad_input", "log": f"{error}\n", "spec_constants": {}}
    return {"status": "ok", "log": "", "spec_constants": {}}


def check_options(request: OptionsRequest) -> BuildReply:
    try:
        Options(request["options"])
    except OptionError as error:
        return _failure("bad_options", f"error: {error}")
    return {"status": "ok", "log": "", "unit": None, "dependencies": {}}


def link(request: LinkRequest) -> BuildReply:
    try:
        is_library = creates_library(request["options"])
        module = linker.join([load(ir) for ir in request["units"]])
        linker.apply_options(module, Options(request["options"], is_link=True).flags)
        unit = _object(module) if is_library else _executable(linker.live_part(module))
    except OptionError as error:
        return _failure("bad_options", f"error: {error}")
    except BuildError as error:
        return _failure("failed", str(error))
    return {"status": "ok", "log": "", "unit": unit, "dependencies": {}}


def portable(ir: bytes, kernel: str | None = None) -> bytes:
    """A unit as portable IR. Of deferred SPIR-V, `kernel` alone is translated if it is given."""
    if not ir.startswith(DEFERRED_VERSION):
        return ir
    from lanecl.compiler.frontend import deferred

    reader, marks = deferred.unpack(ir[len(DEFERRED_VERSION) :])
    names = [name for name in reader.kernels if kernel in (None, name)]
    return _unit(reader.translate_kernels(names), marks, "build")["ir"]


def load(ir: bytes) -> Module:
    if not ir.startswith(IR_VERSION):
        raise BuildError("error: the program's IR is of a later release of lanecl")
    return Module(ir.decode("latin-1"))


def _unit(module: Module, marks: list[str], action: str) -> Unit:
    assembly.refuse_at_file_scope(module)
    module = blocks.outline_blocks(merge_kernel_twins(module))
    module = linker.live_part(module) if action == "build" else linker.offered_part(module)
    module = normalise(module, marks)
    return _executable(module) if action == "build" else _object(module)


def _object(module: Module) -> Unit:
    return {"ir": IR_VERSION + module.text().encode("latin-1"), "manifest": None}


def _executable(module: Module) -> Unit:
    assembly.remove_empty_assembly(module)
    module = linker.resolve_aliases(module)
    parents, children = blocks.find_parents(module), blocks.number_blocks(module)
    linker.check(module)
    data_bytes, variables = lower_variables(module)
    manifest = describe(module, data_bytes)
    if parents:
        describe_blocks(manifest, module, parents, children)
    if variables:
        manifest["variables"] = variables
    return {"ir": _object(module)["ir"], "manifest": manifest}


def _place(request: BuildRequest, error: linker.PlacedError) -> str:
    """Compiles again with line tables, which programs without such faults need not pay for."""
    options = Options(request["options"] + b" -gline-tables-only", request["directory"])
    module = Compilation(request, options).finish()
    return error.place(merge_kernel_twins(module))


def _failure(status: Literal["failed", "bad_options", "bad_input"], log: str) -> BuildReply:
    return {"status": status, "log": log.rstrip("\n") + "\n", "unit": None, "dependencies": None}
