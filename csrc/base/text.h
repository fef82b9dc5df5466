/* A growing string. Start from `cg_text text = {0}`, and check `failed` once, at the end. */
#ifndef CG_BASE_TEXT_H
#define CG_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct cg_text {
    char *data; /* NUL-terminated; NULL until something is added. */
    size_t length, capacity;
    bool failed; /* An allocation failed, and later additions were dropped. */
} cg_text;

void cg_text_append(cg_text *text, const char *data, size_t length);
void cg_text_printf(cg_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void cg_text_free(cg_text *text);

#endif
