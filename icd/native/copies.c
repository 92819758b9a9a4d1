#include "icd/native/copies.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define format_path(path, ...) (snprintf(path, PATH_MAX, __VA_ARGS__) < PATH_MAX)

/* An ELF file, mapped so that what we change stays ours. */
struct library {
    char path[PATH_MAX];
    struct stat status;
    char *bytes;
    char *names, *names_end; /* of its dynamic symbols and its dependencies */
    const Elf64_Dyn *dynamic;
};

static bool find_sections(struct library *library) {
    const Elf64_Ehdr *header = (void *)library->bytes;
    size_t size = library->status.st_size;
    if (size < sizeof *header || memcmp(header, ELFMAG, SELFMAG)) return false;
    if (header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > size) return false;
    if (header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) > size) return false;
    const Elf64_Shdr *sections = (void *)(library->bytes + header->e_shoff);
    for (int i = 0; i < header->e_shnum; i++) {
        if (sections[i].sh_type != SHT_DYNAMIC) continue;
        library->dynamic = (void *)(library->bytes + sections[i].sh_offset);
        library->names = library->bytes + sections[sections[i].sh_link].sh_offset;
        library->names_end = library->names + sections[sections[i].sh_link].sh_size;
        return true;
    }
    return false;
}

static bool map_library(struct library *library, const char *path) {
    int file = realpath(path, library->path) ? open(library->path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) return false;
    fstat(file, &library->status);
    size_t size = library->status.st_size;
    library->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    close(file);
    if (library->bytes == MAP_FAILED) return false;
    if (find_sections(library)) return true;
    munmap(library->bytes, size);
    errno = ENOEXEC;
    return false;
}

/* `search` is an RPATH, such as "$ORIGIN/../..:/opt/lib". */
static void load_from_origin(const struct library *library, const char *search, const char *name) {
    int origin_length = strrchr(library->path, '/') - library->path;
    char path[PATH_MAX];
    while ((search = strstr(search, "$ORIGIN"))) {
        search += strlen("$ORIGIN");
        int length = strcspn(search, ":");
        if (!format_path(path, "%.*s%.*s/%s", origin_length, library->path, length, search, name))
            continue;
        if (access(path, R_OK)) continue;
        if (dlopen(name, RTLD_LAZY | RTLD_NOLOAD) || dlopen(path, RTLD_LAZY)) return;
    }
}

/* The copy's $ORIGIN is elsewhere, so what the original finds beside itself is loaded first. */
static void load_dependencies(const struct library *library) {
    const char *search = "";
    for (const Elf64_Dyn *entry = library->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_RPATH || entry->d_tag == DT_RUNPATH)
            search = library->names + entry->d_un.d_val;
    for (const Elf64_Dyn *entry = library->dynamic; entry->d_tag != DT_NULL; entry++) {
        const char *name = library->names + entry->d_un.d_val;
        if (entry->d_tag == DT_NEEDED && strncmp(name, "libpython", strlen("libpython")))
            load_from_origin(library, search, name);
    }
}

static void replace_in_names(struct library *library, const char *old, const char *new) {
    size_t length = strlen(old);
    for (char *at = library->names; (at = memmem(at, library->names_end - at, old, length));)
        at = mempcpy(at, new, length);
}

/* `QX` has the GNU hash of `Py`, so the file's hash table stays right. */
static void rename_symbols(struct library *library, bool is_module) {
    replace_in_names(library, "Py", "QX");
    replace_in_names(library, "libpython", "libQXthon");
    if (!is_module) return;
    replace_in_names(library, "QXInit_", "PyInit_"); /* Python looks these two up by name */
    replace_in_names(library, "QXModExport_", "PyModExport_");
}

/* Older LeakSanitizers crash on thread-local storage that starts 16 bytes into a page. */
static void align_thread_storage(struct library *library) {
    const Elf64_Ehdr *header = (void *)library->bytes;
    Elf64_Phdr *segments = (void *)(library->bytes + header->e_phoff);
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_TLS && segments[i].p_align < 32) segments[i].p_align = 32;
}

static bool write_library(int file, const struct library *library) {
    struct rlimit limit; /* a write past it would end the host with SIGXFSZ */
    getrlimit(RLIMIT_FSIZE, &limit);
    errno = EFBIG;
    if (limit.rlim_cur < (rlim_t)library->status.st_size) return false;
    for (off_t done = 0, count; done < library->status.st_size; done += count)
        if ((count = write(file, library->bytes + done, library->status.st_size - done)) < 0)
            return false;
    return true;
}

/* A copy has its original's size and time, so an upgrade of any package shows. */
static bool is_current(const char *path, const struct stat *original) {
    struct stat copy;
    return !stat(path, &copy) && copy.st_size == original->st_size &&
           copy.st_mtime == original->st_mtime;
}

static bool store(const char *path, const struct library *library) {
    char draft[PATH_MAX];
    int file = format_path(draft, "%s.XXXXXX", path) ? mkostemp(draft, O_CLOEXEC) : -1;
    if (file < 0) return false;
    struct timespec times[] = {library->status.st_atim, library->status.st_mtim};
    bool written = write_library(file, library) && !fchmod(file, 0755) && !futimens(file, times);
    if (!close(file) && written && !rename(draft, path)) return true;
    unlink(draft);
    return false;
}

/* Returns the descriptor, and a path to it that a debugger can follow too. */
static int store_in_memory(char *path, const struct library *library) {
    static atomic_int copies; /* sequentially consistent, though only uniqueness matters */
    int file = memfd_create("lanecl-copy", MFD_CLOEXEC);
    if (file < 0) return -1;
    if (!write_library(file, library) || !realpath("/proc/self/fd", path)) {
        close(file);
        return -1;
    }
    /* dlopen takes one name for one library, and descriptors are used again. */
    for (int count = ++copies; count; count--) strcat(path, "/.");
    sprintf(strchr(path, '\0'), "/%d", file);
    return file;
}

void load_copy(struct copy *copy, const char *folder, const char *original, bool is_module) {
    struct library library;
    const char *problem = NULL;
    int scope = is_module ? RTLD_LOCAL : RTLD_GLOBAL; /* where modules find Python's symbols */
    copy->handle = NULL;
    if (map_library(&library, original)) {
        load_dependencies(&library);
        int memory = -1;
        bool fits = format_path(copy->name, "%s/copies%s", folder, strrchr(original, '/'));
        if (!fits || !is_current(copy->name, &library.status)) {
            rename_symbols(&library, is_module);
            align_thread_storage(&library);
            if (!(fits && store(copy->name, &library)) &&
                (memory = store_in_memory(copy->name, &library)) < 0)
                problem = strerror(errno);
        }
        if (!problem && !(copy->handle = dlopen(copy->name, RTLD_LAZY | scope)))
            problem = dlerror();
        if (memory >= 0) close(memory);
        munmap(library.bytes, library.status.st_size);
    } else {
        problem = strerror(errno);
    }
    if (problem) snprintf(copy->name, PATH_MAX, "%s: %s", original, problem);
}
