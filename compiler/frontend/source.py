"""Compiles OpenCL C or C++ with clang, and finds the files that the result depends on."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from lanecl import settings
from lanecl.compiler import protocol
from lanecl.compiler.frontend import clang, directives
from lanecl.compiler.frontend.module import BuildError
from lanecl.compiler.frontend.options import Options

# The source and its embedded headers share a folder that only clang sees.
_FOLDER = "/lanecl-program/"
SOURCE_NAME = "<source>"

# Older compilers only warn of these, so programs in use have them.
_LENIENCIES = ("incompatible-pointer-types", "int-conversion", "implicit-int", "return-mismatch")
_OVERLOAD = re.compile(r"\ndefine [^@\n]*@_Z")
_UNREPEATABLE = re.compile(rb"__(?:DATE__|TIME__|TIMESTAMP__|has_include|has_embed)")


class Compilation:
    """Clang starts when this is made."""

    def __init__(self, code: bytes, options: Options, headers: Mapping[bytes, bytes]) -> None:
        self.log = ""
        self._texts = [code, os.fsencode(" ".join(options.arguments)), *headers.values()]
        self._search_path = [*options.include_paths, options.directory]
        contents = {os.fsdecode(name): text for name, text in headers.items()} | {SOURCE_NAME: code}
        self._files = {
            os.path.normpath(os.path.join(_FOLDER, name)): clang.MemoryFile(text)
            for name, text in contents.items()
        }
        self._overlay = clang.MemoryFile(_overlay(self._files))
        self._rule = clang.MemoryFile()
        path = options.source_path
        lenient = () if "-Werror" in options.flags else _LENIENCIES
        self._standard = options.standard
        self._arguments = [
            *clang.language_arguments(options.standard),
            *("-disable-llvm-passes", "-cl-kernel-arg-info", "-ferror-limit", "20"),
            *("-fno-threadsafe-statics", "-fno-rtti", "-fc++-static-destructors=none"),
            "-fno-strict-return",
            *(f"-Wno-error={warning}" for warning in lenient),
            *("-ivfsoverlay", self._overlay.path, f"-fdebug-compilation-dir={_FOLDER}"),
            *("-dependency-file", self._rule.path, "-MT", "program", "-sys-header-deps"),
            *(f"-I{path}" for path in (_FOLDER, *self._search_path)),
            *[f"-fdebug-prefix-map={_FOLDER}{SOURCE_NAME}={path}"] * bool(path),
            *options.arguments,
            _FOLDER + SOURCE_NAME,
        ]
        self._run = clang.Run([*self._arguments, "-emit-llvm"])

    def _with_hidden_built_ins(self, code: int, text: str, log: str) -> tuple[int, str, str]:
        from lanecl.compiler.frontend import overloads

        names = overloads.defined_overloads(text)
        if code:
            declared = clang.Run([*self._arguments, "-ast-list"]).finish()[1]
            names = set(declared.split()) & set(re.findall(r"(\w+)\s*\(", log))
        if prototypes := overloads.hidden_prototypes(names, self._standard):
            file = clang.MemoryFile(prototypes.encode())
            again = clang.Run([*self._arguments, "-emit-llvm", "-include", file.path]).finish()
            if again[2].count("error: ") <= log.count("error: ") and file.path not in again[2]:
                return again
        return code, text, log

    def finish(self) -> str:
        """The LLVM text. The diagnostics are then in `log`, whether it failed or not."""
        code, text, log = self._run.finish()
        if code == 1 or (code == 0 and _OVERLOAD.search(text)):
            code, text, log = self._with_hidden_built_ins(code, text, log)
        self.log = log[: settings.MAX_BUILD_LOG].replace(_FOLDER, "")
        if code == 1 and "error" in log and "out of memory" not in log:
            raise BuildError("")
        if code:
            raise BuildError(
                f"error: clang stopped with {f'signal {-code}' if code < 0 else f'status {code}'}:"
                " the program may be nested too deeply, or need more than the memory limit of"
                f" {settings.COMPILER_MIB.number()} MiB ({settings.COMPILER_MIB.name})"
            )
        if any(directives.WORDS.search(each) for each in self._all_texts() or self._texts):
            directives.check(clang.Run([*self._arguments, "-E"]).finish()[1].replace(_FOLDER, ""))
        return text

    def _included(self) -> list[str]:
        return [
            path
            for path in _prerequisites(self._rule.read())
            if path != clang.HEADER
            and os.path.normpath(path) not in self._files
            and not path.startswith("/proc/self/fd/")
        ]

    def _all_texts(self) -> list[bytes] | None:
        try:
            return [*self._texts, *map(_read, self._included())]
        except OSError:
            return None

    def dependencies(self) -> dict[bytes, bytes | None] | None:
        """As the protocol's BuildReply has them."""
        included, texts = self._included(), self._all_texts()
        if texts is None or any(_UNREPEATABLE.search(text) for text in texts):
            return None
        # A file that appears in another searched folder may be included in place of this one.
        folders = {
            os.path.join(p, "") for p in (*self._search_path, *map(os.path.dirname, included))
        }
        names = {path[len(f) :] for path in included for f in folders if path.startswith(f)}
        paths = {*included, *(folder + name for folder in folders for name in names)}
        return {path: protocol.file_digest(path) for path in map(os.fsencode, paths)}


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _overlay(files: Mapping[str, clang.MemoryFile]) -> bytes:
    """Clang's description of a virtual file system, which is YAML."""
    roots = ",".join(
        "{type: file, name: '%s', external-contents: '%s'}" % (name.replace("'", "''"), file.path)  # noqa: UP031
        for name, file in files.items()
    )
    return os.fsencode(f"{{version: 0, use-external-names: false, roots: [{roots}]}}")


def _prerequisites(rule: bytes) -> list[str]:
    """The paths in a rule for make."""
    words = re.findall(r"(?:\\[ #]|[^ \n])+", os.fsdecode(rule).replace(" \\\n", " "))
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words[1:]]
