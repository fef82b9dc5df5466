#include "jit/sources.h"

#include <string.h>

/* A file that is being expanded, and the one that included it. */
typedef struct inclusion {
    const cg_source_file *file;
    const struct inclusion *parent;
} inclusion;

/* What follows `word` and the blanks around it, or NULL if `text` is NULL or starts otherwise. */
static const char *
after(const char *text, const char *word)
{
    if (text == NULL)
        return NULL;
    text += strspn(text, " \t");
    return strncmp(text, word, strlen(word)) == 0 ? text + strlen(word) : NULL;
}

static const cg_source_file *
find_file(const char *path, size_t length)
{
    for (const cg_source_file *file = cg_source_files; file->path != NULL; file++)
        if (strncmp(file->path, path, length) == 0 && file->path[length] == '\0')
            return file;
    return NULL;
}

static cg_status expand(const inclusion *here, cg_text *expanded);

/* `path` runs up to a quote. */
static cg_status
include(const char *path, const inclusion *parent, cg_text *expanded)
{
    const size_t length = strcspn(path, "\"\n");
    const inclusion here = {find_file(path, length), parent};

    if (here.file == NULL)
        return cg_fail(CG_ERR_DEVICE, "%s includes %.*s, which is not built into cgpuarray",
                       parent->file->path, (int)length, path);
    /* Files that include each other have guards, by which the inner copy would come to nothing. */
    for (const inclusion *outer = parent; outer != NULL; outer = outer->parent)
        if (outer->file == here.file)
            return CG_OK;
    return expand(&here, expanded);
}

static cg_status
expand(const inclusion *here, cg_text *expanded)
{
    bool renumber = true, has_included = false;
    int number = 1;

    for (const char *line = here->file->text; *line != '\0'; number++) {
        const size_t length = strcspn(line, "\n");
        const char *directive = after(line, "#");
        const char *path = after(after(directive, "include"), "\"");

        if (renumber)
            cg_text_printf(expanded, "#line %d \"%s\"\n", number, here->file->path);
        if (after(path, "kernels/") != NULL || after(path, "templates/") != NULL) {
            CG_TRY(include(path, here, expanded));
            renumber = has_included = true;
        } else {
            cg_text_append(expanded, line, length);
            cg_text_append(expanded, "\n", 1);
            /* The compiler counts the lines of a branch that it skips, but obeys no #line there. */
            renumber = has_included && (after(directive, "endif") || after(directive, "else")) &&
                       memmem(line, length, "/*", 2) == NULL;
        }
        line += length + (line[length] == '\n');
    }
    return CG_OK;
}

cg_status
cg_source_expand(const char *source, cg_text *expanded)
{
    const cg_source_file generated = {"generated.cu", source};

    cg_text_append(expanded, "", 0);
    CG_TRY(expand(&(inclusion){&generated, NULL}, expanded));
    return expanded->failed ? cg_fail_host_memory() : CG_OK;
}
