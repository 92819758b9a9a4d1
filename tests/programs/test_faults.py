"""The cache and the compiler's process, as they work and when the machine lets them down."""

import os
import select
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from lanecl.compiler import protocol
from lanecl.compiler.frontend import clang, program

PRELUDE = """
import contextlib, glob, os, signal, threading, time
import numpy as np, pyopencl
from tests.support.kernels import Harness
ocl = Harness()

def check(factor=3):
    source = "kernel void k(global int *o) { o[get_global_id(0)] = %d * get_global_id(0); }"
    (result,) = ocl.run(source % factor, 64, np.zeros(64, "i4"))
    assert list(result) == [factor * i for i in range(64)]

def children(pid="self"):
    found = []
    for path in glob.glob(f"/proc/{pid}/task/*/children"):
        with contextlib.suppress(OSError):  # the thread may have ended since
            found += map(int, open(path).read().split())
    return found

def files_of(pid):
    found = set()
    for path in glob.glob(f"/proc/{pid}/fd/*"):
        with contextlib.suppress(OSError):
            found.add(os.readlink(path))
    return found

def compilers():
    pipes = {file for file in files_of("self") if file.startswith("pipe:")}
    found = set()
    for path in glob.glob("/proc/[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            pid = int(path.split("/")[2])
            if b"\\0-I\\0" in open(path, "rb").read() and pipes & files_of(pid):
                found.add(pid)
    return [pid for pid in found if os.getpgid(pid) == pid]

def build_log(source):
    try:
        ocl.build(source)
    except pyopencl.Error as error:
        assert error.code == pyopencl.status_code.BUILD_PROGRAM_FAILURE
        return str(error)

# Evaluating this condition would take the preprocessor for ever, in little memory.
ENDLESS = "#define M0 +1\\n" + "".join(f"#define M{i + 1} M{i} M{i}\\n" for i in range(60))
ENDLESS += "#if M60\\n#endif\\n"
"""


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "a cache"


@pytest.fixture
def run(run_python, cache):
    def run(script="check()", **variables):
        variables = {"LANECL_CACHE_DIR": cache, "LANECL_LOG": "debug", **variables}
        return run_python(PRELUDE + textwrap.dedent(script), **variables)

    return run


def test_a_warm_run_starts_no_compiler_and_maps_the_cache_s_file(run, cache):
    assert "started the compiler" in run().stderr
    warm = run("""
        kernel = ocl.kernel(
            "kernel void k(global int *o) { o[get_global_id(0)] = 3 * get_global_id(0); }")
        ocl.run(kernel, 1, np.int32([0]))
        assert not compilers()
        print(open("/proc/self/maps").read())
    """)
    assert "started the compiler" not in warm.stderr
    assert str(cache) in warm.stdout
    assert {path.stat().st_mode & 0o077 for path in (cache, *cache.iterdir())} == {0}


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-40] + bytes(40)])
def test_damaged_entries_are_made_again(run, cache, damage):
    run()
    for path in cache.iterdir():
        path.write_bytes(damage(path.read_bytes().replace(b"k", b"q")))
    assert "built in" in run().stderr
    assert "started the compiler" not in run().stderr


def test_a_cache_that_cannot_be_made_or_trusted_is_passed_over(run, cache):
    cache.touch()
    run("check(2); check(3); check(4)")
    cache.unlink()
    cache.mkdir()
    cache.chmod(0o777)
    run()
    assert not list(cache.iterdir())


def in_mount_namespace(mounts, cache, script):
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*command, "mount -t tmpfs none /mnt"], capture_output=True).returncode:
        pytest.skip("this user cannot mount file systems")
    cache.mkdir(exist_ok=True)
    shell = f'{mounts} && exec "$0" -c "$1"'
    environment = {**os.environ, "LANECL_CACHE_DIR": str(cache)}
    subprocess.run([*command, shell, sys.executable, PRELUDE + script], env=environment, check=True)


@pytest.mark.parametrize("options", ["size=8k", "ro", "noexec"])
def test_full_read_only_and_noexec_file_systems(cache, options):
    mount = f'mount -t tmpfs -o mode=700,{options} none "$LANECL_CACHE_DIR"'
    in_mount_namespace(mount, cache, "check(2); check(3); check(2)")


def test_writes_that_fail_half_way_leave_nothing_behind(run, cache):
    run("""
        import resource
        check(2)
        files = set(os.listdir(os.environ["LANECL_CACHE_DIR"]))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
        ocl.build("kernel void k() {}")
        assert set(os.listdir(os.environ["LANECL_CACHE_DIR"])) == files
    """)


def test_the_cache_keeps_to_its_size_and_to_its_own_files(run, cache):
    cache.mkdir(0o700)
    (cache / "notes.so").write_text("the user's")
    script = """
        for turn in range(8):
            ocl.build(f'constant char text[] = "{str(turn) * 300_000}";'
                      "kernel void k(global char *o) { o[0] = text[o[0]]; }")
    """
    run(script, LANECL_CACHE_MIB=1)
    assert 300_000 < sum(path.stat().st_size for path in cache.iterdir()) <= 1 << 20
    assert (cache / "notes.so").exists()


def test_a_new_or_edited_header_is_noticed(ocl, tmp_path):
    early, late = tmp_path / "early", tmp_path / "late"
    source = '#include "value.h"\nkernel void k(global int *o) { o[0] = VALUE; }'
    early.mkdir()
    late.mkdir()
    for value, folder in (1, late), (2, late), (3, early):
        (folder / "value.h").write_text(f"#define VALUE {value}\n")
        os.utime(folder / "value.h", (0, 0))
        assert ocl.run(source, 1, np.int32([0]), options=f"-I{early} -I{late}")[0][0] == value


@pytest.mark.parametrize(
    ("moment", "header"),
    [("-Eonly", b"HEADER"), ("-emit-llvm", b"HEADER"), ("-emit-llvm", b'"value.h"')],
)
@pytest.mark.parametrize("is_undone", [False, True])
@pytest.mark.parametrize("change", ["edit", "rename", "hide", "delete"])
def test_a_build_is_keyed_on_the_bytes_that_clang_read(
    tmp_path, monkeypatch, moment, header, is_undone, change
):
    """The files change just as a run of clang starts, and may be restored as soon as it ends."""
    early, late, last = (tmp_path / name / "value.h" for name in ("early", "late", "last"))
    texts = {value: b"#define VALUE %d\n" % value for value in (101, 202, 303)}

    def restore():
        for path, value in (early, 0), (late, 101), (last, 303):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(texts[value]) if value else path.unlink(missing_ok=True)

    class Run(clang.Run):
        def __init__(self, arguments):
            self.is_disturbed = moment in arguments
            if self.is_disturbed:
                if change in ("rename", "delete"):
                    late.unlink()
                if change != "delete":
                    (early if change == "hide" else late).write_bytes(texts[202])
            super().__init__(arguments)

        def finish(self):
            result = super().finish()
            if self.is_disturbed and is_undone:
                restore()
            return result

    restore()
    monkeypatch.setattr(clang, "Run", Run)
    reply = program.build(
        {
            "action": "compile",
            "language": "source",
            "code": b'#define HEADER "value.h"\n#include %s\nint f(void) { return VALUE; }'
            % header,
            "options": b"-I early -I late -I last",
            "headers": {},
            "spec_constants": {},
            "directory": bytes(tmp_path),
        }
    )
    if (keyed := reply["dependencies"]) is None:
        assert change == "hide" or (change, moment, is_undone) == ("delete", "-Eonly", True)
    else:
        first = next(filter(None, (keyed[bytes(path)] for path in (early, late, last))))
        (value,) = (value for value, text in texts.items() if protocol.digest(text) == first)
        assert b"ret i32 %d" % value in reply["unit"]["ir"]


def test_plain_includes_need_one_run_of_clang_and_are_all_keyed(tmp_path, monkeypatch):
    (tmp_path / "lib/sub").mkdir(parents=True)
    (tmp_path / "lib/sub/outer.h").write_text(
        '#include "inner.h"\n#if 0\n#include <idle.h>\n#endif'
    )
    (tmp_path / "lib/sub/inner.h").write_text("#define VALUE 7")
    (tmp_path / "lib/idle.h").touch()
    runs, run = [], clang.Run
    monkeypatch.setattr(clang, "Run", lambda arguments: runs.append(arguments) or run(arguments))
    reply = program.build(
        {
            "action": "compile",
            "language": "source",
            "code": b"#include <sub/outer.h>\nint value(void) { return VALUE; }",
            "options": b"-I lib",
            "headers": {},
            "spec_constants": {},
            "directory": bytes(tmp_path),
        }
    )
    keyed = {os.path.basename(path) for path, digest in reply["dependencies"].items() if digest}
    assert (len(runs), keyed) == (1, {b"outer.h", b"inner.h"})


def test_copies_of_headers_act_as_the_files_do(run, tmp_path):
    (tmp_path / "far/néar😀").mkdir(parents=True)
    (tmp_path / "link").symlink_to("far/néar😀")
    (tmp_path / "link/once.h").write_text("#pragma once\nconstant int once = 100;")
    (tmp_path / "far/value.h").write_text("constant int far = 20;")
    (tmp_path / "value.h").write_text("constant int near = 3;")
    script = """
        def value(*names, total):
            source = "".join(f'#include "{name}"\\n' for name in names)
            source += "kernel void k(global int *o) { *o = %s; }" % total
            return ocl.run(source, 1, np.int32([0]))[0][0]
        assert value("link/once.h", "far/néar😀/once.h", total="once") == 100
    """
    run(script + '    assert value("value.h", "link/../value.h", total="far + near") == 23')
    assert "started the compiler" not in run(script).stderr


def test_sixteen_processes_start_on_one_cold_cache(cache):
    environment = {**os.environ, "LANECL_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", PRELUDE + "print(flush=True); input(); check()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    workers = [subprocess.Popen(command, env=environment, **pipes) for _ in range(16)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.write(b"\n")
        worker.stdin.close()
    assert [worker.wait() for worker in workers] == [0] * 16
    assert not list(cache.glob("*.partial"))


@pytest.mark.parametrize("on_child_signal", ["SIG_DFL", "SIG_IGN"])
def test_a_killed_compiler_is_started_again(run, on_child_signal):
    run(f"""
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.{on_child_signal})
        check(2)
        os.kill(*compilers(), signal.SIGKILL)
        check(3)
        (compiler,) = compilers()
        os.kill(compiler, signal.SIGSTOP)
        threading.Timer(0.1, os.kill, (compiler, signal.SIGKILL)).start()
        check(4)
        assert len(compilers()) == 1
    """)


@pytest.mark.parametrize("is_subreaper", [0, 1])
def test_a_host_that_waits_for_its_children_meets_none_of_ours(run, is_subreaper):
    run(f"""
        import ctypes, pytest
        os.kill(*compilers(), signal.SIGKILL)
        assert ctypes.CDLL(None).prctl(36, {is_subreaper}, 0, 0, 0) == 0
        signals = []
        signal.signal(signal.SIGCHLD, lambda *_: signals.append(1))
        check(2)
        threading.Thread(target=build_log, args=(ENDLESS,), daemon=True).start()
        (compiler,) = compilers()
        while not children(compiler):
            time.sleep(0.01)
        (clang,) = children(compiler)
        pytest.raises(ChildProcessError, os.wait)
        os.killpg(compiler, signal.SIGKILL)
        while clang in children() or compilers() in ([], [compiler]):
            time.sleep(0.01)
        pytest.raises(ChildProcessError, os.wait)
        assert not signals
        own = os.posix_spawn("/bin/true", ["true"], {{}})
        assert os.wait() == (own, 0)
        pytest.raises(ChildProcessError, os.wait)
    """)


def test_no_file_leaks_on_a_system_without_close_range(run):
    run("""
        import ctypes, errno, resource, struct
        # A seccomp filter: system call 436 gets ENOSYS, and all others go through.
        steps = (0x20, 0, 0, 0), (0x15, 0, 1, 436), (6, 0, 0, 0x50000 | errno.ENOSYS)
        rules = b"".join(struct.pack("HBBI", *step) for step in (*steps, (6, 0, 0, 0x7FFF0000)))
        rules = ctypes.create_string_buffer(rules)
        libc, program = ctypes.CDLL(None), struct.pack("HP", 4, ctypes.addressof(rules))
        assert libc.prctl(38, 1, 0, 0, 0) == libc.prctl(22, 2, program, 0, 0) == 0
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        secret = open("open file", "w")
        for descriptor in (*range(100, 500), min(most, 1 << 16) - 1):
            os.dup2(secret.fileno(), descriptor)
        os.kill(*compilers(), signal.SIGKILL)
        check()
        assert not [file for file in files_of(*compilers()) if "open file" in file]
    """)


def test_a_crash_of_the_compiler_is_described(run):
    run("""
        def crash():
            for _ in range(2):
                while not (busy := [pid for pid in compilers() if children(pid)]):
                    time.sleep(0.01)
                os.killpg(*busy, signal.SIGSEGV)
                while busy[0] in compilers():
                    time.sleep(0.01)
        threading.Thread(target=crash, daemon=True).start()
        assert "Segmentation fault" in build_log(ENDLESS)
    """)


def test_an_endless_build_is_stopped_with_a_log(run):
    script = """
        print(*compilers())
        assert "time limit of 2 s" in build_log(ENDLESS)
    """
    wait_for_end(int(run(script, LANECL_COMPILER_SECONDS=2).stdout))


def test_the_compiler_has_none_of_the_host_s_files_and_ends_with_it(run):
    script = """
        secret = open("open file", "w")
        os.set_inheritable(secret.fileno(), True)
        check()
        os.kill(*compilers(), signal.SIGKILL)
        check(4)
        (compiler,) = compilers()
        assert not [p for p in glob.glob(f"/proc/{compiler}/fd/*") if "open file" in os.readlink(p)]
        assert b"PYTHONPATH" not in open(f"/proc/{compiler}/environ", "rb").read()
        threading.Thread(target=build_log, args=(ENDLESS,), daemon=True).start()
        while not children(compiler):
            time.sleep(0.01)
        print(compiler, *children(compiler), flush=True)
        os._exit(0)
    """
    for pid in run(script).stdout.split():
        wait_for_end(int(pid))


def wait_for_end(pid):
    try:
        descriptor = os.pidfd_open(pid)
    except ProcessLookupError:
        return
    assert select.select([descriptor], [], [], 60)[0]
    os.close(descriptor)


def test_a_forked_child_has_a_compiler_of_its_own(run):
    run("""
        check(2)
        if not os.fork():
            ocl = Harness()
            check(3)
            os._exit(len(compilers()) - 1)
        check(4)
        assert os.wait()[1] == 0
    """)


def test_a_host_may_close_every_file(run):
    run("""
        check(2)
        os.closerange(3, 100)
        files = [open(f"file {index}", "w") for index in range(20)]
        check(3)
        assert [os.fstat(file.fileno()).st_size for file in files] == [0] * 20
    """)


@pytest.mark.parametrize("cache_mib", [0, 64])
def test_threads_build_at_once_and_released_code_is_unloaded(run, cache_mib):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        def mapped():
            return [line for line in open("/proc/self/maps")
                    if "lanecl-kernel" in line or "a cache/" in line]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(check, [2, 3, 4] * 4))
        ocl.queue.finish()
        deadline = time.monotonic() + 60
        while mapped() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert not mapped()
    """
    run(script, LANECL_CACHE_MIB=cache_mib)


def test_threads_that_want_one_kernel_compile_it_once(run):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        kept = [ocl.kernel("kernel void k(global int *o) { *o = 7; }") for _ in range(4)]
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(lambda k: ocl.run(k, 1, np.int32([0]))[0][0], kept)) == [7] * 4
    """
    assert run(script).stderr.count("built in") == 1


def test_time_for_which_the_job_is_suspended_does_not_count_against_a_build(run):
    script = """
        import subprocess
        check(2)
        (compiler,) = compilers()
        os.kill(compiler, signal.SIGSTOP)
        steps = 'sleep 0.5; kill -STOP "$0"; sleep 6; kill -CONT "$0"; sleep 0.2; kill -CONT "$1"'
        with subprocess.Popen(["sh", "-c", steps, str(os.getpid()), str(compiler)]):
            check(3)
    """
    run(script, LANECL_COMPILER_SECONDS=6)
