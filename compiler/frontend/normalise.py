"""Turns LLVM text for the SPIR target, as clang prints it, into the portable IR.

The portable IR is still that text, less whatever changes between LLVM releases or would make
variants disagree: attribute groups, calling conventions, opaque target types, fast-math flags and
most metadata. Linkage is external, `internal` or `weak`; kernels keep `spir_kernel`.
"""

from __future__ import annotations

import re

from lanecl.compiler.frontend.module import Module, header, split_function

_TWIN = "__clang_ocl_kern_imp_"
_KEPT_ATTRIBUTES = re.compile(
    r"\b(?:alwaysinline|noinline|inlinehint|convergent|cold|nounwind|willreturn|speculatable)\b"
    r'|memory\([^)]*\)|"uniform-work-group-size"="true"'
)
_FAST_MATH = ("fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc")
_DROPPED_WORDS = ("spir_func", "noundef", "signext", "zeroext", *_FAST_MATH)
_PREFIX = re.compile(
    r" (?:dso_local|hidden|protected|external(?= spir)|available_externally|linkonce_odr|weak_odr"
    r"|linkonce|weak|common|private|internal)(?= )"
)
_LINKAGE = {" private": " internal", " internal": " internal"} | dict.fromkeys(
    (" available_externally", " linkonce_odr", " weak_odr", " linkonce", " weak", " common"),
    " weak",
)
_CALL_ATTRIBUTES = re.compile(r"\) #\d+")
_DROPPED_METADATA = re.compile(r", !(?!dbg |llvm\.loop )[a-z][\w.]* !\d+")
_ALL_METADATA = re.compile(r", ![a-z][\w.]* !\d+")
_SAMPLER = re.compile(r'target\("spirv\.Sampler"\)')
_HANDLE = re.compile(r'target\("spirv\.(?:Image|Event)"[^)]*\)')
_NULL_CAST = re.compile(
    r"addrspacecast \(ptr(?: addrspace\(\d\))? null to ptr(?: addrspace\(\d\))?\)"
)
_VARIABLE_SUFFIX = re.compile(r', (?:comdat(?:\(\S+\))?|section "[^"]*")(?=[^"]*$)| #\d+$')
_DEBUG_ADDRESS_SPACE = re.compile(
    r", dwarfAddressSpace: \d+|DW_OP_constu, \d, DW_OP_swap, DW_OP_xderef"
)


def is_kernel(text: str) -> bool:
    return text.startswith("define ") and " spir_kernel " in text[:64]


def is_internal(text: str) -> bool:
    return linkage(text) == "internal"


def linkage(text: str) -> str:
    start = text.index(" = ") + 3 if text[0] == "@" else len("define ")
    word = text[start : text.index(" ", start)]
    return _LINKAGE.get(" " + word, " external")[1:]


def merge_kernel_twins(module: Module) -> None:
    """Clang emits each kernel's body as a function, and the kernel as a call of it."""
    for name in [name for name in module.symbols if _TWIN in name]:
        kernel = _without_twin(name)
        twin = module.symbols.pop(name)
        stub = module.symbols.get(kernel, "")
        if twin.startswith("define "):
            twin = twin.replace(" spir_func ", " spir_kernel ", 1)
            attributes = re.search(r" #\d+", header(stub))
            twin = re.sub(r" #\d+", attributes[0] if attributes else "", twin, count=1)
        module.symbols[kernel] = twin
    for name, text in module.symbols.items():
        if _TWIN in text:
            module.replace(name, _without_twin(text))
    for name, text in module.metadata.items():
        module.metadata[name] = _without_twin(text)


def _without_twin(text: str) -> str:
    return text.replace(_TWIN, "")


def normalise(module: Module, marks: str = "", keep_metadata: bool = True) -> None:
    """Edits a module in place. `marks` are attributes to add to each function that it defines."""
    kept = {name: _KEPT_ATTRIBUTES.findall(text) for name, text in module.attributes.items()}
    dropped_metadata = _DROPPED_METADATA if keep_metadata else _ALL_METADATA
    for name, text in module.symbols.items():
        if text[0] == "@":
            module.symbols[name] = _variable(text)
            continue
        first, newline, body = _lower_types(text).partition("\n")
        first = _function_header(_drop_words(first), kept, marks if body else "")
        body = _CALL_ATTRIBUTES.sub(")", _drop_words(body)).replace(" spir_kernel ", " ")
        body = dropped_metadata.sub("", body)
        if "DW_OP_xderef" in body:
            body = _DEBUG_ADDRESS_SPACE.sub("", body)
        module.symbols[name] = first + newline + body
    module.types = {name: _lower_types(body) for name, body in module.types.items()}
    module.metadata = {n: _DEBUG_ADDRESS_SPACE.sub("", t) for n, t in module.metadata.items()}
    module.attributes = {}


def _drop_words(text: str) -> str:
    for word in _DROPPED_WORDS:
        text = text.replace(f" {word} ", " ")
    return text


def _lower_types(text: str) -> str:
    if 'target("' in text:
        text = _HANDLE.sub("ptr", _SAMPLER.sub("i32", text))
    return _NULL_CAST.sub("null", text) if " null to " in text else text


def _simple_linkage(prefix: str) -> str:
    return _PREFIX.sub(lambda match: _LINKAGE.get(match[0], ""), prefix)


def _variable(text: str) -> str:
    kind = re.search(r" (?:global|constant|alias) ", text)
    assert kind
    rest = text[kind.end() :]
    if ' c"' not in rest:
        rest = _lower_types(rest)
    return _simple_linkage(text[: kind.end()]) + _VARIABLE_SUFFIX.sub("", rest)


def _function_header(line: str, kept: dict[str, list[str]], marks: str) -> str:
    prefix, _, suffix = split_function(line)
    signature = line[len(prefix) : len(line) - len(suffix)]
    signature = re.sub(r" (?:noundef|signext|zeroext)(?=[,)])", "", signature)
    group = re.search(r"#\d+", suffix)
    attributes = kept.get(group[0], []) if group else []
    if "memory(none)" in attributes and line.startswith("declare "):
        # Clang makes every function convergent, which would pin even get_global_id in its place.
        attributes = [attribute for attribute in attributes if attribute != "convergent"]
    if signature.startswith("@llvm."):
        attributes = []
    metadata = re.findall(r"![\w.]+ !\d+", suffix)
    if line.startswith("declare "):
        prefix = re.sub(r"![\w.]+ !\d+ | spir_kernel| extern_weak", "", prefix)
        return " ".join([_simple_linkage(prefix) + signature, *attributes])
    words = [_simple_linkage(prefix) + signature, *attributes, marks, *metadata, "{"]
    return " ".join(filter(None, words))
