"""Makes SPIR-V modules: from OpenCL C with clang, or from text with a small assembler."""

import shlex
import struct

from lanecl.compiler.frontend import clang
from lanecl.compiler.frontend.spirv.grammar import OPCODES, OPENCL_STD

NUMBERS = {
    **{f"Op{name.rstrip('!=')}": number for number, name in OPCODES.items()},
    **{name: number for number, name in OPENCL_STD.items()},
    **{"Constant": 0, "Input": 1, "Local": 4, "Global": 5, "Private": 7, "Generic": 8},
    **{"SpecId": 1, "CPacked": 10, "BuiltIn": 11, "Saturated": 28, "Attribute": 38},
    **{"Rounding": 39, "Linkage": 41, "Export": 0, "Import": 1},
}
# Every module has these, and a kernel `k` whose body may use %id, its global id.
PRELUDE = """
    OpCapability 4; OpCapability 5; OpCapability 6; OpCapability 11
    %std = OpExtInstImport "OpenCL.std"
    OpMemoryModel 2 2
    OpEntryPoint 6 %k "k" %ids
    OpDecorate %ids BuiltIn 28
    {annotations}
    %void = OpTypeVoid; %bool = OpTypeBool; %char = OpTypeInt 8 0; %int = OpTypeInt 32 0
    %long = OpTypeInt 64 0; %float = OpTypeFloat 32; %double = OpTypeFloat 64
    %long3 = OpTypeVector %long 3; %int2 = OpTypeVector %int 2; %int4 = OpTypeVector %int 4
    %float4 = OpTypeVector %float 4
    %char* = OpTypePointer Global %char; %int* = OpTypePointer Global %int
    %long* = OpTypePointer Global %long; %float* = OpTypePointer Global %float
    %int4* = OpTypePointer Global %int4; %float4* = OpTypePointer Global %float4
    %ids* = OpTypePointer Input %long3; %ids = OpVariable %ids* Input
    %0 = OpConstant %int 0; %1 = OpConstant %int 1; %2 = OpConstant %int 2; %3 = OpConstant %int 3
    {declarations}
    %signature = OpTypeFunction %void {types}
    {functions}
    %k = OpFunction %void 0 %signature
    {parameters}
    %start = OpLabel
    %all_ids = OpLoad %long3 %ids; %id = OpCompositeExtract %long %all_ids 0
    {body}
    OpReturn
    OpFunctionEnd
"""


def assemble(text, version=0x10400):
    """One instruction a line, or several with `;`. A token with a dot is a 32-bit float."""
    ids, words = {}, []

    def encode(token):
        if token[0] == "%":
            return [ids.setdefault(token, len(ids) + 1)]
        if token[0] == '"':
            data = token[1:-1].encode().decode("unicode_escape").encode("latin-1")
            data += bytes(4 - len(data) % 4)
            return struct.unpack(f"{len(data) // 4}I", data)
        if "." in token:
            return struct.unpack("I", struct.pack("f", float(token)))
        return [NUMBERS[token] if token in NUMBERS else int(token, 0) % (1 << 32)]

    for line in text.replace(";", "\n").splitlines():
        tokens = shlex.split(line, posix=False)
        if tokens[1:2] == ["="]:
            result, _, *tokens = tokens
            tokens.insert(1 if OPCODES[NUMBERS[tokens[0]]].endswith("=") else 2, result)
        if tokens:
            opcode, *operands = (word for token in tokens for word in encode(token))
            words += [len(operands) + 1 << 16 | opcode, *operands]
    return struct.pack(f"{5 + len(words)}I", 0x07230203, version, 0, len(ids) + 1, 0, *words)


def kernel_module(parameters, body, declarations="", annotations="", functions=""):
    """`parameters` is as in `"%int* %out, %float %scale"`."""
    pairs = [parameter.split() for parameter in parameters.split(",")]
    return assemble(
        PRELUDE.format(
            types=" ".join(type for type, _ in pairs),
            parameters=";".join(f"{name} = OpFunctionParameter {type}" for type, name in pairs),
            body=body,
            declarations=declarations,
            annotations=annotations,
            functions=functions,
        )
    )


def compile_source(source):
    """Through LLVM's own SPIR-V back end."""
    arguments = clang.language_arguments("CL3.0")
    arguments[arguments.index("spir64-unknown-unknown")] = "spirv64v1.4-unknown-unknown"
    arguments[arguments.index("-O2")] = "-O0"
    file = clang.MemoryFile(source.encode())
    status, code, log = clang.Run([*arguments, "-emit-obj", file.path]).finish()
    assert status == 0, log
    return code.encode("latin-1")
