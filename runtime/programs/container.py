"""The format of program binaries. docs/programs.md describes it."""

from __future__ import annotations

import struct
from _blake2 import blake2b

from lanecl.compiler import protocol
from lanecl.hints import Any
from lanecl.runtime import cl

MAGIC = b"\x7fLANECL\n"
VERSION = 1
# LLVM bitcode, bare and in its wrapper.
SPIR_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_HEADER = struct.Struct("<8sIIQQ")  # magic, version, binary type, manifest bytes, IR bytes
_CHECKSUM_BYTES = 32
_BINARY_TYPES = (
    cl.PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
    cl.PROGRAM_BINARY_TYPE_LIBRARY,
    cl.PROGRAM_BINARY_TYPE_EXECUTABLE,
)

# A dict needs its keys, a list holds any number of its item, and a tuple offers a choice.
_COUNT = range(1 << 48)
_ARGUMENT = {
    "name": str,
    "kind": ("global", "constant", "local", "value", "sampler", "image", "pipe", "queue"),
    "offset": _COUNT,
    "size": _COUNT,
    "type_name": str,
    "access": ("none", "read_only", "write_only", "read_write"),
    "qualifiers": [("const", "restrict", "volatile", "pipe")],
    "integer": bool,
}
_KERNEL = {
    "name": str,
    "arguments": [_ARGUMENT],
    "argument_bytes": range(1 << 24),
    "local_bytes": _COUNT,
    "private_bytes": _COUNT,
    "required_group_size": (None, [range(1, 1 << 32)]),
    "attributes": str,
    "uniform_groups": bool,
    "prints": bool,
}
_MANIFEST = {"kernels": [_KERNEL], "data_bytes": _COUNT, "initialiser": (None, _KERNEL)}
_VARIABLE = {"offset": _COUNT, "size": _COUNT, "access": [("read", "write")]}
_SLOT_BYTES = {
    "global": 8,
    "constant": 8,
    "local": 8,
    "pipe": 8,
    "queue": 8,
    "sampler": 4,
    "image": protocol.IMAGE_ARGUMENT_BYTES,
}


class BadBinary(Exception):
    """Its text says what is wrong with the binary."""


def _checksum(data: bytes) -> bytes:
    return blake2b(data, digest_size=_CHECKSUM_BYTES).digest()


def pack(binary_type: int, unit: protocol.Unit) -> bytes:
    import json

    manifest = json.dumps(unit["manifest"], separators=(",", ":")).encode()
    header = _HEADER.pack(MAGIC, VERSION, binary_type, len(manifest), len(unit["ir"]))
    body = header + manifest + unit["ir"]
    return body + _checksum(body)


def unpack(binary: bytes) -> tuple[int, protocol.Unit]:
    """The binary type and the unit."""
    import json

    if not binary.startswith(MAGIC):
        raise BadBinary("it is not a lanecl program binary")
    if len(binary) < _HEADER.size + _CHECKSUM_BYTES:
        raise BadBinary("it is truncated")
    _, version, binary_type, manifest_bytes, ir_bytes = _HEADER.unpack_from(binary)
    if version != VERSION:
        raise BadBinary(f"it has format version {version}, and this release reads {VERSION}")
    ir_start = _HEADER.size + manifest_bytes
    end = ir_start + ir_bytes
    if end + _CHECKSUM_BYTES != len(binary):
        raise BadBinary(f"it has {len(binary)} bytes, and its header says {end + _CHECKSUM_BYTES}")
    if _checksum(binary[:end]) != binary[end:]:
        raise BadBinary("its checksum is wrong")
    if binary_type not in _BINARY_TYPES:
        raise BadBinary(f"its binary type {binary_type} is unknown")
    try:
        manifest = json.loads(binary[_HEADER.size : ir_start].decode())
    except (ValueError, RecursionError):
        raise BadBinary("its manifest is not JSON") from None
    is_executable = binary_type == cl.PROGRAM_BINARY_TYPE_EXECUTABLE
    if not (_is_manifest(manifest) if is_executable else manifest is None):
        raise BadBinary("its manifest is malformed")
    return binary_type, {"ir": binary[ir_start:end], "manifest": manifest}


def _fits(value: object, schema: object) -> bool:
    if isinstance(schema, dict):
        return isinstance(value, dict) and all(
            name in value and _fits(value[name], part) for name, part in schema.items()
        )
    if isinstance(schema, list):
        return isinstance(value, list) and all(_fits(item, schema[0]) for item in value)
    if isinstance(schema, tuple):
        return any(_fits(value, choice) for choice in schema)
    if isinstance(schema, range):
        return type(value) is int and value in schema
    return type(value) is schema if isinstance(schema, type) else value == schema


def _is_manifest(manifest: Any) -> bool:
    if not _fits(manifest, _MANIFEST):
        return False
    variables = manifest.get("variables", {})
    if not (isinstance(variables, dict) and _fits([*variables.values()], [_VARIABLE])):
        return False
    if any(each["offset"] + each["size"] > manifest["data_bytes"] for each in variables.values()):
        return False
    if not _fits(blocks := manifest.get("blocks", []), [_KERNEL]):
        return False
    kernels = [*manifest["kernels"], *blocks, manifest["initialiser"]]
    return all(map(_is_consistent, filter(None, kernels)))


def _is_consistent(kernel: protocol.Kernel) -> bool:
    group_size = kernel["required_group_size"]
    sizes = kernel.get("required_sub_group_size", 8), kernel.get("default_sub_group_size", 8)
    if not _fits([*sizes], [protocol.SUB_GROUP_SIZES]):
        return False
    if not _fits(kernel.get("required_sub_groups", 1), range(1, 1 << 16)):
        return False
    if not _fits(kernel.get("ignores_groups", False), bool):
        return False
    return (group_size is None or len(group_size) == 3) and all(
        argument["offset"] + argument["size"] <= kernel["argument_bytes"]
        and argument["size"] == _SLOT_BYTES.get(argument["kind"], argument["size"])
        and _fits(argument.get("max_bytes", 0), range(1 << 64))
        and _fits(argument.get("base_type", ""), str)
        and argument.get("alignment", 256) in (256, 512, 1024, 2048, 4096)
        for argument in kernel["arguments"]
    )
