#!/usr/bin/env bash
# Usage: host.sh PYTHON [arguments for pytest]
# Builds the package in build/sanitize, with gcc's address, leak and undefined-behaviour sanitizers
# in the extension and the cpu device's kernels. Then runs pytest there, or else a short sample.
set -euo pipefail
python=$(realpath --no-symlinks "$(command -v "$1")")
shift
cd "$(dirname "$0")/../.."
root=$PWD build=$PWD/build/sanitize

# Python's own flags make signed overflow wrap, and so do those of the cpu device. A GPU's do not.
flags="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
flags+=" -fno-wrapv -g1 -fno-omit-frame-pointer -fno-optimize-sibling-calls"
# Checks made by calls compile in much less time than those made in line.
flags+=" --param asan-instrumentation-with-call-threshold=0"
rm -rf "$build/lib"
CC=gcc CFLAGS="$flags -Og" "$python" setup.py --quiet build --build-lib "$build/lib" --build-temp "$build/temp"

export CGPUARRAY_DEVICE=cpu CGPUARRAY_NO_POOL=1
export CGPUARRAY_CPU_FLAGS="$flags -Og -fsanitize=bounds-strict"
export CC="env -u LD_PRELOAD gcc"
export PYTHONPATH=$build/lib:$root/tests/support:$root PYTHONMALLOC=malloc
# These reports go to files, so that none is lost with the output of a subprocess.
# For longer stacks of allocations, set ASAN_OPTIONS=detect_leaks=0:malloc_context_size=30.
export ASAN_OPTIONS=log_path=$build/report:allocator_may_return_null=1:malloc_context_size=3:${ASAN_OPTIONS:-}
# Each kernel has thread-local storage, whose bounds the leak checker can misjudge, and then crash on.
ASAN_OPTIONS+=:intercept_tls_get_addr=0
export LSAN_OPTIONS=suppressions=$root/tests/sanitizers/leaks_at_exit.txt:print_suppressions=0
# These can go only to stderr, as the process ends, so pytest must not hold that back.
export UBSAN_OPTIONS=print_stacktrace=1 PYTEST_ADDOPTS=--capture=sys
# The C++ library must be there from the start, for the sanitizer to follow others' exceptions.
preload=$(for name in asan ubsan stdc++; do gcc "-print-file-name=lib$name.so"; done | paste -sd:)
sanitized=(env -C "$build/lib" "LD_PRELOAD=$preload" "$python")

rm -f "$build"/report.*
"${sanitized[@]}" "$root/tests/sanitizers/planted.py" || true
if ! grep -qs heap-buffer-overflow "$build"/report.*; then
    echo "the sanitizer missed a planted fault" >&2
    exit 1
fi
rm "$build"/report.*

status=0
if (($#)); then
    # The tests of the pool itself are the only ones that need it.
    pool=$root/tests/runtime/test_memory_pool.py
    "${sanitized[@]}" -m pytest --ignore "$pool" "${@/#tests/$root/tests}" || status=$?
    CGPUARRAY_NO_POOL=0 "${sanitized[@]}" -m pytest --quiet "$pool" || status=$?
else
    xargs -L 1 -P "$(nproc)" "${sanitized[@]}" -m <<-END || status=$?
	failures fusion writes indexing transfers streams
	failures reductions ordering libraries
	kernel_sample layouts rows ufuncs_int16 ufuncs_float32
	END
fi
if grep -ls ERROR "$build"/report.* | xargs -r cat | grep ''; then
    status=1
fi
exit $status
