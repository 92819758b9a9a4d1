#include "runtime/native/shared_object.h"

#include <dlfcn.h>
#include <stdio.h>

void shared_object_open(struct shared_object *object, const char *path, const char *symbol)
{
    object->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    object->entry = object->handle ? (uintptr_t)dlsym(object->handle, symbol) : 0;
    if (!object->entry) {
        const char *problem = dlerror();
        snprintf(object->problem, sizeof object->problem, "%s", problem ? problem : symbol);
        shared_object_close(object);
    }
}

void shared_object_close(struct shared_object *object)
{
    if (object->handle)
        dlclose(object->handle);
    object->handle = NULL;
}
