#include "render/html/page.h"

void page_add(Page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_autofree char *printable = terminal_printable(markup);
    g_string_append(page->out, printable);
}

void page_add_start(Page *page, const char *text, size_t length) {
    g_autofree char *start = g_strndup(text, length);
    page_add(page, "%s", start);
}
