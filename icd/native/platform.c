/* platform.so: has the cl* functions, and starts the driver when a call first needs it.
 *
 * It answers a loader's enumeration itself, so a program that picks another driver loads no Python.
 * An own_clFoo here takes the place of the generated forward_clFoo.
 */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "icd/native/start.h"

static const struct dispatch *started(void), *start_once(void);

#include "exports.h"

/* A loader may be given a handle before it has set its dispatch data. Khronos's and ocl-icd then
 * expect a table there. */
static struct dispatch untagged_dispatch;
static struct icd_object platform_object = {&platform_dispatch, &untagged_dispatch};
#define PLATFORM ((cl_platform_id)&platform_object)

static char folder[PATH_MAX], site[PATH_MAX];
/* Sequentially consistent but for one acquire load: a thread that sees it sees the whole start. */
static const struct dispatch *_Atomic started_driver;
static struct fork_hooks fork_hooks;

/* Cuts the last `count` names off a path. */
static bool go_up(char *path, int count) {
    for (char *last; count && (last = strrchr(path, '/')); count--) *last = '\0';
    return !count;
}

/* liblanecl.so opens FOLDER/platform.so, a link to SITE/lanecl/icd/platform.so. */
__attribute__((constructor)) static void locate(void) {
    Dl_info self;
    if (!dladdr(&platform_object, &self)) return;
    snprintf(folder, sizeof folder, "%s", self.dli_fname);
    if (readlink(folder, site, sizeof site - 1) < 0 || !go_up(site, 3) || !go_up(folder, 1))
        site[0] = '\0';
}

/* Why this library offers no platform, or NULL. A platform that fails would stop many programs
 * from using the machine's other drivers. */
static const char *obstacle(void) {
    static const char *const needed[] = {"python", "libpython.so", "cffi.so", "stdlib/os.py"};
    if (started_driver) return NULL;
    if (!site[0]) return "it was not opened through the driver's folder";
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, needed[i]);
        if (access(path, F_OK)) return "its Python or cffi is gone: run `lanecl install` again";
    }
    return NULL;
}

static void log_problem(const char *problem) {
    const char *log = getenv("LANECL_LOG");
    if (log && !strcmp(log, "error"))
        fprintf(stderr, "lanecl: the driver in %s cannot start: %s\n", folder, problem);
}

static bool load(struct copy *copy, const char *parent, const char *name, bool is_module) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", parent, name);
    load_copy(copy, folder, path, is_module);
    return copy->handle;
}

/* Returns the reason if it fails. */
static const char *start(void) {
    static struct start_request request = {folder, site, PLATFORM, load_copy};
    static struct copy copy;
    const char *problem = obstacle();
    if (problem) return problem;
    if (!load(&copy, folder, "libpython.so", false) ||
        !load(&copy, site, "lanecl/runtime/_native.so", true))
        return copy.name;
    start_function *start_python = dlsym(copy.handle, "lanecl_start");
    if (!start_python) return dlerror();
    started_driver = start_python(&request, &fork_hooks, &problem);
    return problem;
}

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;

static void before_fork(void) {
    pthread_mutex_lock(&start_lock); /* a child must not inherit half of a Python */
    if (started_driver) fork_hooks.before();
}

static void after_fork_in_parent(void) {
    if (started_driver) fork_hooks.in_parent();
    pthread_mutex_unlock(&start_lock);
}

static void after_fork_in_child(void) {
    if (started_driver) fork_hooks.in_child();
    pthread_mutex_unlock(&start_lock);
}

/* Handlers that the start registered would miss a fork that was already waiting for it. */
__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static __attribute__((noinline)) const struct dispatch *start_once(void) {
    static bool tried;
    pthread_mutex_lock(&start_lock);
    const char *problem = tried ? NULL : start();
    if (problem) log_problem(problem);
    tried = true;
    pthread_mutex_unlock(&start_lock);
    return started_driver;
}

static inline const struct dispatch *started(void) {
    return atomic_load_explicit(&started_driver, memory_order_acquire);
}

static cl_int own_clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
    if (platforms ? !capacity : !count) return CL_INVALID_VALUE;
    const char *problem = obstacle();
    if (count) *count = !problem;
    if (problem) {
        log_problem(problem);
        return CL_PLATFORM_NOT_FOUND_KHR;
    }
    if (platforms) *platforms = PLATFORM;
    return CL_SUCCESS;
}

static cl_int own_clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id *ids, cl_uint *count) {
    return own_clGetPlatformIDs(capacity, ids, count);
}

static cl_int own_clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                    void *value, size_t *size) {
    const char *text = platform == PLATFORM ? platform_string(name) : NULL;
    if (!text || (value && capacity <= strlen(text)))
        return forward_clGetPlatformInfo(platform, name, capacity, value, size);
    if (value) strcpy(value, text);
    if (size) *size = strlen(text) + 1;
    return CL_SUCCESS;
}

/* Whether the CPU is the one device that could be of this type. WSL has the second node. */
static bool is_settled(cl_device_type type) {
    const char *choice = getenv("LANECL_DEVICES");
    if (choice && !strcmp(choice, "gpu")) return false;
    if (!(type & CL_DEVICE_TYPE_GPU) || (choice && !strcmp(choice, "cpu"))) return true;
    return access("/dev/nvidiactl", F_OK) && access("/dev/dxg", F_OK);
}

static void *initialise_cuda(void *unused) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    int (*initialise)(unsigned) = library ? dlsym(library, "cuInit") : NULL;
    if (initialise) initialise(0);
    return unused;
}

/* CUDA takes longer to start than Python does, so they start together. The driver's own cuInit then
 * waits for this one. Nothing joins the thread, since the caller may hold the lock of dlopen. */
static void start_cuda_early(void) {
    pthread_t thread;
    sigset_t all, hosts;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &hosts);
    if (!pthread_create(&thread, NULL, initialise_cuda, NULL)) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &hosts, NULL);
}

/* Loaders sort platforms by their numbers of devices, and programs ask each platform for a GPU. */
static cl_int own_clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                                 cl_device_id *devices, cl_uint *count) {
    bool is_ours = type == CL_DEVICE_TYPE_CPU || type == CL_DEVICE_TYPE_ALL;
    bool is_other = type == CL_DEVICE_TYPE_ACCELERATOR ||
                    (type == CL_DEVICE_TYPE_GPU && !getenv("LANECL_AS_GPU"));
    bool is_valid = platform == PLATFORM && (devices ? capacity > 0 : count != NULL);
    if (is_valid && !started() && !is_settled(type) && !obstacle()) start_cuda_early();
    if (!is_valid || !(is_other || (is_ours && !devices)) || !is_settled(type))
        return forward_clGetDeviceIDs(platform, type, capacity, devices, count);
    if (count) *count = is_ours;
    return is_ours ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

/* With this tag in two slots that no loader calls, a loader of cl_khr_icd 2.0 uses a table of its
 * own, which it finds through a handle's dispatch data. Older loaders go on using ours. */
__attribute__((constructor)) static void offer_icd_2(void) {
    void *tag = (void *)0x4F50454E434C3331;
    untagged_dispatch = platform_dispatch;
    platform_dispatch.clGetPlatformIDs = tag;
    platform_dispatch.clUnloadCompiler = tag;
}

static cl_int own_clIcdSetPlatformDispatchDataKHR(cl_platform_id platform, void *data) {
    if (platform != PLATFORM) return CL_INVALID_PLATFORM;
    /* A process may have a second loader, such as pyopencl's beside the system's. Handles may then
     * lack its data, or outlive it, so all loaders must go back to our table. */
    void *before = platform_object.dispatch_data;
    if (data != before && (before != &untagged_dispatch || started_driver)) {
        platform_dispatch.clGetPlatformIDs = clGetPlatformIDs;
        platform_dispatch.clUnloadCompiler = clUnloadCompiler;
    }
    platform_object.dispatch_data = data;
    return CL_SUCCESS;
}

static void *own_clIcdGetFunctionAddressForPlatformKHR(cl_platform_id platform, const char *name) {
    if (platform != PLATFORM || !name) return NULL;
    void *function = core_function(name);
    return function ? function : extension_function(name);
}

static void *own_clGetExtensionFunctionAddress(const char *name) {
    return name ? extension_function(name) : NULL;
}

static void *own_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform,
                                                          const char *name) {
    return platform == PLATFORM ? own_clGetExtensionFunctionAddress(name) : NULL;
}
