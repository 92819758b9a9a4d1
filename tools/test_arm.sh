#!/bin/bash
# The parts of `make test-arm`. It runs those that are named, or else all.
#
# An emulated Python takes seconds to start, so of the tests that start one, only those run that
# depend on the processor. Tests of the compiler alone are left out: `make test` runs them for NEON.
set -uo pipefail
cd "$(dirname "$0")/.."
: "${PYTHON:=.venv/bin/python}"
arm() { tools/emulate_arm.sh --host-compiler "$@"; }
tests=(-m pytest -m 'not hardware')
with_driver=(-m lanecl run -- python3.11)
random_kernels=("${with_driver[@]}" -m tests.compiler.random_kernels.differential)

# Only here are clang and LLVM emulated too. The install, if it is due, uses the host's.
quick() {
    arm -m lanecl vendors >/dev/null &&
        tools/emulate_arm.sh "${tests[@]}" tests/programs/test_binaries.py tests/guest/test_c_hosts.py \
            tests/library/test_processor.py -k 'version_1 or estimates or conversion or state_is_kept'
}

binaries() {
    local exchange=(-m tests.programs.exchange) folder=$PWD/build/arm
    arm "${with_driver[@]}" "${exchange[@]}" write "$folder/arm.bin" &&
        "$PYTHON" -m lanecl run -- "$PYTHON" "${exchange[@]}" run "$folder/arm.bin" &&
        "$PYTHON" -m lanecl run -- "$PYTHON" "${exchange[@]}" write "$folder/x86.bin" &&
        arm "${with_driver[@]}" "${exchange[@]}" run "$folder/x86.bin"
}

pages() {
    for kib in 16 64; do
        arm --page-kib $kib -c "import mmap; assert mmap.PAGESIZE == $kib << 10" &&
            arm --page-kib $kib "${tests[@]}" tests/host/test_buffers.py tests/library/test_clock.py \
                tests/check/test_reports.py::test_shadow_memory_has_a_bound || return
    done
}

# The scheduler's checks get no sanitizer here, so one build of them is enough.
runtime() {
    arm "${tests[@]}" -k 'not undefined' \
        tests/host/test_{buffers,command_buffers,device_queues,devices,events,launches,pipes,pointers}.py \
        tests/host/test_scheduler.py::test_native_scheduler \
        'tests/host/test_progress.py::test_groups_wait_for_lower_ones_and_meet_at_a_barrier[2]' \
        tests/guest/test_c_hosts.py::test_scenario_passes_and_leaves_no_trace \
        tests/icd/test_library.py::test_{glibc_2_28_will_do,no_dispatch_slot_is_null,enumeration_loads_no_python} \
        tests/icd/test_loaders.py::test_every_handle_has_the_loaders_data \
        tests/programs/test_{binaries,builds,built_in_kernels,kernels}.py \
        tests/check/test_faults.py::test_{fault_is_reported_at_its_lines,application_outlives_every_fault} \
        tests/tuning/test_search.py::test_a_hot_kernel_is_specialised_and_a_later_process_starts_with_the_winner \
        tests/tuning/test_baseline_code.py::test_a_large_launch_after_a_small_one
}

kernels() {
    arm "${tests[@]}" tests/{images,library,math} tests/spirv/test_{programs,sycl_extensions}.py \
        tests/language/test_{attributes,constructs,denormals,every_build_launches,spir}.py \
        --ignore=tests/{library,math}/test_lanes.py --ignore=tests/library/test_prototypes.py
}

random() {
    LANECL_PLAN=general arm "${random_kernels[@]}" 0 700 &&
        LANECL_PLAN=tuned arm "${random_kernels[@]}" 700 1000
}

yardstick() { LANECL_PLAN=tuned arm "${with_driver[@]}" benchmarks/yardstick/check.py; }

[ $# -gt 0 ] || set -- quick kernels runtime binaries pages random yardstick
status=0
for part; do
    SECONDS=0
    "$part" && verdict=passed || verdict=FAILED status=1
    echo "$part: $verdict in $SECONDS s"
done
exit $status
