#include "runtimes/bash/shell.h"

#include <stdlib.h>
#include <string.h>

enum { WORD = 8, MOST_IN_BUCKET = 64, MOST_NESTED_COMMANDS = 256, NAME_BYTES = 256, PATH_BYTES = 1024 };
enum { FUNCTIONS, SOURCES, LINES };

/* bash's own structures, as far as they are needed. */
enum { SCOPE_TABLE = 32, VARIABLE_VALUE = 8 };

typedef struct {
    uint64_t buckets;
    int32_t bucket_count, entry_count;
} HashTable;

typedef struct {
    uint64_t next, key, data;
} HashEntry;

/* An array is a ring of these, whose head has the index -1. */
typedef struct {
    int64_t index;
    uint64_t value, next;
} Element;

typedef struct {
    uint64_t next, kind, name, location, get, unget;
    int32_t line;
} SavedInput;

typedef struct {
    uint32_t type;
    int32_t flags, line;
    uint64_t redirections, details;
} Command;

/* Each kind of command's details start with its flags, and then have its line or a command inside it. */
typedef struct {
    int32_t flags, line;
    uint64_t inner;
} CommandDetails;

enum { WHILE = 2, IF = 3, CONNECTION = 6, UNTIL = 8, GROUP = 9, SUBSHELL = 13, COPROC = 14 };

static uint64_t word_at(const Shell *shell, uint64_t address) {
    uint64_t word;
    return remote_read(&shell->process->memory, address, &word, sizeof word) ? word : 0;
}

static uint64_t find_variable(const Shell *shell, HashTable table, const char *name) {
    const RemoteMemory *memory = &shell->process->memory;
    uint32_t hash = shell->binary->hash_seed;
    for (const char *at = name; *at; at++) hash = hash * 16777619 ^ *at; /* FNV-1 */
    HashEntry entry = {word_at(shell, table.buckets + (hash & (table.bucket_count - 1)) * WORD)};
    for (int i = 0; i < MOST_IN_BUCKET && entry.next && remote_read(memory, entry.next, &entry, sizeof entry); i++) {
        char key[16];
        if (remote_text(memory, entry.key, key, sizeof key) && g_str_equal(key, name)) return entry.data;
    }
    return 0;
}

static bool find_variables(Shell *shell, uint64_t scope) {
    static const char *const names[] = {"FUNCNAME", "BASH_SOURCE", "BASH_LINENO"};
    HashTable table;
    if (!scope || !remote_read(&shell->process->memory, word_at(shell, scope + SCOPE_TABLE), &table, sizeof table) ||
        table.bucket_count <= 0)
        return false;
    for (int i = 0; i < CALL_ARRAYS; i++) shell->variables[i] = find_variable(shell, table, names[i]);
    return shell->variables[SOURCES] && shell->variables[LINES];
}

/* A script may unset FUNCNAME, though not the other two. BASH_SOURCE then stands in for it. */
static bool read_heads(const Shell *shell, uint64_t *heads, Element *elements) {
    const RemoteMemory *memory = &shell->process->memory;
    uint64_t at[CALL_ARRAYS], arrays[CALL_ARRAYS];
    for (int i = 0; i < CALL_ARRAYS; i++) at[i] = (shell->variables[i] ?: shell->variables[SOURCES]) + VARIABLE_VALUE;
    if (!shell->variables[SOURCES] || !remote_gather(memory, at, CALL_ARRAYS, WORD, arrays)) return false;
    for (int i = 0; i < CALL_ARRAYS; i++) at[i] = arrays[i] + shell->binary->array_head;
    return remote_gather(memory, at, CALL_ARRAYS, WORD, heads) &&
           remote_gather(memory, heads, CALL_ARRAYS, sizeof(Element), elements) && elements[FUNCTIONS].index == -1 &&
           elements[SOURCES].index == -1 && elements[LINES].index == -1;
}

static const char *name_at(const Shell *shell, uint64_t address, size_t most_bytes) {
    char text[PATH_BYTES];
    const bool is_name =
        remote_text(&shell->process->memory, address, text, most_bytes) && g_utf8_validate(text, -1, NULL);
    return is_name ? g_intern_string(text) : NULL;
}

/* BASH_LINENO holds the line from which each was called, which belongs to the next. */
static bool read_call(const Shell *shell, Element *elements, int64_t index, ShellCall *call, int *line) {
    const RemoteMemory *memory = &shell->process->memory;
    const uint64_t next[] = {elements[FUNCTIONS].next, elements[SOURCES].next, elements[LINES].next};
    char digits[16];
    if (!remote_gather(memory, next, CALL_ARRAYS, sizeof(Element), elements) || elements[FUNCTIONS].index != index ||
        elements[SOURCES].index != index || elements[LINES].index != index ||
        !remote_text(memory, elements[LINES].value, digits, sizeof digits))
        return false;
    *call =
        (ShellCall){shell->variables[FUNCTIONS] ? name_at(shell, elements[FUNCTIONS].value, NAME_BYTES) : "(script)",
                    name_at(shell, elements[SOURCES].value, PATH_BYTES), *line};
    *line = CLAMP(strtol(digits, NULL, 10), 0, INT32_MAX);
    return call->function && call->source;
}

/* The line of a compound command is that of the first command in it. */
static int line_of_command(const Shell *shell, uint64_t address) {
    const RemoteMemory *memory = &shell->process->memory;
    Command command;
    CommandDetails details;
    for (int depth = 0; depth < MOST_NESTED_COMMANDS && remote_read(memory, address, &command, sizeof command) &&
                        command.type <= COPROC && remote_read(memory, command.details, &details, sizeof details);
         depth++) {
        switch (command.type) {
        case WHILE:
        case IF:
        case CONNECTION:
        case UNTIL:
        case GROUP:
        case SUBSHELL: address = details.inner; break;
        case COPROC: return 0;
        default: return details.line;
        }
    }
    return 0;
}

static bool read_globals(const Shell *shell, uint64_t *values) {
    uint64_t at[BASH_GLOBALS];
    const size_t count = BASH_GLOBALS - !shell->binary->globals[BASH_CURRENT_COMMAND];
    for (size_t i = 0; i < count; i++) at[i] = shell->process->bias + shell->binary->globals[i];
    return remote_gather(&shell->process->memory, at, count, WORD, values);
}

/* By the time that bash waits for a command, it has put line_number back to that of the construct around it. */
static int current_line(const Shell *shell, const uint64_t *globals, bool waits) {
    if (!waits) return (int32_t)globals[BASH_LINE];
    return globals[BASH_CURRENT_COMMAND] ? line_of_command(shell, globals[BASH_CURRENT_COMMAND])
                                         : (int32_t)globals[BASH_LAST_SIMPLE];
}

bool shell_read_stack(Shell *shell, bool waits, ShellStack *stack) {
    uint64_t globals[BASH_GLOBALS] = {0}, heads[CALL_ARRAYS];
    Element elements[CALL_ARRAYS];
    if (!read_globals(shell, globals) ||
        !(read_heads(shell, heads, elements) ||
          (find_variables(shell, globals[BASH_VARIABLES]) && read_heads(shell, heads, elements))))
        return false;
    stack->input_name = globals[BASH_INPUT_NAME];
    stack->streams = globals[BASH_STREAMS];
    int line = current_line(shell, globals, waits);
    for (stack->count = 0; elements[SOURCES].next != heads[SOURCES] && stack->count < MOST_SHELL_CALLS; stack->count++)
        if (!read_call(shell, elements, stack->count, &stack->calls[stack->count], &line)) return false;
    stack->whole = elements[SOURCES].next == heads[SOURCES];
    return stack->count > 0;
}

int shell_leave_input(const Shell *shell, ShellStack *stack, const char *source) {
    const char *name = name_at(shell, stack->input_name, PATH_BYTES);
    SavedInput saved;
    if (!remote_read(&shell->process->memory, stack->streams, &saved, sizeof saved)) return UNKNOWN;
    stack->input_name = saved.name;
    stack->streams = saved.next;
    return name == source ? 0 : saved.line > 0 ? saved.line : UNKNOWN;
}
