"""Compiles the built-in library: `python -m lanecl.compiler.builtins.build`.

Each stale .cl file becomes optimised LLVM text under compiled/. A back end's index then holds every
function of common/ and of its own folder as text that stands alone, so linking one is reading it.
Where both define a function, the back end's counts.
"""

from __future__ import annotations

import hashlib
import marshal
import os
import re
import sys
from functools import cache
from pathlib import Path

from lanecl.compiler.builtins import library, prototypes
from lanecl.compiler.builtins.library import BACK_ENDS
from lanecl.compiler.builtins.mangling import demangle, overload_key
from lanecl.compiler.frontend import clang
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.normalise import normalise
from lanecl.compiler.ir import bulk
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.metadata import NO_METADATA, Node
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.names import suffixed
from lanecl.compiler.ir.values import Instruction

SOURCES = Path(__file__).resolve().parent
COMMON, COMPILED = SOURCES / "common", Path(library.COMPILED)
_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
_ARGUMENTS = [
    *clang.language_arguments("CL3.0"),
    *("-ffp-contract=off", "-cl-fp32-correctly-rounded-divide-sqrt", "-Wall", "-Werror"),
    "-Wno-unused-function",
    *("-I", str(COMMON)),
]


def _with_includes(path: Path, found: dict[Path, str]) -> dict[Path, str]:
    found[path] = path.read_text()
    for name in _INCLUDE.findall(found[path]):
        for included in ((path.parent / name).resolve(), COMMON / name):
            if included.exists() and included not in found:
                _with_includes(included, found)
    return found


def _stamp(*texts: str) -> str:
    return "; " + hashlib.sha256("\0".join(texts).encode()).hexdigest() + "\n"


def _write(path: Path, contents: bytes) -> None:
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_bytes(contents)
    partial.replace(path)


def _compile(source: Path) -> tuple[str, str]:
    """A source's short name and LLVM text, from the last build if nothing has changed since."""
    name = ".".join(source.relative_to(SOURCES).with_suffix("").parts)
    output = COMPILED / f"{name}.ll"
    flags = [argument for argument in _ARGUMENTS if argument not in (clang.HEADER, str(COMMON))]
    stamp = _stamp(*_with_includes(source, {}).values(), Path(clang.HEADER).read_text(), *flags)
    text = output.read_text() if output.exists() else ""
    if not text.startswith(stamp):
        code, text, log = clang.Run([*_ARGUMENTS, "-emit-llvm", str(source)]).finish()
        if code:
            raise BuildError(log)
        text = stamp + text
        _write(output, text.encode())
    return name, text


def _prototypes(sources: list[Path]) -> dict[str, str]:
    found: dict[str, str] = {}
    arguments = [*_ARGUMENTS, "-E", "-P", f"-D{prototypes.MARK}={prototypes.MARK}"]
    for source in (each for each in sources if prototypes.MARK in each.read_text()):
        code, preprocessed, log = clang.Run([*arguments, str(source)]).finish()
        if code:
            raise BuildError(log)
        for name, text in prototypes.marked(preprocessed):
            found[name] = found.get(name, "") + text
    return found


def _weigh_in_place(builder: Builder, each: Instruction) -> Instruction:
    each.metadata = {"prof": Node("", *each.metadata["prof"].operands)}
    return builder.append(each)


@cache
def _pieces(name: str, text: str) -> dict[str, str]:
    """Each definition of a file, with the types and declarations that it needs."""
    # Pieces have no numbered metadata, which would clash with a program's.
    module = Module(text)
    module.rewrite(_weigh_in_place, "prof")
    module = bulk.drop_hints(normalise(module))
    private = {each: suffixed(each, name) for each in module if module[each].linkage == "internal"}
    module = bulk.set_apart(bulk.rename(module, private), name)
    pieces = {}
    for symbol in (each for each in module if module.defines(each)):
        module[symbol].metadata, module[symbol].linkage = NO_METADATA, "internal"
        declared = [each for each in module.references(symbol) if not module.defines(each)]
        pieces[symbol] = module.subset([symbol, *declared]).text()
    return pieces


def _index(compiled: list[tuple[str, str]], declared: dict[str, str]) -> bytes:
    places: dict[str, tuple[int, int]] = {}
    overloads: dict[str, list[str]] = {}
    texts, folders = bytearray(), dict[str, str]()
    for name, text in compiled:
        for symbol, piece in _pieces(name, text).items():
            is_new, folder = symbol not in places, name.partition(".")[0]
            if folders.get(symbol) == folder:
                raise BuildError(f"{name}: {symbol} is defined in another file too\n")
            folders[symbol] = folder
            places[symbol] = (len(texts), len(piece))
            texts += piece.encode()
            signature = demangle(symbol)
            if is_new and signature and any(each.space is not None for each in signature[1]):
                overloads.setdefault(overload_key(*signature), []).append(symbol)
    table = marshal.dumps((places, overloads, declared), 4)
    return len(table).to_bytes(8, "little") + table + texts


def build(back_end: str) -> list[str]:
    """Brings its index up to date, and returns the logs of the files that had to be left out."""
    COMPILED.mkdir(exist_ok=True)
    compiled, good, logs = [], [], []
    for source in (*sorted(COMMON.rglob("*.cl")), *sorted((SOURCES / back_end).rglob("*.cl"))):
        try:
            compiled.append(_compile(source))
            good.append(source)
        except BuildError as error:
            logs.append(str(error))
    used = (build, demangle, normalise, prototypes.marked)
    tools = [sys.modules[tool.__module__].__file__ for tool in used]
    tools += map(str, sorted(Path(bulk.__file__).parent.glob("*.py")))
    stamp = _stamp(*(text[:80] for _, text in compiled), *(Path(str(t)).read_text() for t in tools))
    index, stamp_path = COMPILED / f"{back_end}.index", COMPILED / f"{back_end}.stamp"
    if not (index.exists() and stamp_path.exists() and stamp_path.read_text() == stamp):
        _write(index, _index(compiled, _prototypes(good)))
        _write(stamp_path, stamp.encode())
    return logs


if __name__ == "__main__":
    sys.exit("".join(log for back_end in BACK_ENDS for log in build(back_end)) or 0)
