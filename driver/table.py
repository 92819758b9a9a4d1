"""Which module has each entry point. A module is imported when one of its calls is first made.

The calls that serve a loader or look up a function by name are answered in C, and need none.
"""

_FUNCTIONS = {
    "lanecl.driver.platform.platforms": """
        clGetPlatformIDs clGetPlatformInfo""",
    "lanecl.driver.platform.devices": """
        clGetDeviceIDs clCreateSubDevices clRetainDevice clReleaseDevice clGetDeviceAndHostTimer
        clGetHostTimer""",
    "lanecl.driver.platform.device_info": "clGetDeviceInfo",
    "lanecl.driver.platform.contexts": """
        clCreateContext clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo
        clSetContextDestructorCallback""",
    "lanecl.driver.execution.queues": """
        clCreateCommandQueue clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo
        clSetCommandQueueProperty clFlush clFinish clEnqueueMarker clEnqueueWaitForEvents
        clEnqueueBarrier clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
        clCreateCommandQueueWithProperties clCreateCommandQueueWithPropertiesKHR""",
    "lanecl.driver.execution.device_queues": "clSetDefaultDeviceCommandQueue",
    "lanecl.driver.execution.events": """
        clWaitForEvents clGetEventInfo clRetainEvent clReleaseEvent clGetEventProfilingInfo
        clSetEventCallback clCreateUserEvent clSetUserEventStatus""",
    "lanecl.driver.memory.buffers": """
        clCreateBuffer clRetainMemObject clReleaseMemObject clGetMemObjectInfo clCreateSubBuffer
        clSetMemObjectDestructorCallback clCreateBufferWithProperties""",
    "lanecl.driver.memory.transfers": """
        clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueMapBuffer
        clEnqueueUnmapMemObject clEnqueueFillBuffer clEnqueueMigrateMemObjects""",
    "lanecl.driver.memory.rectangles": """
        clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect""",
    "lanecl.driver.memory.images": """
        clCreateImage2D clCreateImage3D clGetSupportedImageFormats clGetImageInfo clCreateImage
        clCreateImageWithProperties""",
    "lanecl.driver.memory.image_transfers": """
        clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer
        clEnqueueCopyBufferToImage clEnqueueMapImage clEnqueueFillImage""",
    "lanecl.driver.memory.pipes": "clCreatePipe clGetPipeInfo",
    "lanecl.driver.memory.samplers": """
        clCreateSampler clRetainSampler clReleaseSampler clGetSamplerInfo
        clCreateSamplerWithProperties""",
    "lanecl.driver.memory.svm": """
        clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap
        clEnqueueSVMUnmap clEnqueueSVMMigrateMem""",
    "lanecl.driver.extensions.global_variables": """
        clEnqueueReadGlobalVariableINTEL clEnqueueWriteGlobalVariableINTEL""",
    "lanecl.driver.extensions.usm": """
        clHostMemAllocINTEL clDeviceMemAllocINTEL clSharedMemAllocINTEL clMemFreeINTEL
        clMemBlockingFreeINTEL clGetMemAllocInfoINTEL clEnqueueMemFillINTEL clEnqueueMemcpyINTEL
        clEnqueueMemAdviseINTEL clEnqueueMigrateMemINTEL clEnqueueMemsetINTEL""",
    "lanecl.driver.programs.programs": """
        clCreateProgramWithSource clCreateProgramWithBinary clRetainProgram clReleaseProgram
        clGetProgramInfo clGetProgramBuildInfo clCreateProgramWithBuiltInKernels
        clCreateProgramWithIL clSetProgramSpecializationConstant clCreateProgramWithILKHR""",
    "lanecl.driver.programs.builds": """
        clBuildProgram clUnloadCompiler clCompileProgram clLinkProgram clUnloadPlatformCompiler""",
    "lanecl.driver.programs.kernels": """
        clCreateKernel clCreateKernelsInProgram clRetainKernel clReleaseKernel clGetKernelInfo
        clGetKernelWorkGroupInfo clGetKernelArgInfo clGetKernelSubGroupInfoKHR clCloneKernel
        clGetKernelSubGroupInfo""",
    "lanecl.driver.programs.arguments": """
        clSetKernelArg clSetKernelArgSVMPointer clSetKernelArgMemPointerINTEL
        clSetKernelArgDevicePointerEXT clSetKernelExecInfo""",
    "lanecl.driver.execution.launches": """
        clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel clGetKernelSuggestedLocalWorkSize
        clGetKernelSuggestedLocalWorkSizeKHR""",
    "lanecl.driver.extensions.gl_sharing": """
        clCreateFromGLBuffer clCreateFromGLTexture2D clCreateFromGLTexture3D
        clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo clGetGLContextInfoKHR
        clCreateEventFromGLsyncKHR clCreateFromGLTexture""",
    "lanecl.driver.extensions.gl_transfers": """
        clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects""",
    "lanecl.driver.extensions.command_buffers": """
        clCreateCommandBufferKHR clFinalizeCommandBufferKHR clRetainCommandBufferKHR
        clReleaseCommandBufferKHR clEnqueueCommandBufferKHR clGetCommandBufferInfoKHR""",
    "lanecl.driver.extensions.recording": """
        clCommandBarrierWithWaitListKHR clCommandCopyBufferKHR clCommandCopyBufferRectKHR
        clCommandCopyBufferToImageKHR clCommandCopyImageKHR clCommandCopyImageToBufferKHR
        clCommandFillBufferKHR clCommandFillImageKHR clCommandNDRangeKernelKHR clCommandSVMMemcpyKHR
        clCommandSVMMemFillKHR""",
    "lanecl.driver.extensions.mutable_dispatch": """
        clUpdateMutableCommandsKHR clGetMutableCommandInfoKHR""",
    "lanecl.driver.extensions.absent": """
        clGetDeviceIDsFromD3D10KHR clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR
        clCreateFromD3D10Texture3DKHR clEnqueueAcquireD3D10ObjectsKHR
        clEnqueueReleaseD3D10ObjectsKHR clCreateSubDevicesEXT clRetainDeviceEXT
        clReleaseDeviceEXT clGetDeviceIDsFromD3D11KHR clCreateFromD3D11BufferKHR
        clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR
        clCreateFromDX9MediaSurfaceKHR clEnqueueAcquireD3D11ObjectsKHR
        clEnqueueReleaseD3D11ObjectsKHR clGetDeviceIDsFromDX9MediaAdapterKHR
        clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR
        clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR
        clCreateEventFromEGLSyncKHR
        clSetProgramReleaseCallback""",
}
MODULES = {name: module for module, names in _FUNCTIONS.items() for name in names.split()}
