import hashlib
import json
import random
import struct
from pathlib import Path

import numpy as np
import pyopencl
import pytest

from lanecl.runtime import cl

FIXTURES = Path(__file__).parent / "fixtures"
SOURCE = "kernel void k(global int *out, int step) { out[get_global_id(0)] += step; }"


def sealed(body):
    """As docs/programs.md says."""
    return body + hashlib.blake2b(body, digest_size=32).digest()


def parts(binary):
    _, _, binary_type, manifest_bytes, _ = struct.unpack_from("<8sIIQQ", binary)
    ir_start = 32 + manifest_bytes
    return binary_type, json.loads(binary[32:ir_start]), binary[ir_start:-32]


def joined(binary_type, manifest, ir, version=1):
    text = json.dumps(manifest).encode()
    header = struct.pack("<8sIIQQ", b"\x7fLANECL\n", version, binary_type, len(text), len(ir))
    return sealed(header + text + ir)


@pytest.fixture
def binary(programs):
    return programs.binary(programs.build(SOURCE))


@pytest.mark.parametrize("stage", ["build", "compile"])
def test_a_binary_runs_in_another_process_on_another_instruction_set(
    programs, run_python, tmp_path, stage
):
    (tmp_path / "program.bin").write_bytes(programs.binary(getattr(programs, stage)(SOURCE)))
    script = """
        import numpy as np, pyopencl as cl
        from tests.support.kernels import Harness
        ocl = Harness()
        program = cl.Program(ocl.context, [ocl.device], [open("program.bin", "rb").read()]).build()
        assert list(ocl.run(program.k, 3, np.int32([1, 2, 3]), np.int32(4))[0]) == [5, 6, 7]
    """
    run_python(script, LANECL_ISA="sse4", LANECL_CACHE_MIB=0)


def test_a_loaded_binary_is_given_back_unchanged(api, programs, binary):
    program, _ = programs.load(binary)
    assert api.status.clCreateKernel(program, "k") == cl.INVALID_PROGRAM_EXECUTABLE
    assert programs.try_build(program) == cl.SUCCESS
    assert programs.binary(program) == binary


def test_truncated_altered_and_foreign_binaries_are_refused(programs, binary):
    rng = random.Random(1)
    bad = [binary[:size] for size in (*range(1, 70), len(binary) - 1)]
    bad += [binary + b"\0", b"\x7fELF" + bytes(200), b"BC\xc0\xde" + bytes(60), SOURCE.encode()]
    bad.append(joined(*parts(binary), version=2))
    for _ in range(200):
        altered = bytearray(binary)
        altered[rng.randrange(len(binary))] ^= 1 << rng.randrange(8)
        bad.append(bytes(altered))
    assert {programs.load(each) for each in bad} == {(0, cl.INVALID_BINARY)}


def scramble(value, rng):
    """Replaces or removes one part."""
    if not isinstance(value, (dict, list)) or not value or rng.random() < 0.1:
        return rng.choice([None, -1, 0, 3, 1 << 40, 1 << 70, 1.5, "", "local", "\ud800", [], {}])
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy = value.copy()
    if rng.random() < 0.1:
        del copy[key]
    else:
        copy[key] = scramble(value[key], rng)
    return copy


def test_well_sealed_nonsense_gets_an_error_or_a_program(api, programs, binary):
    rng = random.Random(2)
    binary_type, manifest, ir = parts(binary)
    outcomes = set()
    for turn in range(1500):
        if turn % 3:
            mutant = joined(binary_type, scramble(manifest, rng), ir)
        else:
            body = bytearray(binary[:-32])
            start = rng.randrange(8, len(body) - len(ir))
            body[start : start + rng.randrange(9)] = rng.randbytes(rng.randrange(9))
            mutant = sealed(bytes(body))
        program, status = programs.load(mutant)
        if program:
            status = programs.try_build(program) or api.status.clCreateKernel(program, "k")
            api.clReleaseProgram(program)
        outcomes.add(status)
    assert outcomes - {cl.OUT_OF_HOST_MEMORY} == {0, cl.INVALID_BINARY, cl.INVALID_KERNEL_NAME}


def test_code_that_cannot_be_generated_is_an_error_of_the_launch(programs, binary, ocl):
    binary_type, manifest, ir = parts(binary)
    program, _ = programs.load(joined(binary_type, manifest, ir[: len(ir) // 2]))
    assert programs.try_build(program) == cl.SUCCESS
    with pytest.raises(Exception, match="OUT_OF_RESOURCES"):
        ocl.run(programs.kernel(program), 1, np.int32([0]), np.int32(1))


def test_binaries_of_format_version_1_still_run(programs, ocl):
    """fixtures/sample.cl made both files. They are never rebuilt."""
    whole, status = programs.load((FIXTURES / "executable-1.bin").read_bytes())
    assert (status, programs.try_build(whole)) == (cl.SUCCESS, cl.SUCCESS)
    linked, status = programs.link(programs.load((FIXTURES / "object-1.bin").read_bytes())[0])
    assert status == cl.SUCCESS
    values = np.arange(16, dtype="f4") ** 2
    scale = np.array((3, 0.5), [("step", "i4"), ("factor", "f4")])[()]
    for program in whole, linked:
        kernel = programs.kernel(program, "sample")
        for launch in 0, 1:
            result, tickets = ocl.run(
                kernel, 16, values, np.zeros(16, "i4"), pyopencl.LocalMemory(32), scale, local=8
            )
            mirrored = np.arange(16).reshape(2, 8)[:, ::-1].ravel()
            np.testing.assert_array_equal(result, mirrored * 0.5 + np.tile([1, 2, 4, 8], 4))
            assert sorted(tickets) == [100 + 3 * (16 * launch + i) for i in range(16)]


@pytest.mark.parametrize("fixture", ["executable-1.bin", "object-1.bin"])
def test_options_are_checked_for_a_binary(programs, fixture):
    program, _ = programs.load((FIXTURES / fixture).read_bytes())
    assert programs.try_build(program, "-no-such") == cl.INVALID_BUILD_OPTIONS
    assert "-no-such" in programs.log(program)
    assert programs.try_build(program, "-I include -DA=1 -cl-mad-enable") == cl.SUCCESS


@pytest.mark.parametrize(("limit", "status"), [(64, cl.SUCCESS), ("64", cl.INVALID_BINARY)])
def test_a_stored_size_limit_must_be_a_number(programs, binary, limit, status):
    binary_type, manifest, ir = parts(binary)
    manifest["kernels"][0]["arguments"][0]["max_bytes"] = limit
    assert programs.load(joined(binary_type, manifest, ir))[1] == status
