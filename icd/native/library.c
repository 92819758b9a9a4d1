/* liblanecl.so: what a loader opens. It passes each call on to the package's platform.so.
 *
 * The copy in a driver's folder outlives the package. After an upgrade it finds the new
 * platform.so, and once the package is gone it offers no platform.
 */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "lanecl_api.h"

static void *platform_library;

static int find_first_install(struct dl_phdr_info *library, size_t size, void *first) {
    (void)size;
    const char *name = strrchr(library->dlpi_name, '/');
    if (!name || strcmp(name, "/liblanecl.so")) return 0;
    *(const char **)first = library->dlpi_name;
    return 1;
}

/* At load time, as the path may be relative and the host may change its working folder. */
__attribute__((constructor)) static void open_platform(void) {
    Dl_info self;
    char path[PATH_MAX + sizeof "/platform.so"];
    if (!dladdr(&platform_library, &self) || !realpath(self.dli_fname, path)) return;
    /* Two private Pythons would share their symbols, so only the first one loaded has a platform. */
    const char *first = self.dli_fname;
    dl_iterate_phdr(find_first_install, &first);
    if (strcmp(first, self.dli_fname)) return;
    strcpy(strrchr(path, '/'), "/platform.so");
    platform_library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!platform_library) dlerror(); /* or the host would take it for an error of its own */
}

static void *find(const char *name) {
    return platform_library ? dlsym(platform_library, name) : NULL;
}

static cl_int no_platform(cl_uint *count) {
    if (count) *count = 0;
    return CL_PLATFORM_NOT_FOUND_KHR;
}

#include "relays.h"
