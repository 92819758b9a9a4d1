#include "runtime/devices/cpu/native/shared_object.h"
#include "runtime/native/fork.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>

pthread_mutex_t loading_lock = PTHREAD_MUTEX_INITIALIZER;

void shared_object_open(struct shared_object *object, const char *path, const char *symbol)
{
    pthread_mutex_lock(&loading_lock);
    object->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    pthread_mutex_unlock(&loading_lock);
    object->entry = object->handle ? (uintptr_t)dlsym(object->handle, symbol) : 0;
    if (!object->entry) {
        const char *problem = dlerror();
        snprintf(object->problem, sizeof object->problem, "%s", problem ? problem : symbol);
        shared_object_close(object);
    }
}

void shared_object_close(struct shared_object *object)
{
    pthread_mutex_lock(&loading_lock);
    if (object->handle)
        dlclose(object->handle);
    pthread_mutex_unlock(&loading_lock);
    object->handle = NULL;
}

uintptr_t loaded_symbol(const char *library, const char *name)
{
    pthread_mutex_lock(&loading_lock);
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    pthread_mutex_unlock(&loading_lock);
    return handle ? (uintptr_t)dlsym(handle, name) : 0;
}

int shared_object_memory_file(void)
{
    return memfd_create("lanecl-kernel", MFD_CLOEXEC);
}
