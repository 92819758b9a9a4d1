"""`lanecl build`."""

from __future__ import annotations

import codecs
import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from lanecl.compiler import extensions, protocol
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.instruction_sets import INSTRUCTION_SETS, PTX_VERSIONS, is_card
from lanecl.compiler.server import allow_deep_nesting
from lanecl.runtime import cl
from lanecl.runtime.devices.cpu import machine
from lanecl.runtime.programs import builder, container

if TYPE_CHECKING:
    from lanecl.compiler.pipeline import Code

SPIRV_MAGIC = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")
STAGES = {
    "portable": "the IR that a binary holds",
    "scalar": "one kernel with its built-ins",
    "optimised": "one work-item after LLVM's optimiser",
    "vector": "the loops over work-items, in lanes",
    "assembly": "machine code, or a card's PTX",
    "times": "what each pass took; a pass's name shows the code after it",
}
LAST_PASS = {"optimised": "insert_yields", "vector": "complete_module"}
LAST_PASS_FOR_CARDS = {"optimised": "parse", "vector": "make_entry"}


def add_source_arguments(parser: ArgumentParser, cards: Sequence[str] = ()) -> None:
    add = parser.add_argument
    add("file", type=Path, help="OpenCL C, C++ for OpenCL (.clcpp), SPIR-V or SPIR")
    add("-D", dest="macros", action="append", default=[], metavar="NAME[=VALUE]", help="a macro")
    add("-I", dest="folders", action="append", default=[], metavar="FOLDER", help="for #include")
    add("--options", default="", metavar="TEXT", help="as for clBuildProgram; write --options=TEXT")
    add("--kernel", metavar="NAME", help="show only this kernel")
    add(
        "--isa", choices=[*INSTRUCTION_SETS, *cards], default=machine.isa(), help="to show code for"
    )


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "example: lanecl build blur.cl -o blur.bin -D RADIUS=3 --options=-cl-std=CL3.0"
    add_source_arguments(parser, [f"sm_{card}" for card in PTX_VERSIONS])
    add = parser.add_argument
    add("-o", "--output", type=Path, help="default: FILE's name with .bin, or stdout with --emit")
    stages = "; ".join(f"{name}: {meaning}" for name, meaning in STAGES.items())
    result = parser.add_mutually_exclusive_group().add_argument
    result("-c", dest="is_object", action="store_true", help="make an object for clLinkProgram")
    result("--check", action="store_true", help="report problems, and write nothing")
    result("--emit", type=stage, metavar="STAGE", help=f"show a stage, not a binary: {stages}")
    add("--plan", default="general", type=plan, help="with --emit: general, scalar, tuned ...")


def execute(arguments: Namespace) -> int:
    is_for_card = is_card(arguments.isa)
    reply = translate(arguments.file, options_of(arguments), arguments.is_object, is_for_card)
    sys.stderr.write(reply["log"])
    unit = reply.get("unit")
    if not unit:
        return 1
    if arguments.emit:
        allow_deep_nesting()
        return _emit(unit, arguments)
    if not arguments.check:
        output = arguments.output or Path(arguments.file.with_suffix(".bin").name)
        if output.exists() and output.samefile(arguments.file):
            print(f"lanecl: {output} is the input; name another with -o", file=sys.stderr)
            return 1
        whole, part = cl.PROGRAM_BINARY_TYPE_EXECUTABLE, cl.PROGRAM_BINARY_TYPE_COMPILED_OBJECT
        output.write_bytes(container.pack(part if arguments.is_object else whole, unit))
    return 0


def translate(
    path: Path, options: bytes, is_object: bool = False, is_for_card: bool = False
) -> protocol.BuildReply:
    """Builds a file, with diagnostics that name it."""
    code = path.read_bytes()
    language: builder.Language
    if code.startswith(SPIRV_MAGIC) or path.suffix == ".spv":
        language = "spirv"
    elif code.startswith(container.SPIR_MAGIC):
        language = "spir"
    else:
        language = "source"
        code = b"#line 1 %s\n%s" % (_quoted(path), code.removeprefix(codecs.BOM_UTF8))
        standard = b"-cl-std=CLC++2021" if path.suffix == ".clcpp" else b""
        options = b"%s -I %s %s" % (standard, _word(path.parent), options)
    lacks = extensions.NOT_ON_CARDS if is_for_card else tuple(extensions.OF_CARDS)
    reply = builder.translate(
        "compile" if is_object else "build", language, code, {}, options, {}, lacks
    )
    if reply["log"].startswith("error:"):
        reply["log"] = f"{path}: {reply['log']}"
    return reply


def _word(text: str | Path) -> bytes:
    """As one word of the build options."""
    return re.sub(rb'["\s]', rb"\\\g<0>", os.fsencode(text))


def _quoted(text: Path) -> bytes:
    """As a string of C."""
    return b'"%s"' % os.fsencode(text).replace(b"\\", b"\\\\").replace(b'"', b'\\"')


def options_of(arguments: Namespace) -> bytes:
    words = [b"-D " + _word(macro) for macro in arguments.macros]
    words += [b"-I " + _word(folder) for folder in arguments.folders]
    return b" ".join([*words, os.fsencode(arguments.options)])


def chosen_kernels(unit: protocol.Unit, arguments: Namespace) -> list[protocol.Kernel] | None:
    """None, after saying so, if --kernel names none of them."""
    assert unit["manifest"]
    kernels = [k for k in unit["manifest"]["kernels"] if arguments.kernel in (None, k["name"])]
    if arguments.kernel and not kernels:
        print(f"lanecl: {arguments.file} has no kernel {arguments.kernel!r}", file=sys.stderr)
        return None
    return kernels


def request_for(
    ir: bytes, kernel: protocol.Kernel, plan: str, isa: str
) -> protocol.GenerateRequest:
    kernel = {**kernel, "default_sub_group_size": machine.sub_group_size()}
    return {"action": "generate", "ir": ir, "kernel": kernel, "facts": {}, "plan": plan, "isa": isa}


def _emit(unit: protocol.Unit, arguments: Namespace) -> int:
    kernels = chosen_kernels(unit, arguments)
    if kernels is None:
        return 1
    if arguments.emit == "portable":
        from lanecl.compiler.frontend.program import portable

        text = portable(unit["ir"])
    else:
        try:
            text = b"\n".join(_stage(unit["ir"], kernel, arguments) for kernel in kernels)
        except BuildError as error:
            print(f"{arguments.file}: {error}", file=sys.stderr)
            return 1
    if arguments.output:
        arguments.output.write_bytes(text)
    else:
        sys.stdout.buffer.write(text)
    return 0


def _stage(ir: bytes, kernel: protocol.Kernel, arguments: Namespace) -> bytes:
    from lanecl.compiler.frontend.kernel_module import scalar_ir

    back_end = "nvptx" if is_card(arguments.isa) else "cpu"
    generate, pipeline = (
        import_module(f"lanecl.compiler.backends.{back_end}.{name}")
        for name in ("generate", "pipeline")
    )
    last = LAST_PASS_FOR_CARDS if is_card(arguments.isa) else LAST_PASS
    shown, scalar = (
        last.get(arguments.emit, arguments.emit),
        scalar_ir(ir, kernel["name"], back_end),
    )
    if shown not in (*STAGES, *pipeline.NAMES):
        raise BuildError(f"error: code for {arguments.isa} has no stage {shown}")
    texts = [scalar.text()]

    def keep(name: str, code: Code) -> None:
        if name == shown:
            texts.append(code.text())

    if shown != "scalar":
        request = request_for(ir, kernel, arguments.plan, arguments.isa)
        job = pipeline.compile_kernel(scalar, request, keep)
        if shown == "assembly":
            return bytes(generate.assembly(job))
        if shown == "times":
            texts.append("".join(f"{1e3 * s:8.1f} ms  {name}\n" for name, s in job.seconds.items()))
    return texts[-1].encode("latin-1")


def stage(name: str) -> str:
    if name not in STAGES:
        from lanecl.compiler.backends.cpu import pipeline as cpu
        from lanecl.compiler.backends.nvptx import pipeline as cards

        if name not in (names := dict.fromkeys([*STAGES, *cpu.NAMES, *cards.NAMES])):
            raise ArgumentTypeError(f"choose from {', '.join(names)}")
    return name


def plan(name: str) -> str:
    """argparse turns the ValueError for an unknown one into its message."""
    from lanecl.compiler.backends.cpu.plans import Plan

    Plan.named(name.replace("+rolled", ""))  # the one option that only cards have
    return name
