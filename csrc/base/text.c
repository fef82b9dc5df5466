#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool
reserve(cg_text *text, size_t extra)
{
    const size_t needed = text->length + extra + 1;

    if (text->failed || needed <= text->capacity)
        return !text->failed;
    char *data = realloc(text->data, 2 * needed);
    text->failed = data == NULL;
    if (data != NULL) {
        text->data = data;
        text->capacity = 2 * needed;
    }
    return !text->failed;
}

void
cg_text_append(cg_text *text, const char *data, size_t length)
{
    if (!reserve(text, length))
        return;
    if (length > 0)
        memcpy(text->data + text->length, data, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void
cg_text_printf(cg_text *text, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (!reserve(text, length))
        return;
    va_start(args, format);
    vsnprintf(text->data + text->length, length + 1, format, args);
    va_end(args);
    text->length += length;
}

void
cg_text_free(cg_text *text)
{
    free(text->data);
    *text = (cg_text){0};
}
