"""Generates the C that follows from the API table.

A call reaches `clFoo` in platform.so, then through `lanecl_dispatch` `fast_clFoo` if there is
one, then `python_clFoo`, and through cffi's `extern_clFoo` the driver's Python.
"""

from __future__ import annotations

import json
import re
from pathlib import Path

from lanecl import settings
from lanecl.compiler import protocol
from lanecl.driver.api import DISPATCH_SLOTS, FUNCTION_NAMES, signature
from lanecl.driver.platform.identity import PLATFORM_STRINGS
from lanecl.runtime import cl

PACKAGE = Path(__file__).parent.parent
EXPORT = '__attribute__((visibility("default")))'
TYPES = (PACKAGE / "driver/api/types.h").read_text("utf-8")


def prototype(name: str, declarator: str) -> str:
    result, parameters = signature(name)
    return f"{result} {declarator}({', '.join(' '.join(pair) for pair in parameters) or 'void'})"


def call(name: str, callee: str) -> str:
    return f"{callee}({', '.join(word for _, word in signature(name)[1])})"


def refusal(name: str) -> str:
    """What a function does when the driver cannot start."""
    result, parameters = signature(name)
    if result == "cl_int":
        return "return CL_OUT_OF_RESOURCES;"
    report = "if (errcode_ret) *errcode_ret = CL_OUT_OF_RESOURCES; "
    has_code = ("cl_int*", "errcode_ret") in parameters
    return report * has_code + ("return;" if result == "void" else "return 0;")


def named_in(prefix: str, source: Path) -> set[str]:
    """The functions for which `source` has a version with this prefix."""
    text = source.read_text("utf-8") if source.exists() else ""
    return set(re.findall(rf"\b{prefix}(cl[A-Z]\w+)\(", text)).intersection(FUNCTION_NAMES)


def header() -> str:
    """lanecl_api.h, which all our C includes in place of the Khronos headers."""
    lines = ["#pragma once", "#include <stddef.h>", "#include <stdint.h>", TYPES]
    lines += [f"#define CL_{name} ({value})" for name, value in vars(cl).items() if name[0] != "_"]
    lines += ["struct dispatch {"]
    lines += [f"    {prototype(name, f'(*{name})')};" for name in FUNCTION_NAMES]
    lines += ["};", "extern const struct dispatch lanecl_dispatch;"]
    lines += ["/* The start of every handle, where a loader looks. */"]
    lines += ["struct icd_object { const struct dispatch *dispatch; void *dispatch_data; };"]
    lines += ["extern uintptr_t lanecl_platform;"]
    lines += [f"{prototype(name, f'python_{name}')};" for name in FUNCTION_NAMES]
    return "\n".join(lines) + "\n"


def numbers() -> str:
    """lanecl_numbers.h: the numbers that the runtime's C shares with Python."""
    shared = {name: n for name, n in vars(protocol).items() if name.isupper() and type(n) is int}
    for name in (
        "VARIABLE_ALIGNMENT",
        "ENQUEUE_DEPTH",
        "REFUSED_DEPTH",
        "REFUSED_KERNELS",
        "DEVICE_EVENTS",
    ):
        shared[name] = getattr(settings, name)
    for name in "COMPLETE", "RUNNING", "SUBMITTED", "QUEUED", "OUT_OF_RESOURCES":
        shared[f"STATUS_{name}"] = getattr(cl, name)
    shared["STATUS_PREREQUISITE_FAILED"] = cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    return "".join(f"#define {name} ({value})\n" for name, value in shared.items())


def relays() -> str:
    """The second half of icd/native/library.c.

    `relayed` is sequentially consistent, so a thread that sees it also sees the loaded library.
    """
    lines = []
    for name in FUNCTION_NAMES:
        lists_platforms = name in ("clGetPlatformIDs", "clIcdGetPlatformIDsKHR")
        absent = f"return no_platform({signature(name)[1][2][1]});" if lists_platforms else ""
        lines += [
            f"{EXPORT} {prototype(name, name)} {{\n"
            # Sequentially consistent, as the default; threads that race store the same address.
            f"    static __typeof__({name}) *_Atomic relayed;\n"
            f'    if (!relayed && !(relayed = find("{name}"))) {{ {absent or refusal(name)} }}\n'
            f"    return {call(name, 'relayed')};\n}}\n"
        ]
    return "".join(lines)


def exports() -> str:
    """The second half of icd/native/platform.c."""
    answered = named_in("own_", PACKAGE / "icd/native/platform.c")
    lines = [
        # The start has a function of its own, so that later calls save no registers.
        f"static __attribute__((noinline)) {prototype(name, f'first_{name}')} {{\n"
        "    const struct dispatch *table = start_once();\n"
        f"    if (!table) {{ {refusal(name)} }}\n"
        f"    return {call(name, f'table->{name}')};\n}}\n"
        f"static inline {prototype(name, f'forward_{name}')} {{\n"
        "    const struct dispatch *table = started();\n"
        f"    return table ? {call(name, f'table->{name}')} : {call(name, f'first_{name}')};\n}}"
        for name in FUNCTION_NAMES
    ]
    for name in FUNCTION_NAMES:
        callee = f"own_{name}" if name in answered else f"forward_{name}"
        lines += [f"static {prototype(name, callee)};"]
        lines += [f"{EXPORT} {prototype(name, name)} {{ return {call(name, callee)}; }}"]
    lines += [f"static struct dispatch platform_dispatch = {{{', '.join(FUNCTION_NAMES)}}};"]
    of_gl = [name for name in FUNCTION_NAMES[:DISPATCH_SLOTS] if re.search("(?<!E)GL", name)]
    for kind, names in (
        ("core", FUNCTION_NAMES[:DISPATCH_SLOTS]),
        ("extension", [*of_gl, *FUNCTION_NAMES[DISPATCH_SLOTS:]]),
    ):
        lines += [f"static void *{kind}_function(const char *name) {{"]
        lines += [f'    if (!strcmp(name, "{name}")) return {name};' for name in names]
        lines += ["    return NULL;\n}"]
    lines += ["static const char *platform_string(cl_platform_info name) {"]
    lines += [f"    if (name == {k}) return {json.dumps(v)};" for k, v in PLATFORM_STRINGS.items()]
    return "\n".join([*lines, "    return NULL;\n}\n"])


def bridge() -> str:
    """The way from platform.so into Python."""
    fast = named_in("fast_", PACKAGE / "driver/native/fast.h")
    lines = ['#include "icd/native/bridge.h"']
    for name in FUNCTION_NAMES:
        lines += [
            f"static {prototype(name, f'extern_{name}')};\n{prototype(name, f'python_{name}')} {{\n"
            "    static atomic_bool bound;\n    ENTER_PYTHON;\n"
            f'    if (!is_bound(&bound, "{name}")) {{ {refusal(name)} }}\n'
            f"    return {call(name, f'extern_{name}')};\n}}"
        ]
    lines += [f"{prototype(name, f'fast_{name}')};" for name in sorted(fast)]
    slots = ", ".join(f"{'fast' if name in fast else 'python'}_{name}" for name in FUNCTION_NAMES)
    return "\n".join([*lines, f"const struct dispatch lanecl_dispatch = {{{slots}}};\n"])


def declarations(headers: list[Path]) -> str:
    """What Python sees through cffi: the API, and the marked part of each native header."""
    marked = re.compile(r"/\* python: begin \*/(.*?)/\* python: end \*/", re.DOTALL)
    lines = [TYPES, "extern uintptr_t lanecl_platform;"]
    lines += ['extern "Python" int bind_entry_point(const char *name);']
    lines += [f'extern "Python" {prototype(name, f"extern_{name}")};' for name in FUNCTION_NAMES]
    lines += [part for path in headers for part in marked.findall(path.read_text("utf-8"))]
    return "\n".join(lines)


def client_declarations() -> str:
    """The API for cffi, as an application sees it."""
    return TYPES + "".join(f"{prototype(name, name)};" for name in FUNCTION_NAMES)


def client_header() -> str:
    """Stands in for CL/cl.h where the Khronos headers may be missing: the demo and the tests."""
    return header() + "".join(f"{prototype(name, name)};\n" for name in FUNCTION_NAMES)
