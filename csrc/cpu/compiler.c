#include "cpu/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cpu/cpu.h"
#include "cpu/scratch.h"

enum { MAX_WORDS = 128, MAX_FILE_WORDS = 8 };

static const char options[] =
    /* What equal results, fused or not, depend on. */
    "-std=c11 -ffp-contract=off -fno-strict-aliasing -fno-math-errno -fwrapv "
    "-Werror=implicit-function-declaration -fPIC -shared "
    /* Less to compile and link. The process already has the C library. */
    "-pipe -nostdlib -fno-stack-protector -fno-asynchronous-unwind-tables "
    /* Two mappings a kernel and not five, of the 65,530 that Linux allows a process. */
    "-Wl,-z,noseparate-code,-z,norelro,--build-id=none";

/* Parsing is a twentieth of a compile, so a precompiled header would gain nothing. These passes of
 * gcc's -O1 are a third, so a quick build does without them. Other compilers refuse the names. */
static const char gcc_options[] =
    "-fno-tree-pta -fno-tree-dominator-opts -fno-tree-loop-optimize -fno-tree-ch -fno-tree-dse "
    "-fno-tree-reassoc -fno-tree-slsr -fno-tree-sink -fno-tree-bit-ccp -fno-thread-jumps "
    "-fno-ipa-pure-const -fno-move-loop-invariants -fno-if-conversion -fno-if-conversion2 "
    "-fno-dse -fno-forward-propagate -fno-cprop-registers -fno-shrink-wrap -fno-branch-count-reg "
    "-fno-compare-elim -fno-split-wide-types -fira-region=one -fno-use-linker-plugin";

/* The vectorizer gains little on a thread's few lanes, and some versions round otherwise in it. */
static const char optimized_options[] =
    "-DCG_OPTIMIZED -fno-tree-vectorize -fno-tree-slp-vectorize";

/* glibc's libm.so is a script that makes the linker read a second, larger library. */
#ifdef __GLIBC__
#define MATH_LIBRARY "-l:libm.so.6"
#else
#define MATH_LIBRARY "-lm"
#endif

typedef struct command {
    cg_text arguments; /* What `words` points into. */
    const char *words[MAX_WORDS];
    int count;
} command;

/* Written once, under the GIL. */
static struct {
    bool found;
    char path[PATH_MAX];
    command quick, optimized;
} compiler;

static const char *
variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value != NULL && *value != '\0' ? value : otherwise;
}

static bool
is_program(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

static bool
is_program_in(const char *folder, int folder_length, const char *name, int length)
{
    char here[PATH_MAX] = "";

    /* The path must outlast a change of the working directory. */
    if (*folder != '/' && getcwd(here, sizeof here) == NULL)
        return false;
    return cg_path_printf(compiler.path, "%s%s%.*s%s%.*s", here, *here ? "/" : "", folder_length,
                          folder, folder_length > 0 ? "/" : "", length, name) &&
           is_program(compiler.path);
}

/* Looks for the first `length` bytes of `name` as a shell would, and fills compiler.path. */
static bool
find_program(const char *name, size_t length)
{
    if (memchr(name, '/', length) != NULL)
        return is_program_in(*name == '/' ? "/" : "", 0, name, (int)length);
    for (const char *folder = variable("PATH", "/usr/bin:/bin"); *folder != '\0';) {
        const size_t folder_length = strcspn(folder, ":");
        if (folder_length > 0 && is_program_in(folder, (int)folder_length, name, (int)length))
            return true;
        folder += folder_length + (folder[folder_length] == ':');
    }
    return false;
}

/* Gives the words of CC that follow the program, as in "ccache gcc" or "gcc -m64". */
static cg_status
choose_program(const char **rest)
{
    static const char *const usual[] = {"cc", "gcc", "clang"};
    const char *chosen = variable("CC", NULL);

    *rest = "";
    if (chosen != NULL) {
        if (find_program(chosen, strlen(chosen)))
            return CG_OK;
        *rest = chosen + strcspn(chosen, " ");
        if (find_program(chosen, (size_t)(*rest - chosen)))
            return CG_OK;
        return cg_fail(CG_ERR_DEVICE,
                       "the cpu device needs a C compiler, but CC is '%s', which is not a "
                       "program; set CC to gcc or clang, or unset it",
                       chosen);
    }
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
        if (find_program(usual[i], strlen(usual[i])))
            return CG_OK;
    return cg_fail(CG_ERR_DEVICE, "the cpu device needs a C compiler and found none; install one "
                                  "(`apt install gcc` or `dnf install gcc`), or name it in CC");
}

/* Goes by the name behind any links or launcher, as asking would take a process. */
static bool
is_gcc(const char *rest)
{
    const char *last = strrchr(rest, ' ');
    char target[PATH_MAX];

    if (last != NULL && strcmp(last, " gcc") == 0)
        return true;
    return realpath(compiler.path, target) != NULL && strstr(strrchr(target, '/'), "gcc") != NULL;
}

static cg_status
write_command(command *it, const char *rest, const char *level, const char *passes)
{
    char *position;

    cg_text_free(&it->arguments);
    cg_text_printf(&it->arguments, "%s %s %s %s %s", rest, options, level, passes,
                   variable("CGPUARRAY_CPU_FLAGS", ""));
    if (it->arguments.failed)
        return cg_fail_host_memory();

    it->words[0] = compiler.path;
    it->count = 1;
    for (char *word = strtok_r(it->arguments.data, " ", &position); word != NULL;
         word = strtok_r(NULL, " ", &position)) {
        if (it->count == MAX_WORDS)
            return cg_fail(CG_ERR_DEVICE, "the C compiler's command has over %d words; shorten CC",
                           MAX_WORDS);
        it->words[it->count++] = word;
    }
    return CG_OK;
}

cg_status
cg_cpu_find_compiler(void)
{
    const char *rest;

    if (compiler.found)
        return CG_OK;
    CG_TRY(choose_program(&rest));
    CG_TRY(write_command(&compiler.quick, rest, "-O1", is_gcc(rest) ? gcc_options : ""));
    CG_TRY(write_command(&compiler.optimized, rest, "-O2", optimized_options));
    compiler.found = true;
    return CG_OK;
}

cg_status
cg_cpu_compiler(cg_text *path)
{
    CG_TRY(cg_cpu_find_compiler());
    cg_text_printf(path, "%s", compiler.path);
    return path->failed ? cg_fail_host_memory() : CG_OK;
}

/* The program's size and date stand for its version, which would take a process to ask for. */
void
cg_cpu_identity(cg_device *device, cg_text *text)
{
    struct stat file = {0};
    struct utsname host = {0};
    char c_library[64] = "";

    (void)device;
    stat(compiler.path, &file);
    uname(&host);
#ifdef __GLIBC__
    confstr(_CS_GNU_LIBC_VERSION, c_library, sizeof c_library);
#endif
    cg_text_printf(text, "cpu %s %s %lld %lld", host.machine, c_library, (long long)file.st_size,
                   (long long)file.st_mtime);
    for (int i = 0; i < compiler.quick.count; i++)
        cg_text_printf(text, " %s", compiler.quick.words[i]);
}

/* This process's environment with `setting`, a TMPDIR, in place of its own, which may be the one
 * that was passed over. The caller frees the list. */
static char **
environment_with(char *setting)
{
    char **inherited = environ;
    size_t count = 0, kept = 0;

    while (inherited != NULL && inherited[count] != NULL)
        count++;
    char **variables = calloc(count + 2, sizeof *variables);
    if (variables == NULL)
        return NULL;
    variables[kept++] = setting;
    for (size_t i = 0; i < count && inherited[i] != NULL; i++)
        if (strncmp(inherited[i], "TMPDIR=", strlen("TMPDIR=")) != 0)
            variables[kept++] = inherited[i];
    return variables;
}

/* Returns an errno. The child gets its own process group, so that Ctrl-C reaches Python alone
 * and arrives as KeyboardInterrupt, not as a failure to compile. */
static int
start_compiler(const command *how, const cg_scratch *scratch, pid_t *child)
{
    const char *const files[MAX_FILE_WORDS] = {scratch->source, "-o", scratch->library,
                                               MATH_LIBRARY, "-lgcc"};
    const char *words[MAX_WORDS + MAX_FILE_WORDS];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t child_ended;
    char temporary[PATH_MAX], **variables;

    if (!cg_path_printf(temporary, "TMPDIR=%s", scratch->directory))
        return ENAMETOOLONG;
    if ((variables = environment_with(temporary)) == NULL)
        return ENOMEM;
    memcpy(words, how->words, sizeof how->words);
    memcpy(words + how->count, files, sizeof files);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, scratch->log, O_WRONLY | O_CREAT,
                                     S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    /* The compiler waits for children of its own, even if this process ignores SIGCHLD. */
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &child_ended);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

    const int error =
        posix_spawn(child, compiler.path, &actions, &attributes, (char *const *)words, variables);
    free(variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static cg_status
compile_in(const command *how, const cg_scratch *scratch, const char *source, cg_text *image)
{
    cg_text log = {0};
    pid_t child;
    int outcome = 0; /* Stays 0 if something else reaps the child; the output then decides. */

    if (!cg_file_write(scratch->source, source, strlen(source)))
        return cg_fail(CG_ERR_DEVICE, "cannot write %s (%s); set TMPDIR to a directory with room",
                       scratch->source, strerror(errno));
    const int error = start_compiler(how, scratch, &child);
    if (error != 0)
        return cg_fail(CG_ERR_DEVICE, "cannot run the C compiler %s: %s", compiler.path,
                       strerror(error));
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR)
        continue;
    if (outcome == 0 && cg_file_read(scratch->library, image))
        return CG_OK;

    cg_file_read(scratch->log, &log);
    const cg_status status =
        cg_fail(CG_ERR_DEVICE, "the C compiler %s could not build a kernel:\n%s", compiler.path,
                log.length > 0 ? log.data : "it gave no reason");
    cg_text_free(&log);
    return status;
}

cg_status
cg_cpu_build(const char *source, bool optimized, cg_text *library)
{
    cg_scratch scratch;

    CG_TRY(cg_scratch_make(&scratch));
    const cg_status status =
        compile_in(optimized ? &compiler.optimized : &compiler.quick, &scratch, source, library);
    cg_scratch_remove(&scratch);
    return status;
}
