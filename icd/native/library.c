/* liblanecl.so: exports the cl* functions, and starts the driver when a call first needs it.
 *
 * It answers a loader's enumeration itself, so a program that picks another driver loads no Python.
 * An own_clFoo here takes the place of the generated forward_clFoo.
 */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lanecl_api.h"
#include "runtime/native/fork.h"

#define EXPORT __attribute__((visibility("default")))

static const struct dispatch *driver(void);

#include "exports.h"

static const struct dispatch *const platform_object = &platform_dispatch;
#define PLATFORM ((cl_platform_id)&platform_object)

static char folder[PATH_MAX];
static bool is_second_install;
static const struct dispatch *_Atomic started_driver;
static struct fork_hooks fork_hooks;

static int find_other_install(struct dl_phdr_info *library, size_t size, void *own_path) {
    (void)size;
    const char *name = strrchr(library->dlpi_name, '/');
    if (!name || strcmp(name, "/liblanecl.so")) return 0;
    is_second_install = strcmp(library->dlpi_name, own_path) != 0;
    return 1;
}

/* At load time, as the path may be relative and the host may change its working folder. */
__attribute__((constructor)) static void locate(void) {
    Dl_info self;
    if (!dladdr(&platform_object, &self) || !realpath(self.dli_fname, folder)) return;
    *strrchr(folder, '/') = '\0';
    /* Two private Pythons would share their symbols, so only the first one loaded has a platform. */
    dl_iterate_phdr(find_other_install, (void *)self.dli_fname);
}

static void *load(const char *name, int scope) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return dlopen(path, RTLD_LAZY | scope);
}

static void start(void) {
    const char *problem = "another install of lanecl is loaded";
    if (!is_second_install) {
        /* Python's extension modules find its symbols in the global scope. */
        void *module = load("python.so", RTLD_GLOBAL) ? load("_native.so", RTLD_LOCAL) : NULL;
        const struct dispatch *(*start_python)(const char *, uintptr_t, struct fork_hooks *,
                                               const char **) =
            module ? dlsym(module, "lanecl_start") : NULL;
        if (start_python)
            started_driver = start_python(folder, PLATFORM, &fork_hooks, &problem);
        else
            problem = dlerror();
    }
    const char *log = getenv("LANECL_LOG");
    if (!started_driver && log && !strcmp(log, "error"))
        fprintf(stderr, "lanecl: the driver in %s cannot start: %s\n", folder, problem);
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
    if (!tried) start();
    tried = true;
    pthread_mutex_unlock(&start_lock);
    return started_driver;
}

static inline const struct dispatch *driver(void) {
    const struct dispatch *table = atomic_load_explicit(&started_driver, memory_order_acquire);
    return table ? table : start_once();
}

static cl_int own_clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
    if (platforms ? !capacity : !count) return CL_INVALID_VALUE;
    if (count) *count = !is_second_install;
    if (is_second_install) return CL_PLATFORM_NOT_FOUND_KHR;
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

/* Loaders sort platforms by their numbers of devices, and programs ask each platform for a GPU. */
static cl_int own_clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                                 cl_device_id *devices, cl_uint *count) {
    bool is_ours = type == CL_DEVICE_TYPE_CPU || type == CL_DEVICE_TYPE_ALL;
    bool is_other = type == CL_DEVICE_TYPE_GPU || type == CL_DEVICE_TYPE_ACCELERATOR;
    bool is_valid = platform == PLATFORM && (devices ? capacity > 0 : count != NULL);
    if (!is_valid || !(is_other || (is_ours && !devices)))
        return forward_clGetDeviceIDs(platform, type, capacity, devices, count);
    if (count) *count = is_ours;
    return is_ours ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static void *own_clGetExtensionFunctionAddress(const char *name) {
    return name ? extension_function(name) : NULL;
}

static void *own_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform,
                                                          const char *name) {
    return platform == PLATFORM ? own_clGetExtensionFunctionAddress(name) : NULL;
}
