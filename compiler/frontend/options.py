"""Reads build options. Clang gets only what is listed here, so none can make it load or write."""

from __future__ import annotations

import os
import re

RELAXED_MATH = "lanecl-relaxed-math"
FLUSH_DENORMALS = "lanecl-flush-denormals"
UNIFORM_GROUPS = "uniform-work-group-size"
FOR_CARD = "lanecl-for-card"  # so its inline assembly is PTX
OPT_DISABLE = "lanecl-opt-disable"
ROUND_CORRECTLY = "lanecl-round-correctly"
VERBOSE = "lanecl-verbose"
MOST_REGISTERS, ASSEMBLER_LEVEL = "lanecl-maxrregcount-", "lanecl-opt-level-"  # and the number

_STANDARDS = (
    "CL1.0",
    "CL1.1",
    "CL1.2",
    "CL2.0",
    "CL3.0",
    "CL3.1",
    "CLC++",
    "CLC++1.0",
    "CLC++2021",
)
_DEBUG = ["-dwarf-version=4", "-debugger-tuning=gdb"]

# Each option's arguments for clang. Most only permit something, and we need not use the permission.
_PERMISSIONS = (
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-unsafe-math-optimizations",
)
_FLAGS: dict[str, list[str]] = {
    **{permission: [] for permission in _PERMISSIONS},
    **{f"-O{level}": [] for level in "0123s"},
    "-cl-fast-relaxed-math": ["-D__FAST_RELAXED_MATH__=1"],
    "-cl-fp32-correctly-rounded-divide-sqrt": [],
    "-cl-kernel-arg-info": [],
    "-cl-mad-enable": [],
    "-cl-nv-verbose": [],
    "-cl-opt-disable": ["-debug-info-kind=limited", *_DEBUG],
    "-cl-single-precision-constant": ["-cl-single-precision-constant"],
    "-cl-strict-aliasing": [],
    "-cl-uniform-work-group-size": [],
    "-g": ["-debug-info-kind=limited", *_DEBUG],
    "-gembed-source": ["-dwarf-version=5", "-gembed-source"],
    "-gline-tables-only": ["-debug-info-kind=line-tables-only", *_DEBUG],
    "-spir-std=1.2": [],
    "-w": ["-w"],
}
# Those of cl_nv_compiler_options. Code is always for the card at hand, whatever `arch` says.
_NVIDIA_WITH_VALUE = ("-cl-nv-maxrregcount", "-cl-nv-opt-level", "-cl-nv-arch")
_NVIDIA = re.compile(r"-cl-nv-(?:(maxrregcount|opt-level)=(\d{1,9})|(?:arch|cstd)=[\w.]+)")
_LINK_FLAGS = ("-create-library", "-enable-link-options")

# What outlives compilation does so as an attribute of each function.
_MARKS = {
    "-cl-denorms-are-zero": FLUSH_DENORMALS,
    "-cl-fast-relaxed-math": RELAXED_MATH,
    "-cl-fp32-correctly-rounded-divide-sqrt": ROUND_CORRECTLY,
    "-cl-nv-verbose": VERBOSE,
    "-cl-opt-disable": OPT_DISABLE,
    "-cl-uniform-work-group-size": UNIFORM_GROUPS,
}

_WORD = re.compile(r"""(?:-I)?'[^']*'(?!\S)|(?:\\["\s]|"(?:\\"|[^"])*"|[^\s"])+|(")""", re.ASCII)


class OptionError(Exception):
    """The message names the option."""


class Options:
    def __init__(self, text: bytes, directory: bytes = b"/", is_link: bool = False) -> None:
        """A link takes the options of a compile too, as applications pass one string to both."""
        self.standard = "CL1.2"
        self.arguments: list[str] = []
        self.include_paths: list[str] = []
        self.source_path = ""  # where debuggers find the source
        self.flags: set[str] = set()
        self.is_for_card = False
        self._numbers: dict[str, str] = {}  # marks, by their option
        self.directory = os.fsdecode(directory)
        words = iter(split_words(text))
        for word in words:
            if word in ("-D", "-U", "-I", "-x", "-s"):
                value = next(words, "")
                if not value:
                    raise OptionError(f"option '{word}' needs a value")
                word += " " * (word == "-s") + value
            elif word in _NVIDIA_WITH_VALUE:
                word += "=" + next(words, "")
            if is_link and word in _LINK_FLAGS:
                self.flags.add(word)
            else:
                self._add(word)

    def _add(self, word: str) -> None:
        if word in _FLAGS:
            self.flags.add(word)
            self.arguments += _FLAGS[word]
        elif word.startswith(("-D", "-U")) or re.fullmatch(r"-W[-+=\w#]+", word):
            self.flags.add(word)
            self.arguments.append(word)
        elif word.startswith("-I"):
            self.include_paths.append(os.path.join(self.directory, word[2:]))
        elif word.startswith("-s "):
            self.source_path = os.path.join(self.directory, word[3:])
        elif word.startswith("-cl-std="):
            self.standard = word.removeprefix("-cl-std=").upper()
            if self.standard not in _STANDARDS:
                raise OptionError(f"option '{word}' names none of {', '.join(_STANDARDS)}")
        elif setting := _NVIDIA.fullmatch(word):
            if setting[1]:
                self._numbers[setting[1]] = f"lanecl-{setting[1]}-{int(setting[2])}"
        elif word != "-xspir":
            raise OptionError(f"unknown option '{word}'")

    def marks(self) -> list[str]:
        chosen = [mark for flag, mark in _MARKS.items() if flag in self.flags]
        return chosen + [*self._numbers.values()] + [FOR_CARD] * self.is_for_card


def creates_library(link_options: bytes) -> bool:
    words = Options(link_options, is_link=True).flags
    if "-enable-link-options" in words and "-create-library" not in words:
        raise OptionError("option '-enable-link-options' needs '-create-library'")
    return "-create-library" in words


def split_words(text: bytes) -> list[str]:
    """Double quotes keep spaces in a word, and a backslash protects a quote or a space.

    Single quotes do so only around a whole word or path, as a macro's value may be a character.
    """
    words = []
    for match in _WORD.finditer(os.fsdecode(text)):
        if match[1]:
            raise OptionError("the options have a quote that is never closed")
        word = match[0]
        if word.startswith(("'", "-I'")) and word.endswith("'"):
            words.append(word.replace("'", ""))
        else:
            words.append(re.sub(r'\\(["\s])|"', lambda escape: escape[1] or "", word))
    return [word for word in words if word]
