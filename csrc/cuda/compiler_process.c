/* NVRTC parses one source at a time in a process, which takes an eighth of a compile. So where many
 * kernels compile side by side, some go to a bare Python each, which loads NVRTC through ctypes. */
#include "cuda/compiler_process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

/* Its standard input is a file that holds the source. It adds the cubin, and then its length. */
static const char script[] =
    "import ctypes as c, os, sys\n"
    "_, path, version, *options = map(os.fsencode, sys.argv)\n"
    "nvrtc, major, minor = c.CDLL(path), c.c_int(), c.c_int()\n"
    "nvrtc.nvrtcVersion(c.byref(major), c.byref(minor))\n"
    "assert version == b'%d.%d' % (major.value, minor.value)\n"
    "builtins = os.path.dirname(path) + b'/libnvrtc-builtins.so.' + version\n"
    "if os.path.exists(builtins): c.CDLL(builtins)\n"
    "file, program, size = open(0, 'r+b'), c.c_void_p(), c.c_size_t()\n"
    "file.seek(0)\n"
    "assert not nvrtc.nvrtcCreateProgram(c.byref(program), file.read(), b'kernel.cu', 0, None, "
    "None)\n"
    "words = (c.c_char_p * len(options))(*options)\n"
    "assert not nvrtc.nvrtcCompileProgram(program, len(options), words)\n"
    "assert not nvrtc.nvrtcGetCUBINSize(program, c.byref(size))\n"
    "cubin = c.create_string_buffer(size.value)\n"
    "assert not nvrtc.nvrtcGetCUBIN(program, cubin)\n"
    "file.write(cubin.raw + bytes(c.c_uint64(size.value)))\n"
    "file.flush()\n"
    "os._exit(0)\n";

/* Written once, under the GIL, since Python changes the environment and the working directory. */
static struct {
    bool is_known;
    char python[PATH_MAX], library[PATH_MAX], version[16];
    cg_text search_path; /* All that it gets of the environment. */
} setting;

void
cg_compiler_process_prepare(const void *symbol, int version)
{
    const char *search_path = getenv("LD_LIBRARY_PATH");
    Dl_info nvrtc;

    if (search_path != NULL)
        cg_text_printf(&setting.search_path, "LD_LIBRARY_PATH=%s", search_path);
    snprintf(setting.version, sizeof setting.version, "%d.%d", version / 100, version % 100);
    /* A program that embeds Python must not be started again. */
    setting.is_known = realpath("/proc/self/exe", setting.python) != NULL &&
                       strncmp(strrchr(setting.python, '/'), "/python3", strlen("/python3")) == 0 &&
                       dladdr(symbol, &nvrtc) != 0 &&
                       realpath(nvrtc.dli_fname, setting.library) != NULL;
}

/* The child gets its own process group, so that Ctrl-C reaches this process alone. */
static void
run_on(int file, const char *const *options, int count)
{
    enum { FIRST_OPTION = 7 };
    const char *words[FIRST_OPTION + CG_MOST_NVRTC_OPTIONS + 1] = {
        setting.python, "-I", "-S", "-c", script, setting.library, setting.version};
    char *const variables[] = {setting.search_path.data, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t child;

    memcpy(words + FIRST_OPTION, options, (size_t)count * sizeof *options);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    if (posix_spawn_file_actions_adddup2(&actions, file, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) == 0 &&
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP) == 0 &&
        posix_spawn(&child, setting.python, &actions, &attributes, (char *const *)words,
                    variables) == 0) {
        /* Something else may reap it, so only its output says how it went. */
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
}

static bool
take_cubin(const cg_text *all, size_t start, cg_text *image)
{
    uint64_t length;

    if (all->length <= start + sizeof length)
        return false;
    memcpy(&length, all->data + all->length - sizeof length, sizeof length);
    if (length != all->length - start - sizeof length)
        return false;
    cg_text_append(image, all->data + start, length);
    return true;
}

bool
cg_compiler_process_run(const char *source, const char *const *options, int count, cg_text *image)
{
    const int file = setting.is_known ? memfd_create("kernel.cu", MFD_CLOEXEC) : -1;
    const size_t length = strlen(source);
    cg_text all = {0};
    bool done = false;

    if (file < 0)
        return false;
    if (cg_descriptor_write(file, source, length)) {
        run_on(file, options, count);
        done = lseek(file, 0, SEEK_SET) == 0 && cg_descriptor_read(file, &all) &&
               take_cubin(&all, length, image);
    }
    close(file);
    cg_text_free(&all);
    return done;
}
