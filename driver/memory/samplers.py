"""Sampler objects."""

from __future__ import annotations

from lanecl.driver import handles, properties
from lanecl.driver.entry import Pointer, alias, entry_point, require
from lanecl.driver.info import Answer, InfoTable, array, cl_bool, cl_uint, cl_ulong, handle
from lanecl.runtime import cl
from lanecl.runtime.memory.image import SAMPLER_BITS, Sampler
from lanecl.runtime.objects.context import Context

_DEFAULT_MODES = {
    cl.SAMPLER_NORMALIZED_COORDS: cl.TRUE,
    cl.SAMPLER_ADDRESSING_MODE: cl.ADDRESS_CLAMP,
    cl.SAMPLER_FILTER_MODE: cl.FILTER_NEAREST,
}
_MODE_NAMES = {
    cl.SAMPLER_NORMALIZED_COORDS: "normalized_coords",
    cl.SAMPLER_ADDRESSING_MODE: "addressing_mode",
    cl.SAMPLER_FILTER_MODE: "filter_mode",
}

SAMPLER_INFO = InfoTable[Sampler](
    {
        cl.SAMPLER_REFERENCE_COUNT: (cl_uint, handles.reference_count),
        cl.SAMPLER_CONTEXT: (handle, lambda sampler: sampler.context),
        cl.SAMPLER_NORMALIZED_COORDS: (cl_bool, lambda s: s.modes[cl.SAMPLER_NORMALIZED_COORDS]),
        cl.SAMPLER_ADDRESSING_MODE: (cl_uint, lambda s: s.modes[cl.SAMPLER_ADDRESSING_MODE]),
        cl.SAMPLER_FILTER_MODE: (cl_uint, lambda s: s.modes[cl.SAMPLER_FILTER_MODE]),
        cl.SAMPLER_PROPERTIES: (array(cl_ulong), lambda sampler: sampler.properties),
    }
)


def _create(context: Context, modes: dict[int, int], given: list[int]) -> Sampler:
    for name, value in modes.items():
        require(
            value in SAMPLER_BITS[name],
            cl.INVALID_VALUE,
            f"{_MODE_NAMES[name]} {value:#x} is unknown",
        )
    return Sampler(context, _DEFAULT_MODES | modes, given)


@entry_point
def clCreateSampler(
    context: Context, normalized_coords: int, addressing_mode: int, filter_mode: int
) -> Sampler:
    values = (normalized_coords, addressing_mode, filter_mode)
    return _create(context, dict(zip(_MODE_NAMES, values, strict=True)), [])


@entry_point
def clCreateSamplerWithProperties(context: Context, given: Pointer) -> Sampler:
    modes = properties.read(given, SAMPLER_BITS, cl.INVALID_VALUE)
    return _create(context, modes, properties.as_given(given, modes))


alias("clRetainSampler", handles.retain, Resource=Sampler)
alias("clReleaseSampler", handles.release, Resource=Sampler)


@entry_point
def clGetSamplerInfo(sampler: Sampler, answer: Answer) -> None:
    SAMPLER_INFO.answer(sampler, answer)
