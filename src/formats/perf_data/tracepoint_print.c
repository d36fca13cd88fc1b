/* A tracepoint's "print fmt" is the arguments of a printf, in C, with the macros expanded. They are worked out as they
 * are read, by precedence climbing. */
#include "formats/perf_data/tracepoints.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_NESTING = 200, MOST_WIDTH = 200 };

typedef struct {
    int64_t number;
    const char *text; /* NULL for a number */
} Value;

typedef struct {
    const Tracepoint *tracepoint;
    PerfBytes raw;
    const char *at;
    GStringChunk *texts;
    int depth;
    bool failed;
    KernelNamer namer;
    void *context;
} Printer;

static PerfBytes bytes_at(PerfBytes raw, uint64_t offset, uint64_t size) {
    return offset < raw.size ? (PerfBytes){raw.bytes + offset, MIN(size, raw.size - offset)}
                             : (PerfBytes){(uint8_t *)""};
}

static int64_t number_in(PerfBytes bytes, bool is_signed) {
    uint64_t number = 0;
    const size_t size = MIN(bytes.size, sizeof number), spare_bits = 8 * (sizeof number - size);
    memcpy(&number, bytes.bytes, size);
    return is_signed && size ? (int64_t)(number << spare_bits) >> spare_bits : (int64_t)number;
}

static PerfBytes bytes_of(const Printer *printer, const TraceField *field) {
    const PerfBytes bytes = bytes_at(printer->raw, field->offset, field->size ?: UINT32_MAX);
    if (!field->is_elsewhere) return bytes;
    const uint32_t place = number_in(bytes, false);
    return bytes_at(printer->raw, (place & 0xffff) + (field->is_relative ? (uint64_t)field->offset + field->size : 0),
                    place >> 16);
}

static Value value_of(const Printer *printer, const TraceField *field) {
    const PerfBytes bytes = bytes_of(printer, field);
    if (!field->is_text) return (Value){number_in(bytes, field->is_signed)};
    return (Value){0, g_string_chunk_insert_len(printer->texts, (const char *)bytes.bytes, (gssize)bytes.size)};
}

static Value give_up(Printer *printer) {
    printer->failed = true;
    printer->at = "";
    return (Value){0};
}

static bool comes(Printer *printer, const char *token) {
    printer->at += strspn(printer->at, " \t");
    return *printer->at == *token && g_str_has_prefix(printer->at, token);
}

static bool take(Printer *printer, const char *token) {
    return comes(printer, token) && (printer->at += strlen(token));
}

static void expect(Printer *printer, const char *token) {
    if (!take(printer, token)) give_up(printer);
}

static Value expression(Printer *printer, int least_precedence);

static Value field_named(Printer *printer) {
    const size_t length = strspn(printer->at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    for (guint i = 0; i < printer->tracepoint->fields->len; i++) {
        const TraceField *field = &g_array_index(printer->tracepoint->fields, TraceField, i);
        if (strncmp(field->name, printer->at, length) != 0 || field->name[length]) continue;
        printer->at += length;
        if (!take(printer, "[")) return value_of(printer, field);
        const uint32_t index = expression(printer, 0).number;
        expect(printer, "]");
        const PerfBytes element =
            bytes_at(bytes_of(printer, field), (uint64_t)index * field->element_size, field->element_size);
        return (Value){number_in(element, field->is_signed)};
    }
    return give_up(printer);
}

/* Neighbouring strings are one. */
static Value string(Printer *printer) {
    g_autoptr(GString) text = g_string_new(NULL);
    while (take(printer, "\"")) {
        for (; *printer->at && *printer->at != '"'; printer->at++) {
            const bool escaped = *printer->at == '\\' && printer->at[1] && printer->at++;
            g_string_append_c(text, escaped && strchr("nt", *printer->at) ? ' ' : *printer->at);
        }
        expect(printer, "\"");
    }
    return (Value){0, g_string_chunk_insert(printer->texts, text->str)};
}

/* __print_flags(value, "|", {1, "A"}, ...) or __print_symbolic(value, {1, "A"}, ...) */
static Value names_of(Printer *printer, bool flags) {
    uint64_t left = expression(printer, 0).number;
    const char *separator = flags && take(printer, ",") ? expression(printer, 0).text : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    while (take(printer, ",") && take(printer, "{")) {
        printer->at += strspn(printer->at, " ");
        if (g_ascii_isalpha(*printer->at) && strchr(printer->at, '}')) { /* an enumerator, whose value is not given */
            printer->at = strchr(printer->at, '}') + 1;
            continue;
        }
        const uint64_t bits = expression(printer, 0).number;
        const char *name = take(printer, ",") ? expression(printer, 0).text : NULL;
        expect(printer, "}");
        if (!name || (flags ? !bits || (left & bits) != bits : text->len || left != bits)) continue;
        g_string_append(g_string_append(text, text->len && separator ? separator : ""), name);
        left &= ~bits;
    }
    if (flags ? left : !text->len)
        g_string_append_printf(text, "%s0x%" PRIx64, text->len && separator ? separator : "", left);
    expect(printer, ")");
    return (Value){0, g_string_chunk_insert(printer->texts, text->str)};
}

static Value operand(Printer *printer);

/* After an opening parenthesis. The only names in an expression are REC and the helpers', so any other is a type's. */
static Value cast_or_group(Printer *printer) {
    const bool is_known = comes(printer, "REC") || comes(printer, "__print_") || comes(printer, "__get_");
    if (is_known || !(g_ascii_isalpha(*printer->at) || *printer->at == '_')) {
        const Value value = expression(printer, 0);
        return expect(printer, ")"), value;
    }
    printer->at += strspn(printer->at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_* ");
    return expect(printer, ")"), operand(printer);
}

static Value plain_operand(Printer *printer) {
    if (take(printer, "(")) return cast_or_group(printer);
    if (take(printer, "REC->")) return field_named(printer);
    if (comes(printer, "\"")) return string(printer);
    if (take(printer, "-")) return (Value){(int64_t)(0 - (uint64_t)operand(printer).number)};
    if (take(printer, "~")) return (Value){~operand(printer).number};
    if (take(printer, "!")) return (Value){!operand(printer).number};
    if (take(printer, "__print_flags(")) return names_of(printer, true);
    if (take(printer, "__print_symbolic(")) return names_of(printer, false);
    if (take(printer, "__get_str(") || take(printer, "__get_rel_str(")) {
        const Value value = field_named(printer);
        return expect(printer, ")"), value;
    }
    if (*printer->at == '\'' && printer->at[1] && printer->at[2] == '\'')
        return printer->at += 3, (Value){printer->at[-2]};
    if (!g_ascii_isdigit(*printer->at)) return give_up(printer);
    char *end;
    const Value value = {(int64_t)strtoull(printer->at, &end, 0)};
    printer->at = end + strspn(end, "uUlL");
    return value;
}

static Value operand(Printer *printer) {
    const Value value = ++printer->depth < MOST_NESTING ? plain_operand(printer) : give_up(printer);
    printer->depth--;
    return value;
}

/* Those that start with another come before it. */
static const struct {
    const char *sign;
    int precedence;
    char code;
} operators[] = {{"||", 1, 'o'}, {"&&", 2, 'a'}, {"|", 3, '|'},  {"^", 4, '^'},  {"&", 5, '&'},  {"==", 6, '='},
                 {"!=", 6, '!'}, {"<<", 8, 'L'}, {">>", 8, 'R'}, {"<=", 7, 'l'}, {">=", 7, 'g'}, {"<", 7, '<'},
                 {">", 7, '>'},  {"+", 9, '+'},  {"-", 9, '-'},  {"*", 10, '*'}, {"/", 10, '/'}, {"%", 10, '%'}};

static uint64_t apply(char code, uint64_t a, uint64_t b) {
    switch (code) {
    case 'o': return a || b;
    case 'a': return a && b;
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '=': return a == b;
    case '!': return a != b;
    case 'L': return a << (b & 63);
    case 'R': return a >> (b & 63);
    case 'l': return (int64_t)a <= (int64_t)b;
    case 'g': return (int64_t)a >= (int64_t)b;
    case '<': return (int64_t)a < (int64_t)b;
    case '>': return (int64_t)a > (int64_t)b;
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    default: return !b ? 0 : code == '/' ? a / b : a % b;
    }
}

static Value choice(Printer *printer, Value condition) {
    if (++printer->depth >= MOST_NESTING) give_up(printer);
    const Value yes = expression(printer, 0);
    expect(printer, ":");
    const Value no = expression(printer, 0);
    printer->depth--;
    return condition.number || condition.text ? yes : no;
}

static Value expression(Printer *printer, int least_precedence) {
    Value left = operand(printer);
    for (;;) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(operators) && !comes(printer, operators[i].sign)) i++;
        if (i == G_N_ELEMENTS(operators) || operators[i].precedence < least_precedence) break;
        take(printer, operators[i].sign);
        const Value right = expression(printer, operators[i].precedence + 1);
        left = (Value){(int64_t)apply(operators[i].code, left.number, right.number)};
    }
    return least_precedence == 0 && take(printer, "?") ? choice(printer, left) : left;
}

static Value next_argument(Printer *printer) {
    return expect(printer, ","), expression(printer, 0);
}

/* Returns how many letters after the p belong to it. */
static size_t print_pointer(Printer *printer, GString *text, uint64_t address, char kind) {
    const bool is_code = kind && strchr("SsFf", kind);
    if (!is_code && kind != 'x' && kind != 'K' && g_ascii_isalpha(kind)) give_up(printer);
    if (!is_code || !printer->namer(printer->context, text, address, g_ascii_isupper(kind)))
        g_string_append_printf(text, address || is_code ? "0x%" PRIx64 : "(nil)", address);
    return g_ascii_isalpha(kind);
}

/* `format` is after the %. Only flags and numbers from it reach printf. Returns where the conversion ends. */
static const char *convert(Printer *printer, GString *text, const char *format) {
    g_autoptr(GString) spec = g_string_new("%");
    for (; *format && strchr("-+ #0", *format); format++) g_string_append_c(spec, *format);
    for (int part = 0; part < 2; part++) {
        if (part && *format != '.') break;
        if (part) g_string_append_c(spec, *format++);
        const size_t length = *format == '*' ? 1 : strspn(format, G_CSET_DIGITS);
        const uint64_t width = *format == '*' ? (uint64_t)next_argument(printer).number : strtoull(format, NULL, 10);
        if (length) g_string_append_printf(spec, "%d", (int)MIN(width, MOST_WIDTH));
        format += length;
    }
    const size_t bytes = *format && strchr("lzLtj", *format) ? 8 : *format != 'h' ? 4 : format[1] == 'h' ? 1 : 2;
    format += strspn(format, "hlzLtj");
    if (!*format || !strchr("diuxXocsp", *format)) return give_up(printer), "";
    const Value value = next_argument(printer);
    const int64_t number = number_in((PerfBytes){(const uint8_t *)&value.number, bytes}, strchr("di", *format));
    if (*format == 'p') return format + 1 + print_pointer(printer, text, value.number, format[1]);
    if ((*format == 's') != (value.text != NULL)) return give_up(printer), "";
    g_string_append_printf(spec, strchr("cs", *format) ? "s" : "ll%c", *format);
    if (strchr("cs", *format))
        g_string_append_printf(text, spec->str, value.text ?: (char[]){(char)number, '\0'});
    else
        g_string_append_printf(text, spec->str, (long long)number);
    return format + 1;
}

static void print_fields(const Printer *printer, GString *text) {
    const size_t start = text->len;
    for (guint i = 0; i < printer->tracepoint->fields->len; i++) {
        const TraceField *field = &g_array_index(printer->tracepoint->fields, TraceField, i);
        if (g_str_has_prefix(field->name, "common_")) continue;
        g_string_append_printf(text, "%s%s=", text->len > start ? " " : "", field->name);
        const Value value = value_of(printer, field);
        const PerfBytes bytes = bytes_of(printer, field);
        if (value.text)
            g_string_append(text, value.text);
        else if (!field->element_size && !field->is_elsewhere)
            g_string_append_printf(text, field->is_signed || value.number >= 0 ? "%" PRId64 : "0x%" PRIx64,
                                   value.number);
        else
            for (size_t at = 0; at < bytes.size; at++) g_string_append_printf(text, "%02x", bytes.bytes[at]);
    }
}

void tracepoint_print(const Tracepoint *tracepoint, PerfBytes raw, GString *text, KernelNamer namer, void *context) {
    g_autoptr(GStringChunk) texts = g_string_chunk_new(KIB);
    Printer printer = {tracepoint, raw, tracepoint->print ?: "", texts, .namer = namer, .context = context};
    const size_t start = text->len;
    if (!comes(&printer, "\"")) give_up(&printer);
    for (const char *format = string(&printer).text; *format && !printer.failed;) {
        if (*format == '%' && format[1] != '%')
            format = convert(&printer, text, format + 1);
        else
            g_string_append_c(text, *format), format += 1 + (*format == '%');
    }
    if (printer.failed) print_fields(&printer, g_string_truncate(text, start));
}
