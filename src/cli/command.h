/* A command is described once, as a table; parsing and help are both made from it. */
#pragma once

#include "model/run.h"
#include "render/terminal.h"

enum {
    EXIT_GATE = 1,          /* a gate failed */
    EXIT_USAGE = 2,         /* bad usage or input */
    EXIT_UNDECIDED = 3,     /* a gate could not decide */
    EXIT_OWN_FAILURE = 125, /* in a command that passes on its program's status */
};

/* Stores an option's value, which is NULL for a flag, in a member of the command's settings. */
typedef bool (*OptionParser)(const char *value, void *member, GError **error);

typedef struct {
    const char *name;  /* the long form */
    char letter;       /* the short form, or 0 */
    const char *value; /* for help; NULL for a flag. "A B" is two, parsed in turn; "[A]" is optional. */
    OptionParser parse;
    size_t offset;    /* of its member in the settings */
    const char *help; /* NULL for another tool's spelling that is accepted, and only named in the help */
} Option;

enum { MOST_VALUES = 256 };

typedef struct {
    const char *items[MOST_VALUES + 1]; /* ended by NULL */
    guint count;
} Values;

/* A whole number whose default is not 0. */
typedef struct {
    int value;
    bool given;
} Natural;

bool option_flag(const char *value, void *member, GError **error);     /* bool */
bool option_tally(const char *value, void *member, GError **error);    /* int: how often it was given */
bool option_text(const char *value, void *member, GError **error);     /* const char * */
bool option_list(const char *value, void *member, GError **error);     /* const char *: all given, joined by commas */
bool option_each(const char *value, void *member, GError **error);     /* Values: all given */
bool option_ignored(const char *value, void *member, GError **error);  /* nothing */
bool option_natural(const char *value, void *member, GError **error);  /* Natural */
bool option_positive(const char *value, void *member, GError **error); /* int, 1 or more */
bool option_duration(const char *value, void *member, GError **error); /* double, seconds: 10, 1.5s, 200ms, 2m, 1h */

typedef struct Command Command;

typedef void (*Renderer)(const Terminal *terminal, const Run *run);

typedef struct {
    const Command *command;
    char **arguments; /* all that follow the command's name, ended by NULL */
    char **words;     /* what follows the options, ended by NULL */
    int word_count;
    void *settings;          /* the command's own */
    const char *save, *html; /* these and the next three are the options that every command takes */
    bool json, verbose, help;
    Terminal terminal;      /* where the command reports */
    Renderer page_renderer; /* set by a command whose report is not the one for people */
} Invocation;

struct Command {
    const char *name;
    const char *summary;
    const char *usage;     /* one form a line, without "cpuwhy " */
    const char *examples;  /* one a line */
    const Option *options; /* ended by one with no name; they win over the common ones of the same name or letter */
    size_t settings_size;  /* the settings start as zeroes */
    bool wraps_program;    /* options end at the first word, the report goes to standard error, and failure is 125 */
    bool makes_no_run;     /* so it has no --json, --save, --html or -v */
    const char *(*why_not_offered)(const char *option); /* or NULL; gives NULL for what is simply unknown */
    int (*main)(Invocation *invocation);
};

/* Those that it takes beside its own. */
const Option *command_common_options(const Command *command);

/* Whether two names lead to one file, which need not exist yet. Either may be NULL. */
bool is_same_file(const char *one, const char *other);

/* Fails if --html names this file, which the command reads or writes for another purpose. */
bool command_spares(const Invocation *invocation, const char *path, GError **error);

/* Checks, before any work is done, a file that the command is to write besides its document and its page. */
bool command_may_write(const Invocation *invocation, const char *path, GError **error);

/* The Renderer of a command that has already said everything. */
void render_nothing(const Terminal *terminal, const Run *run);

/* Reports the error, and returns the exit code for it. */
int command_fail(const Invocation *invocation, const GError *error);
int command_misuse(const Invocation *invocation, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Masks the Run's secrets. Reports it, by `render` or as JSON, and saves its document and its page if asked to. */
bool command_deliver(const Invocation *invocation, Run *run, Renderer render, GError **error);
