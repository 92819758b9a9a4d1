/* Moves particles in a kernel, and draws them from the vertex buffer that it shares with OpenGL.
 * It needs no display: it renders with EGL, and writes the last frame to a file.
 *
 *     cc particles.c -o particles -lOpenCL -lEGL -lGL -lm && lanecl run -- ./particles frame.ppm
 */
#define CL_TARGET_OPENCL_VERSION 300
#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 4096, SIDE = 512, FRAMES = 100 };

/* A particle is its position and its velocity. The centre pulls it. */
static const char *source = "kernel void move(global float4 *particles) {\n"
                            "    float4 p = particles[get_global_id(0)];\n"
                            "    for (int step = 0; step < 20; step++) {\n"
                            "        p.zw -= 0.001f * p.xy / pown(length(p.xy), 3);\n"
                            "        p.xy += 0.001f * p.zw;\n"
                            "    }\n"
                            "    particles[get_global_id(0)] = p;\n"
                            "}\n";

static void require(int condition, const char *step) {
    if (condition) return;
    fprintf(stderr, "%s failed\n", step);
    exit(1);
}

static void start_opengl(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    require(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API), "starting EGL");
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    require(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context), "starting OpenGL");

    GLuint framebuffer, colors;
    glGenRenderbuffers(1, &colors);
    glBindRenderbuffer(GL_RENDERBUFFER, colors);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colors);
    glViewport(0, 0, SIDE, SIDE);
}

/* The particles start in a row, each with the speed of a circular orbit. */
static GLuint make_vertices(void) {
    static float particles[COUNT][4];
    for (int i = 0; i < COUNT; i++) {
        particles[i][0] = 0.2f + 0.7f * i / COUNT;
        particles[i][3] = 1 / sqrtf(particles[i][0]);
    }
    GLuint vertices;
    glGenBuffers(1, &vertices);
    glBindBuffer(GL_ARRAY_BUFFER, vertices);
    glBufferData(GL_ARRAY_BUFFER, sizeof particles, particles, GL_DYNAMIC_DRAW);
    glVertexPointer(2, GL_FLOAT, sizeof particles[0], NULL);
    glEnableClientState(GL_VERTEX_ARRAY);
    return vertices;
}

static void save_frame(const char *path) {
    static unsigned char pixels[SIDE][SIDE][3];
    glReadPixels(0, 0, SIDE, SIDE, GL_RGB, GL_UNSIGNED_BYTE, pixels);
    FILE *file = fopen(path, "wb");
    require(file != NULL, "opening the picture's file");
    fprintf(file, "P6 %d %d 255\n", SIDE, SIDE);
    require(fwrite(pixels, sizeof pixels, 1, file) && !fclose(file), "writing the picture");
    printf("wrote %s\n", path);
}

int main(int argc, char **argv) {
    start_opengl();
    cl_platform_id platform;
    cl_device_id device;
    require(!clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    require(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "finding a device");
    cl_context_properties sharing[] = {
        CL_GL_CONTEXT_KHR,  (cl_context_properties)eglGetCurrentContext(),
        CL_EGL_DISPLAY_KHR, (cl_context_properties)eglGetCurrentDisplay(),
        0,
    };
    cl_context context = clCreateContext(sharing, 1, &device, NULL, NULL, NULL);
    require(context != NULL, "sharing with OpenGL");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(!clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "building the kernel");
    cl_kernel move = clCreateKernel(program, "move", NULL);
    cl_mem particles = clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, make_vertices(), NULL);
    require(!clSetKernelArg(move, 0, sizeof particles, &particles), "sharing the vertices");

    /* With cl_khr_gl_event, acquiring and releasing order the two APIs: neither needs a finish. */
    for (int frame = 0; frame < FRAMES; frame++) {
        size_t count = COUNT;
        require(!clEnqueueAcquireGLObjects(queue, 1, &particles, 0, NULL, NULL) &&
                    !clEnqueueNDRangeKernel(queue, move, 1, NULL, &count, NULL, 0, NULL, NULL) &&
                    !clEnqueueReleaseGLObjects(queue, 1, &particles, 0, NULL, NULL),
                "moving the particles");
        glClear(GL_COLOR_BUFFER_BIT);
        glDrawArrays(GL_POINTS, 0, COUNT);
    }
    save_frame(argc > 1 ? argv[1] : "particles.ppm");

    clReleaseMemObject(particles);
    clReleaseKernel(move);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
