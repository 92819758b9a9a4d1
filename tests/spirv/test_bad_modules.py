"""A module that is malformed or asks too much is refused, with the instruction's name."""

import random
import struct

import pytest

from lanecl.compiler.frontend.spirv.binary import SpirvError
from lanecl.compiler.frontend.spirv.reader import Reader
from tests.spirv.modules import assemble, compile_source, kernel_module
from tests.spirv.samples import SOURCES

GOOD = kernel_module("%int* %out", "OpStore %out %1")
DOUBLING = ";".join(
    f"%t{n + 1} = OpTypeArray %t{n} %2; %c{n + 1} = OpConstantComposite %t{n + 1} %c{n} %c{n}"
    for n in range(32)
)
NOT_DOMINATED = """
    %flag = OpIEqual %bool %id %id; OpBranchConditional %flag %a %b
    %a = OpLabel; %x = OpIAdd %int %1 %1; OpBranch %b
    %b = OpLabel; OpStore %out %x"""


def translate(code, spec_constants):
    return Reader(code, spec_constants).translate()


def with_parts(body="", **parts):
    return kernel_module("%int* %out", body, **parts)


FAULTS = {
    "magic number": b"\0" + GOOD[1:],
    "whole number of words": GOOD[:-1],
    "ends within its header": GOOD[:12],
    r"SPIR-V 1\.7": assemble("OpMemoryModel 2 2", version=0x10700),
    "no OpMemoryModel": assemble("OpCapability 6"),
    "OpMemoryModel at word 5: .*Physical64": assemble("OpMemoryModel 1 2"),
    "OpCapability at word 5: capability PipeStorage": assemble("OpCapability 60"),
    "OpExtension.*SPV_NV_cooperative_matrix": assemble('OpExtension "SPV_NV_cooperative_matrix"'),
    "capability CooperativeMatrixKHR": assemble("OpCapability 6022"),
    "SPV_INTEL_joint_matrix": assemble('OpCapability 6118; OpExtension "SPV_INTEL_joint_matrix"'),
    "capability 6118": assemble("OpCapability 6118; OpMemoryModel 2 2"),
    "decoration ArrayStride": with_parts(annotations="OpDecorate %int* 6 8"),
    "decoration Offset": with_parts(annotations="OpMemberDecorate %int 0 35 8"),
    "parameter attribute 99": with_parts(annotations="OpDecorate %out Attribute 99"),
    "OpFAdd.*FPRoundingMode": with_parts(
        "%f = OpConvertUToF %float %id; %x = OpFAdd %float %f %f",
        annotations="OpDecorate %x Rounding 1",
    ),
    "OpIAdd.*SaturatedConversion": with_parts(
        "%x = OpIAdd %int %1 %1", annotations="OpDecorate %x Saturated"
    ),
    "execution mode RoundingModeRTZ": with_parts(annotations="OpExecutionMode %k 4463 32"),
    "SubgroupSize 3": with_parts(annotations="OpExecutionMode %k 35 3"),
    "OpStore.*MakePointerAvailable": with_parts("OpStore %out %1 8 %1"),
    "OpFunction.*ends before": GOOD[:-4],
    "OpStore.*ends within it": GOOD[:-12],
    "OpNop.*word count of 0": GOOD + bytes(4),
    "OpStore.*too few operands": with_parts("OpStore %out"),
    "OpStore.*is i64, not i32": with_parts("OpStore %out %id"),
    "OpIAdd.*not a value": with_parts("%x = OpIAdd %int %1 %nothing"),
    "OpIAdd.*defined twice": with_parts("%id = OpIAdd %int %1 %1"),
    "OpStore.*dominate": with_parts(NOT_DOMINATED),
    "the module is invalid": kernel_module(
        "%float* %at, %float %x",
        "OpLine %file 1 1; %old = OpAtomicIAdd %float %at %1 %0 %x",
        annotations='%file = OpString "a.cl"',
    ),
    "OpBranch.*not a block": with_parts("OpBranch %1; %next = OpLabel"),
    "OpBitcast.*number of bits": with_parts("%x = OpBitcast %float %id"),
    "OpTranspose.*not supported": with_parts("%x = OpTranspose %int %1"),
    "OpAccessChain.*vector of bools": with_parts(
        "%v = OpVariable %flags* Private; %p = OpAccessChain %bool* %v %1",
        declarations="""%flags = OpTypeVector %bool 4; %flags* = OpTypePointer Private %flags
            %bool* = OpTypePointer Private %bool""",
    ),
    "OpConstantComposite.*not a constant that is defined": with_parts(
        declarations="%loop = OpConstantComposite %int2 %1 %loop"
    ),
    "OpTypeInt.*width 129": with_parts(declarations="%odd = OpTypeInt 129 0"),
    "OpTypeArray.*too large": with_parts(
        declarations="%n = OpConstant %long 0 0x7fffffff; %huge = OpTypeArray %int %n"
    ),
    "OpConstantComposite.*256 MiB": with_parts(
        declarations="%t0 = OpTypeInt 32 0; %c0 = OpConstant %t0 7;" + DOUBLING
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_fault_is_named(message):
    with pytest.raises(SpirvError, match=message):
        translate(FAULTS[message], {})


def test_either_byte_order_is_read():
    module = assemble("OpMemoryModel 2 2; %int = OpTypeInt 32 0")
    count = len(module) // 4
    swapped = struct.pack(f">{count}I", *struct.unpack(f"<{count}I", module))
    assert translate(swapped, {}).text() == translate(module, {}).text()


def mutated(module, generator):
    words = list(struct.unpack(f"{len(module) // 4}I", module))
    for _ in range(generator.choice((1, 1, 1, 2, 5))):
        at = generator.randrange(len(words))
        words[at] = generator.choice(
            (
                generator.randrange(words[3] + 1),
                generator.choice(words),
                words[at] ^ 1 << generator.randrange(32),
                words[at] & 0xFFFF0000 | generator.randrange(404),
                generator.choice((0, 1, 0x7FFFFFFF, 0xFFFFFFFF)),
            )
        )
    if generator.random() < 0.1:
        start = generator.randrange(len(words))
        del words[start : start + generator.choice((1, 4, len(words)))]
    return struct.pack(f"{len(words)}I", *words)


def fuzz(seed, count):
    """How many mutants were accepted. Anything but a refusal is raised."""
    generator = random.Random(seed)
    modules = [GOOD, *map(compile_source, SOURCES.values())]
    accepted = 0
    for _ in range(count):
        try:
            accepted += bool(translate(mutated(generator.choice(modules), generator), {}))
        except SpirvError as error:
            assert str(error)
    return accepted


def test_mutants_are_translated_or_refused(run_python):
    script = """
        import resource
        from tests.spirv.test_bad_modules import fuzz
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
        print(fuzz(seed=1, count=1500))
    """
    assert 30 < int(run_python(script).stdout) < 1000
