"""Which module has each entry point. A module is imported when one of its calls is first made."""

from __future__ import annotations

# The first entry with a fragment that occurs in a function's name wins.
_CHAPTERS = {
    "absent": "GL D3D DX9 Pipe EXT DefaultDeviceCommandQueue ProgramReleaseCallback",
    "arguments": "SetKernelArg SetKernelExecInfo",
    "svm": "SVM",
    "launches": "NDRangeKernel EnqueueTask NativeKernel SuggestedLocalWorkSize",
    "samplers": "Sampler",
    "image_transfers": "ReadImage WriteImage CopyImage FillImage MapImage BufferToImage",
    "images": "Image",
    "programs": "CreateProgram RetainProgram ReleaseProgram GetProgram SetProgram",
    "builds": "BuildProgram CompileProgram LinkProgram Unload",
    "kernels": "Kernel",
    "rectangles": "BufferRect",
    "transfers": "ReadBuffer WriteBuffer CopyBuffer FillBuffer MapBuffer Unmap Migrate",
    "buffers": "Buffer MemObject",
    "queues": "CommandQueue Flush Finish Marker Barrier EnqueueWaitForEvents",
    "events": "Event",
    "contexts": "Context",
    "device_info": "DeviceInfo",
    "devices": "Device Timer",
    "platform": "Platform Extension",
}


def chapter_of(name: str) -> str:
    return next(
        chapter
        for chapter, fragments in _CHAPTERS.items()
        if any(fragment in name for fragment in fragments.split())
    )
