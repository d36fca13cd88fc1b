#include "runtimes/other_interpreters.h"

#include <string.h>

static const struct {
    const char *program, *library; /* their files' names, up to any version */
    const char *language, *advice;
} interpreters[] = {
    {"dash", NULL, "dash", "run the script with bash to see them"},
    {"zsh", NULL, "zsh", "its zsh/zprof module times the functions"},
    {"ksh", NULL, "ksh", "they are seen in a script that bash can run"},
    {"perl", "libperl", "Perl", "`perl -d:NYTProf` shows them"},
    {"ruby", "libruby", "Ruby", "rbspy or stackprof shows them"},
    {"php", "libphp", "PHP", "phpspy or Xdebug's profiler shows them"},
    {"php-fpm", NULL, "PHP", "phpspy or Xdebug's profiler shows them"},
    {"lua", "liblua", "Lua", "a hook set with debug.sethook can sample them"},
    {"luajit", "libluajit", "LuaJIT", "`luajit -jp=l` shows them"},
    {"R", "libR", "R", "Rprof(line.profiling = TRUE) shows them"},
    {"tclsh", "libtcl", "Tcl", "Tcllib's profiler package times the procedures"},
    {"pypy", "libpypy", "PyPy", "vmprof shows them"},
    {"deno", NULL, "Deno", "with --v8-flags=--perf-basic-prof, cpuwhy names the functions"},
    {NULL, "libcoreclr", ".NET", "with DOTNET_PerfMapEnabled=1 in the environment, cpuwhy names the methods"},
    {"mono-sgen", NULL, "Mono", "with `mono --jitmap`, cpuwhy names the methods"},
    {"beam.smp", NULL, "Erlang or Elixir", "with ERL_FLAGS='+JPperf true', cpuwhy names the functions"},
    {NULL, "libjulia-internal", "Julia", "with ENABLE_JITPROFILING=1 in the environment, cpuwhy names the functions"},
};

/* perl5.36.0 and libruby-3.1.so.3, but not libreadline for libR or perldoc for perl. */
static bool is_named(const char *file, const char *name) {
    if (!name || !g_str_has_prefix(file, name)) return false;
    const char *rest = file + strlen(name);
    rest += strspn(rest, "-.0123456789");
    return !*rest || g_str_has_prefix(rest, "so") || g_str_equal(rest, "c.so"); /* the last as in libpypy3.9-c.so */
}

char *other_interpreter_problem(const Module *module) {
    const char *file = basename(module_path(module));
    for (size_t i = 0; i < G_N_ELEMENTS(interpreters); i++)
        if (is_named(file, interpreters[i].program) || is_named(file, interpreters[i].library))
            return g_strdup_printf("cpuwhy cannot see the lines that %s runs; %s.", interpreters[i].language,
                                   interpreters[i].advice);
    return NULL;
}
