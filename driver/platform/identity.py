"""The platform's strings. They are compiled into the library, which answers them without Python."""

from lanecl import __version__
from lanecl.compiler.extensions import PLATFORM_EXTENSIONS
from lanecl.runtime import cl

VERSION = (3, 1, 0)

PLATFORM_STRINGS = {
    cl.PLATFORM_PROFILE: "FULL_PROFILE",
    cl.PLATFORM_VERSION: f"OpenCL {VERSION[0]}.{VERSION[1]} lanecl {__version__}",
    cl.PLATFORM_NAME: "lanecl",
    cl.PLATFORM_VENDOR: "lanecl",
    cl.PLATFORM_EXTENSIONS: " ".join(PLATFORM_EXTENSIONS),
    cl.PLATFORM_ICD_SUFFIX_KHR: "LANECL",
}
