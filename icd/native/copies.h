/* Private copies of Python's shared libraries, whose symbols cannot meet a Python host's own. */
#pragma once
#include <limits.h>
#include <stdbool.h>

struct copy {
    void *handle;        /* NULL if it could not be loaded */
    char name[PATH_MAX]; /* the name that dlopen knows it by, or else why it could not */
};

/* Loads a copy of `original`, as that file is now, in which each `Py` symbol begins with `QX`.
 * It is libpython or an extension module. The copy is kept in `folder`/copies.
 * Where that cannot be written, it is made in memory. */
typedef void copy_loader(struct copy *, const char *folder, const char *original, bool is_module);
copy_loader load_copy;
