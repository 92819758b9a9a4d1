"""Compiles OpenCL C or C++ with clang, and finds the files that the result depends on."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping

from lanecl import settings
from lanecl.compiler.builtins import library
from lanecl.compiler.extensions import OF_CARDS
from lanecl.compiler.frontend import clang, directives
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.options import Options
from lanecl.compiler.frontend.snapshot import Snapshot, plainly_included
from lanecl.compiler.ir.module import Module
from lanecl.compiler.protocol import BuildRequest

# The source and its embedded headers share a folder that only clang sees.
_FOLDER = "/lanecl-program/"
SOURCE_NAME = "<source>"

# Older compilers only warn of these, so programs in use have them.
_LENIENCIES = ("incompatible-pointer-types", "int-conversion", "implicit-int", "return-mismatch")
_UNDECLARED = re.compile(r"undeclared identifier '(\w+)'")
_PTX_OUTPUT = re.compile(rb'("[=+]&?)[hlfd]("\s*\()')
_QUIETLY = b"#pragma clang system_header\n"
_UNREPEATABLE = re.compile(rb"__(?:DATE__|TIME__|TIMESTAMP__|has_include|has_embed)")


class Compilation:
    """Clang starts when this is made."""

    def __init__(self, request: BuildRequest, options: Options) -> None:
        code, headers = request["code"], request["headers"]
        self.log = ""
        self._paths: list[str] = []  # of the files that went into the result
        self._texts = [code, os.fsencode(" ".join(options.arguments)), *headers.values()]
        self._search_path = [*options.include_paths, options.directory]
        contents = {os.fsdecode(name): text for name, text in headers.items()} | {SOURCE_NAME: code}
        self._files = {
            os.path.normpath(os.path.join(_FOLDER, name)): clang.MemoryFile(text)
            for name, text in contents.items()
        }
        self._overlay = clang.MemoryFile(_overlay(self._files))
        self._prototypes: list[clang.MemoryFile] = []
        self._rule = clang.MemoryFile()
        path = options.source_path
        lenient = () if "-Werror" in options.flags else _LENIENCIES
        self._standard = options.standard
        self._arguments = [
            *clang.language_arguments(options.standard, request.get("lacks", OF_CARDS)),
            *("-disable-llvm-passes", "-cl-kernel-arg-info", "-ferror-limit", "20"),
            *("-fno-threadsafe-statics", "-fno-rtti", "-fc++-static-destructors=none"),
            *("-fno-strict-return", "-no-enable-noundef-analysis"),
            *(f"-Wno-error={warning}" for warning in lenient),
            *("-ivfsoverlay", self._overlay.path, f"-fdebug-compilation-dir={_FOLDER}"),
            *("-dependency-file", self._rule.path, "-MT", "program", "-sys-header-deps"),
            *(f"-I{path}" for path in (_FOLDER, *self._search_path)),
            *[f"-fdebug-prefix-map={_FOLDER}{SOURCE_NAME}={path}"] * bool(path),
            *options.arguments,
            _FOLDER + SOURCE_NAME,
        ]
        included = plainly_included(self._texts, self._search_path)
        if included is None:
            clang.Run([*self._arguments, "-Eonly"]).finish()  # only to learn which
            included = self._included()
        self._snapshot = Snapshot(included, self._search_path)
        files = self._snapshot.files | self._files
        self._read = _with_plain_outputs(files) if options.is_for_card else files  # kept open
        self._overlay.write(_overlay(self._read))
        self._run = clang.Run([*self._arguments, "-emit-llvm"])

    def _finish_with_prototypes(self) -> tuple[int, str, str]:
        """Compiles again for as long as clang misses a built-in that only the library knows."""
        result, missed = self._run.finish(), set[str]()
        while result[0] == 1:
            names = set(_UNDECLARED.findall(result[2])) - missed
            if not (text := library.prototypes(names)):
                break
            missed |= names
            self._prototypes.append(file := clang.MemoryFile(_QUIETLY + text.encode()))
            self._arguments += ["-include", file.path]
            result = clang.Run([*self._arguments, "-emit-llvm"]).finish()
        return result

    def _with_hidden_built_ins(
        self, code: int, module: Module, log: str
    ) -> tuple[int, Module, str]:
        from lanecl.compiler.frontend import overloads

        names = overloads.defined_overloads(module)
        if code:
            declared = clang.Run([*self._arguments, "-ast-list"]).finish()[1]
            names = set(declared.split()) & set(re.findall(r"(\w+)\s*\(", log))
        if prototypes := overloads.hidden_prototypes(names, self._standard):
            file = clang.MemoryFile(prototypes.encode())
            again = clang.Run([*self._arguments, "-emit-llvm", "-include", file.path]).finish()
            self._paths += self._included()
            if again[2].count("error: ") <= log.count("error: ") and file.path not in again[2]:
                return again[0], Module(again[1]), again[2]
        return code, module, log

    def finish(self) -> Module:
        """The diagnostics are then in `log`, whether it failed or not."""
        code, text, log = self._finish_with_prototypes()
        module, self._paths = Module("" if code else text), self._included()
        if code == 1 or any(name.startswith("_Z") and module.defines(name) for name in module):
            code, module, log = self._with_hidden_built_ins(code, module, log)
        self.log = log[: settings.MAX_BUILD_LOG].replace(_FOLDER, "")
        if code == 1 and "error" in log and "out of memory" not in log:
            raise BuildError("")
        if code:
            raise BuildError(
                f"error: clang stopped with {f'signal {-code}' if code < 0 else f'status {code}'}:"
                " the program may be nested too deeply, or need more than the memory limit of"
                f" {settings.COMPILER_MIB.number()} MiB ({settings.COMPILER_MIB.name})"
            )
        if self._may_hold(directives.WORDS) or directives.WORDS.search(os.fsencode(log)):
            directives.check(clang.Run([*self._arguments, "-E"]).finish()[1].replace(_FOLDER, ""))
        return module

    def _included(self) -> list[str]:
        """The application's files that the latest run of clang read."""
        return [
            path
            for path in _prerequisites(self._rule.read())
            if path != clang.HEADER
            and os.path.normpath(path) not in self._files
            and not path.startswith("/proc/self/fd/")
        ]

    def _may_hold(self, pattern: re.Pattern[bytes]) -> bool:
        copies = [self._snapshot.copy_of(path) for path in self._paths]
        texts = [*self._texts, *(copy.read() for copy in copies if copy)]
        return not all(copies) or any(map(pattern.search, texts))

    def dependencies(self) -> dict[bytes, bytes | None] | None:
        """As the protocol's BuildReply has them."""
        return None if self._may_hold(_UNREPEATABLE) else self._snapshot.digests(self._paths)


def _with_plain_outputs(files: dict[str, clang.MemoryFile]) -> dict[str, clang.MemoryFile]:
    """Clang knows no output but "=r" for SPIR. The back end finds PTX's letter from the type."""
    edited = {}
    for file in set(files.values()):
        text, count = _PTX_OUTPUT.subn(rb"\1r\2", file.read())
        edited[file] = clang.MemoryFile(text) if count else file
    return {path: edited[file] for path, file in files.items()}


def _overlay(files: Mapping[str, clang.MemoryFile]) -> bytes:
    """Clang's description of a virtual file system."""
    roots = [{"type": "file", "name": n, "external-contents": f.path} for n, f in files.items()]
    description = {"version": 0, "use-external-names": False, "roots": roots}
    return os.fsencode(json.dumps(description, ensure_ascii=False))


def _prerequisites(rule: bytes) -> list[str]:
    """The paths in a rule for make."""
    words = re.findall(r"(?:\\[ #]|[^ \n])+", os.fsdecode(rule).replace(" \\\n", " "))
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words[1:]]
