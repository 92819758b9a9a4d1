"""The C API, for what pyopencl would refuse, repair or hide.

    buffer = api.clCreateBuffer(context, cl.MEM_READ_WRITE, 64, None)   # raises ApiError
    assert api.status.clCreateBuffer(context, 0, 0, None) == cl.INVALID_BUFFER_SIZE
    assert api.info("clGetMemObjectInfo", buffer, cl.MEM_SIZE, as_type="size_t") == 64

Leave out `errcode_ret`, or call `api.raw.clFoo` with every argument. Handles are integers. None is
NULL; pyopencl objects, numpy arrays, strings and lists convert. `ffi` knows the API's types.
"""

import functools

import cffi
import numpy as np

from lanecl.driver.api import DISPATCH_SLOTS, FUNCTION_NAMES, signature
from lanecl.icd.abi import client_declarations, prototype
from lanecl.runtime import cl

ffi = cffi.FFI()
ffi.cdef(client_declarations())


class ApiError(Exception):
    def __init__(self, function, code):
        name = next((name for name, value in vars(cl).items() if value == code), "")
        super().__init__(f"{function} returned {code} {name}")
        self.code = code


def convert(value, c_type):
    if value is None:
        return ffi.cast(c_type, 0)
    if isinstance(value, np.ndarray):
        return ffi.cast(c_type, value.ctypes.data)
    if isinstance(value, str):
        value = value.encode()
    if isinstance(value, bytes):
        return ffi.new("char[]", value) if "char*" in c_type else value
    if isinstance(value, (list, tuple)):
        return [convert(item, c_type[:-1]) for item in value]
    value = getattr(value, "int_ptr", value)
    return ffi.cast(c_type, value) if isinstance(value, int) and c_type[-1] == "*" else value


class Functions:
    def __init__(self, call):
        self._call = call

    def __getattr__(self, name):
        if name not in FUNCTION_NAMES:
            raise AttributeError(name)
        return functools.partial(self._call, name)


class Api(Functions):
    def __init__(self, library):
        """`library` is a loader, something linked with one, or liblanecl.so itself."""
        super().__init__(self._checked)
        self._library = ffi.dlopen(str(library))
        self.raw = Functions(self._raw)
        self.status = Functions(lambda *call: self._with_status(*call)[1])

    def info(self, function, *arguments, as_type):
        """A whole clGet*Info answer. `as_type` is "str", "bytes", a C type, or "TYPE[]"."""
        size = ffi.new("size_t*")
        self._checked(function, *arguments, 0, None, size)
        value = ffi.new("char[]", size[0])
        self._checked(function, *arguments, size[0], value, None)
        data = bytes(ffi.buffer(value))
        if as_type in ("str", "bytes"):
            return data.removesuffix(b"\0").decode() if as_type == "str" else data
        items = ffi.from_buffer(f"{as_type.removesuffix('[]')}[]", data)
        if as_type.endswith("[]"):
            return items if ffi.typeof(items).item.kind == "struct" else list(items)
        assert len(data) == ffi.sizeof(as_type)
        return ffi.new(f"{as_type}*", items[0])[0]

    def _function(self, name):
        if name not in FUNCTION_NAMES[DISPATCH_SLOTS:]:
            return getattr(self._library, name)
        platform = ffi.new("cl_platform_id*")
        self.clGetPlatformIDs(1, platform, None)
        address = self.raw.clGetExtensionFunctionAddressForPlatform(platform[0], name)
        return ffi.cast(prototype(name, "(*)"), address)

    def _raw(self, name, *arguments):
        pairs = zip(arguments, signature(name)[1], strict=True)
        return self._function(name)(*(convert(value, c_type) for value, (c_type, _) in pairs))

    def _with_status(self, name, *arguments):
        result_type, parameters = signature(name)
        if parameters[-1:] == [("cl_int*", "errcode_ret")]:
            code = ffi.new("cl_int*", 1)
            return self._raw(name, *arguments, code), code[0]
        result = self._raw(name, *arguments)
        return result, result if result_type == "cl_int" else cl.SUCCESS

    def _checked(self, name, *arguments):
        result, code = self._with_status(name, *arguments)
        if code != cl.SUCCESS:
            raise ApiError(name, code)
        return result
