"""The faulty kernels of faults/, and a host for them: `python -m tests.check.corpus [--repaired]`.

Each file is a diff from the faulty program to the repaired one. A comment at the end of a line
names the fault that is reported there. Kernels run 64 work-items in groups of 16, and a
parameter's name says what it gets. Further arguments, such as `bounds`, choose among the files.
"""

import re
import sys
from pathlib import Path

import numpy as np
import pyopencl

FILES = sorted((Path(__file__).parent / "faults").glob("*.diff"))
KERNEL = re.compile(r"kernel void (\w+)\((.*)\)")


def source_of(path, repaired):
    lines = path.read_text().splitlines()
    return "".join(f"{line[1:]}\n" for line in lines if line[0] != "+-"[repaired])


def expectations():
    """Each kernel's faults, as (kind, line) pairs. A helper's count for the kernel after it."""
    expected = {}
    for path in FILES:
        marks, name = set(), None
        for number, line in enumerate(source_of(path, False).splitlines(), 1):
            name = header[1] if (header := KERNEL.match(line)) else name
            if "// " in line:
                marks.add((line.partition("// ")[2], number))
            if line == "}" and name:
                expected[name], marks, name = marks, set(), None
    return expected


def arguments(context):
    flags = pyopencl.mem_flags

    def buffer(access=flags.READ_WRITE):
        numbers = np.arange(64, dtype="i4")
        return pyopencl.Buffer(context, access | flags.COPY_HOST_PTR, hostbuf=numbers)

    def image():
        return pyopencl.image_from_array(context, np.zeros((8, 8, 4), "f4"), 4)

    out, floats = buffer(), image().format
    return {
        "out": out,
        "out_again": out,
        "in": buffer(),
        "other": buffer(),
        "part": buffer().get_sub_region(0, 128),
        "absent": None,
        "read_only_flag": buffer(flags.READ_ONLY),
        "write_only_flag": buffer(flags.WRITE_ONLY),
        "tile": pyopencl.LocalMemory(64),
        "n": np.int32(64),
        "source": image(),
        "target": pyopencl.create_image(context, flags.WRITE_ONLY, floats, (8, 8)),
    }


def run(repaired, stems):
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    for path in (each for each in FILES if each.stem in stems or not stems):
        source = source_of(path, repaired)
        program = pyopencl.Program(context, source).build("-w")
        for name, parameters in KERNEL.findall(source):
            given = arguments(context)
            values = [given[each] for each in re.findall(r"(\w+)(?:,|$)", parameters)]
            pyopencl.Kernel(program, name)(queue, (64,), (16,), *values).wait()
            print(name, flush=True)


if __name__ == "__main__":
    run("--repaired" in sys.argv, set(sys.argv[1:]) - {"--repaired"})
