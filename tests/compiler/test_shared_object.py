"""The layout of a linked variant."""

import struct

import pytest

from lanecl.compiler.backends.cpu import generate, shared_object
from lanecl.compiler.backends.cpu.targets import TARGETS
from tests.compiler.direct import compiled

TABLE = """constant int table[3] = {1234567, 7654321, 1357913};
kernel void k(global int *x) { x[get_global_id(0)] = table[x[get_global_id(0)]]; }"""


@pytest.mark.parametrize("isa, read_bytes", [("avx2", 32), ("avx512", 128)])
def test_a_small_table_can_be_read_in_whole_vectors(isa, read_bytes):
    """The page after the constants may be one that cannot be read."""
    job = compiled(TABLE, isa=isa)
    linked = shared_object.link(generate.machine_code(job), job.recipe.name, TARGETS[isa])
    readable = shared_object.SEGMENT.unpack_from(linked, shared_object.FILE_HEADER.size)[6]
    assert linked.index(struct.pack("<3i", 1234567, 7654321, 1357913)) + read_bytes <= readable
