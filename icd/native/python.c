/* Starts the private Python, isolated from the host's environment. It is never finalised. */
#include <Python.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "icd/native/bridge.h"
#include "icd/native/start.h"

PyMODINIT_FUNC PyInit__native(void);

uintptr_t lanecl_platform;
static const struct start_request *request;

static PyStatus add_search_path(PyConfig *config, const char *folder, const char *name) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s", folder, name);
    wchar_t *wide = Py_DecodeLocale(path, NULL);
    if (!wide) return PyStatus_NoMemory();
    PyStatus status = PyWideStringList_Append(&config->module_search_paths, wide);
    PyMem_RawFree(wide);
    return status;
}

static void *allocate_arena(void *context, size_t size) {
    (void)context;
    return calloc(1, size);
}

static void free_arena(void *context, void *arena, size_t size) {
    (void)context, (void)size;
    free(arena);
}

static PyStatus initialise(const char *folder) {
    /* LeakSanitizer does not look into memory from mmap, and would report all that it refers to. */
    if (dlsym(RTLD_DEFAULT, "__lsan_do_leak_check"))
        PyObject_SetArenaAllocator(&(PyObjectArenaAllocator){NULL, allocate_arena, free_arena});
    PyPreConfig preconfig;
    PyPreConfig_InitIsolatedConfig(&preconfig);
    preconfig.utf8_mode = 1;
    PyStatus status = Py_PreInitialize(&preconfig);
    if (PyStatus_Exception(status)) return status;

    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.site_import = 0;
    config.buffered_stdio = 0;
    config.module_search_paths_set = 1;
    if (!PyStatus_Exception(status = PyConfig_SetBytesString(&config, &config.home, folder)) &&
        !PyStatus_Exception(status = PyConfig_SetBytesString(&config, &config.executable, folder)) &&
        !PyStatus_Exception(status = add_search_path(&config, folder, "/stdlib")) &&
        !PyStatus_Exception(status = add_search_path(&config, request->site, "")))
        status = Py_InitializeFromConfig(&config);
    PyConfig_Clear(&config);
    return status;
}

/* Python refuses to start while stdin is a directory, so it sees /dev/null for that moment. */
static PyStatus initialise_with_any_stdin(const char *folder) {
    struct stat input;
    if (fstat(STDIN_FILENO, &input) || !S_ISDIR(input.st_mode)) return initialise(folder);
    int inherited = !(fcntl(STDIN_FILENO, F_GETFD) & FD_CLOEXEC);
    int directory = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    if (directory < 0) return PyStatus_Error("no file descriptor is left");
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    close(null);
    PyStatus status = initialise(folder);
    dup3(directory, STDIN_FILENO, inherited ? 0 : O_CLOEXEC);
    close(directory);
    return status;
}

/* The first import of _signal installs Python's SIGINT handler; the host's must stay. */
static bool import_signal_harmlessly(void) {
    struct sigaction host;
    sigaction(SIGINT, NULL, &host);
    bool imported = PyImport_ImportModule("_signal");
    sigaction(SIGINT, &host, NULL);
    return imported;
}

static PyObject *load_module_copy(PyObject *self, PyObject *original) {
    (void)self;
    struct copy copy;
    request->load_copy(&copy, request->folder, PyBytes_AsString(original), true);
    if (!copy.handle) return PyErr_Format(PyExc_ImportError, "%s", copy.name);
    return PyUnicode_DecodeFSDefault(copy.name);
}

static bool start_driver(void) {
    static PyMethodDef loader = {"load_copy", load_module_copy, METH_O, NULL};
    PyObject *module = PyImport_ImportModule("lanecl.icd.modules");
    return module &&
           PyObject_CallMethod(module, "prepare", "yN", request->folder,
                               PyCFunction_New(&loader, NULL)) &&
           PyInit__native() && (module = PyImport_ImportModule("lanecl.icd.embedded")) &&
           PyObject_CallMethod(module, "start", NULL);
}

static const char *take_exception_text(void) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *text = value ? PyObject_Str(value) : NULL;
    const char *message = text ? PyUnicode_AsUTF8(text) : NULL;
    return message ? message : "Python raised an exception";
}

static PyGILState_STATE state_before_fork; /* platform.so lets one thread fork at a time */

/* Python's hooks go outside the pool's, so that they find its locks free. */
static void before_fork(void) {
    state_before_fork = PyGILState_Ensure();
    PyOS_BeforeFork();
    pthread_mutex_lock(&loading_lock);
    runtime_fork_hooks.before();
}

static void after_fork_in_parent(void) {
    runtime_fork_hooks.in_parent();
    pthread_mutex_unlock(&loading_lock);
    PyOS_AfterFork_Parent();
    PyGILState_Release(state_before_fork);
}

static void after_fork_in_child(void) {
    runtime_fork_hooks.in_child();
    pthread_mutex_unlock(&loading_lock);
    PyOS_AfterFork_Child();
    /* The thread's state stays: Python cannot make a new one once it has deleted its last. */
    if (state_before_fork == PyGILState_UNLOCKED) PyEval_SaveThread();
}

__attribute__((visibility("default"))) start_function lanecl_start;

const struct dispatch *lanecl_start(const struct start_request *given, struct fork_hooks *hooks,
                                    const char **problem) {
    ENTER_PYTHON;
    request = given;
    lanecl_platform = request->platform;
    PyStatus status = initialise_with_any_stdin(request->folder);
    if (PyStatus_Exception(status)) {
        *problem = status.err_msg ? status.err_msg : "Python did not start";
        return NULL;
    }
    bool started = import_signal_harmlessly() && start_driver();
    if (!started) *problem = take_exception_text();
    PyEval_SaveThread();
    if (!started) return NULL;
    *hooks = (struct fork_hooks){before_fork, after_fork_in_parent, after_fork_in_child};
    return &lanecl_dispatch;
}
