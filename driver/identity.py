"""The platform's strings. They are compiled into the library, which answers them without Python."""

from lanecl import __version__
from lanecl.compiler import language
from lanecl.runtime import cl

# The platform has the extensions that all its devices have.
EXTENSIONS = {
    "cl_khr_icd": (1, 0, 0),
    **language.EXTENSIONS,
    "cl_khr_create_command_queue": (1, 0, 0),
    "cl_khr_device_uuid": (1, 0, 0),
    "cl_khr_il_program": (1, 0, 0),
    "cl_khr_spirv_linkonce_odr": (1, 0, 0),
    "cl_khr_spirv_no_integer_wrap_decoration": (1, 0, 0),
    "cl_khr_spirv_queries": (1, 0, 0),
    "cl_khr_suggested_local_work_size": (1, 0, 0),
}

PLATFORM_STRINGS = {
    cl.PLATFORM_PROFILE: "FULL_PROFILE",
    cl.PLATFORM_VERSION: f"OpenCL 3.0 lanecl {__version__}",
    cl.PLATFORM_NAME: "lanecl",
    cl.PLATFORM_VENDOR: "lanecl",
    cl.PLATFORM_EXTENSIONS: " ".join(EXTENSIONS),
    cl.PLATFORM_ICD_SUFFIX_KHR: "LANECL",
}
