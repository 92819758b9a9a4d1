"""Which module has each entry point. A module is imported when one of its calls is first made.

The calls that look up a function by name are answered in C, and need none.
"""

_FUNCTIONS = {
    "lanecl.driver.platform": """
        clGetPlatformIDs clGetPlatformInfo""",
    "lanecl.driver.devices": """
        clGetDeviceIDs clCreateSubDevices clRetainDevice clReleaseDevice clGetDeviceAndHostTimer
        clGetHostTimer""",
    "lanecl.driver.device_info": "clGetDeviceInfo",
    "lanecl.driver.contexts": """
        clCreateContext clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo
        clSetContextDestructorCallback""",
    "lanecl.driver.queues": """
        clCreateCommandQueue clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo
        clSetCommandQueueProperty clFlush clFinish clEnqueueMarker clEnqueueWaitForEvents
        clEnqueueBarrier clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
        clCreateCommandQueueWithProperties clCreateCommandQueueWithPropertiesKHR""",
    "lanecl.driver.events": """
        clWaitForEvents clGetEventInfo clRetainEvent clReleaseEvent clGetEventProfilingInfo
        clSetEventCallback clCreateUserEvent clSetUserEventStatus""",
    "lanecl.driver.buffers": """
        clCreateBuffer clRetainMemObject clReleaseMemObject clGetMemObjectInfo clCreateSubBuffer
        clSetMemObjectDestructorCallback clCreateBufferWithProperties""",
    "lanecl.driver.transfers": """
        clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueMapBuffer
        clEnqueueUnmapMemObject clEnqueueFillBuffer clEnqueueMigrateMemObjects""",
    "lanecl.driver.rectangles": """
        clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect""",
    "lanecl.driver.images": """
        clCreateImage2D clCreateImage3D clGetSupportedImageFormats clGetImageInfo clCreateImage
        clCreateImageWithProperties""",
    "lanecl.driver.image_transfers": """
        clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer
        clEnqueueCopyBufferToImage clEnqueueMapImage clEnqueueFillImage""",
    "lanecl.driver.samplers": """
        clCreateSampler clRetainSampler clReleaseSampler clGetSamplerInfo
        clCreateSamplerWithProperties""",
    "lanecl.driver.svm": """
        clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap
        clEnqueueSVMUnmap clEnqueueSVMMigrateMem""",
    "lanecl.driver.usm": """
        clHostMemAllocINTEL clDeviceMemAllocINTEL clSharedMemAllocINTEL clMemFreeINTEL
        clMemBlockingFreeINTEL clGetMemAllocInfoINTEL clEnqueueMemFillINTEL clEnqueueMemcpyINTEL
        clEnqueueMemAdviseINTEL clEnqueueMigrateMemINTEL clEnqueueMemsetINTEL""",
    "lanecl.driver.programs": """
        clCreateProgramWithSource clCreateProgramWithBinary clRetainProgram clReleaseProgram
        clGetProgramInfo clGetProgramBuildInfo clCreateProgramWithBuiltInKernels
        clCreateProgramWithIL clSetProgramSpecializationConstant clCreateProgramWithILKHR""",
    "lanecl.driver.builds": """
        clBuildProgram clUnloadCompiler clCompileProgram clLinkProgram clUnloadPlatformCompiler""",
    "lanecl.driver.kernels": """
        clCreateKernel clCreateKernelsInProgram clRetainKernel clReleaseKernel clGetKernelInfo
        clGetKernelWorkGroupInfo clGetKernelArgInfo clGetKernelSubGroupInfoKHR clCloneKernel
        clGetKernelSubGroupInfo""",
    "lanecl.driver.arguments": """
        clSetKernelArg clSetKernelArgSVMPointer clSetKernelArgMemPointerINTEL
        clSetKernelArgDevicePointerEXT clSetKernelExecInfo""",
    "lanecl.driver.launches": """
        clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel clGetKernelSuggestedLocalWorkSize
        clGetKernelSuggestedLocalWorkSizeKHR""",
    "lanecl.driver.absent": """
        clCreateFromGLBuffer clCreateFromGLTexture2D clCreateFromGLTexture3D
        clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo clEnqueueAcquireGLObjects
        clEnqueueReleaseGLObjects clGetGLContextInfoKHR clGetDeviceIDsFromD3D10KHR
        clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR
        clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR clCreateSubDevicesEXT
        clRetainDeviceEXT clReleaseDeviceEXT clCreateEventFromGLsyncKHR clCreateFromGLTexture
        clGetDeviceIDsFromD3D11KHR clCreateFromD3D11BufferKHR clCreateFromD3D11Texture2DKHR
        clCreateFromD3D11Texture3DKHR clCreateFromDX9MediaSurfaceKHR clEnqueueAcquireD3D11ObjectsKHR
        clEnqueueReleaseD3D11ObjectsKHR clGetDeviceIDsFromDX9MediaAdapterKHR
        clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR
        clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR
        clCreateEventFromEGLSyncKHR clCreatePipe clGetPipeInfo clSetDefaultDeviceCommandQueue
        clSetProgramReleaseCallback""",
}
MODULES = {name: module for module, names in _FUNCTIONS.items() for name in names.split()}
