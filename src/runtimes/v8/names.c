#include "runtimes/v8/names.h"

#include <string.h>

#define BUILTIN "Builtins_"
#define INTERNAL "v8::internal::"

static const struct {
    const char *pattern;
    V8NativeKind kind;
} kinds[] = {
    {"InterpreterEntryTrampoline*", V8_INTERPRETER},
    {"InterpreterEnterAt*", V8_INTERPRETER},
    {"CallSitePrototype*", V8_BUILTIN},
    {"*Handler", V8_HANDLER},
    {"Interpreter*", V8_TRAMPOLINE},
    {"Baseline*", V8_TRAMPOLINE},
    {"CEntry*", V8_TRAMPOLINE},
    {"Call*", V8_TRAMPOLINE},
    {"Construct*", V8_TRAMPOLINE},
    {"JS*Entry*", V8_TRAMPOLINE},
    {"JS*ConstructStub*", V8_TRAMPOLINE},
    {"AdaptorWithBuiltinExitFrame*", V8_TRAMPOLINE},
    {"ResumeGeneratorTrampoline", V8_TRAMPOLINE},
};

/* By the start of a name. */
static const struct {
    const char *prefix;
    V8Signs signs;
} signs[] = {
    {INTERNAL "Heap::CollectGarbage", V8_COLLECTS},
    {INTERNAL "Heap::PerformGarbageCollection", V8_COLLECTS},
    {INTERNAL "Heap::StartIncrementalMarking", V8_COLLECTS},
    {INTERNAL "Scavenger", V8_COLLECTS},
    {INTERNAL "MarkCompactCollector::", V8_COLLECTS},
    {INTERNAL "MinorMarkSweepCollector::", V8_COLLECTS},
    {INTERNAL "ConcurrentMarking::", V8_COLLECTS},
    {INTERNAL "IncrementalMarking::Advance", V8_COLLECTS},
    {INTERNAL "IncrementalMarking::Step", V8_COLLECTS},
    {INTERNAL "IncrementalMarkingJob::", V8_COLLECTS},
    {INTERNAL "Sweeper::", V8_COLLECTS},
    {INTERNAL "ArrayBufferSweeper::Sweep", V8_COLLECTS},
    {INTERNAL "Evacuator::", V8_COLLECTS},
    {INTERNAL "PageEvacuationJob::", V8_COLLECTS},
    {INTERNAL "PointersUpdatingJob::", V8_COLLECTS},
    {INTERNAL "MemoryAllocator::Unmapper::", V8_COLLECTS},
    {INTERNAL "compiler::Pipeline", V8_COMPILES},
    {INTERNAL "maglev::Maglev", V8_COMPILES},
    {INTERNAL "baseline::BaselineCompiler::", V8_COMPILES},
    {INTERNAL "baseline::ConcurrentBaselineCompiler::", V8_COMPILES},
    {INTERNAL "OptimizingCompile", V8_COMPILES},
    {INTERNAL "OptimizedCompilationJob::", V8_COMPILES},
    {INTERNAL "wasm::WasmCompilationUnit::", V8_COMPILES},
    {"uv_cond_wait", V8_WAITS_FOR_WORK},
    {"uv_sem_wait", V8_WAITS_FOR_WORK},
    {"uv_run", V8_WAITS_FOR_WORK},
    {"node::SpinEventLoop", V8_RUNS_JAVASCRIPT},
    {"node::worker::Worker::Run", V8_RUNS_JAVASCRIPT},
    {"v8::platform::DefaultJobWorker::", V8_SERVES_PLATFORM},
    {"node::WorkerThreadsTaskRunner::", V8_SERVES_PLATFORM},
    {"node::PlatformWorkerThread", V8_SERVES_PLATFORM},
};

/* A builtin's name is its owner and then a member, perhaps with the case that it is for: ArrayIncludesSmi. Those with
 * "Prototype" in the middle need no row. */
static const struct {
    const char *owner, *written, *members;
} members[] = {
    {"Array", "Array.prototype.",
     "Concat Every Filter ForEach Includes IndexOf Map Pop Push ReduceRight Reduce Shift Some Unshift"},
    {"Array", "Array.", "FromAsync From IsArray Of"},
    {"String", "String.", "FromCharCode FromCodePoint Raw"},
    {"Object", "Object.",
     "Assign Create DefineProperties DefineProperty Entries Freeze FromEntries GetOwnPropertyDescriptors "
     "GetOwnPropertyDescriptor GetOwnPropertyNames GetOwnPropertySymbols GetPrototypeOf GroupBy HasOwn Keys Seal "
     "SetPrototypeOf Values"},
    {"Json", "JSON.", "Parse Stringify"},
    {"Math", "Math.",
     "Acosh Acos Asinh Asin Atan2 Atanh Atan Cbrt Ceil Cosh Cos Expm1 Exp Floor Hypot Log10 Log1p Log2 Log Max Min Pow "
     "Random Round Sinh Sin Sqrt Tanh Tan Trunc"},
    {"Date", "Date.", "Now Parse"},
    {"Promise", "Promise.", "AllSettled All Any Race"},
    {"Reflect", "Reflect.", "DefineProperty DeleteProperty Get Has OwnKeys Set"},
    {"Atomics", "Atomics.", "Notify WaitAsync Wait"},
    {"Number", "", "ParseFloat ParseInt"},
    {"Global", "", "DecodeURIComponent DecodeURI EncodeURIComponent EncodeURI Escape Eval Unescape"},
};

/* The rest, by the start of a name. */
static const struct {
    const char *prefix, *written;
} others[] = {
    {"CloneObjectIC", "object spread"},
    {"CopyDataProperties", "object spread"},
    {"IterableToList", "array spread"},
    {"RegExpReplace", "String.prototype.replace"},
    {"RegExpSplit", "String.prototype.split"},
    {"RegExpPrototypeReplace", "String.prototype.replace"},
    {"RegExpPrototypeSplit", "String.prototype.split"},
    {"RegExpPrototypeMatchAll", "String.prototype.matchAll"},
    {"RegExpPrototypeMatch", "String.prototype.match"},
    {"RegExpMatchFast", "String.prototype.match"},
    {"RegExpPrototypeSearch", "String.prototype.search"},
    {"RegExpSearchFast", "String.prototype.search"},
    {"StringIndexOf", "String.prototype.indexOf"},
    {"ErrorCaptureStackTrace", "Error.captureStackTrace"},
};

static const char *const intl_classes[] = {"Collator",           "DateTimeFormat", "ListFormat",
                                           "NumberFormat",       "Locale",         "PluralRules",
                                           "RelativeTimeFormat", "Segmenter",      NULL};

static const char *after(const char *name, const char *prefix) {
    return g_str_has_prefix(name, prefix) ? name + strlen(prefix) : NULL;
}

V8NativeKind v8_native_kind(const char *name) {
    const char *builtin = after(name, BUILTIN);
    for (size_t i = 0; builtin && i < G_N_ELEMENTS(kinds); i++)
        if (g_pattern_match_simple(kinds[i].pattern, builtin)) return kinds[i].kind;
    return builtin ? V8_BUILTIN : V8_COMPILED;
}

V8Signs v8_native_signs(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (after(name, signs[i].prefix)) return signs[i].signs;
    return 0;
}

static char *with_member(const char *written, const char *member, size_t length) {
    return g_strdup_printf("%s%c%.*s", written, g_ascii_tolower(*member), (int)length - 1, member + 1);
}

static char *listed_member(const char *builtin) {
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        const char *rest = after(builtin, members[i].owner);
        for (const char *member = members[i].members; rest && *member; member += strspn(member, " ")) {
            const size_t length = strcspn(member, " ");
            if (!strncmp(rest, member, length) && !g_ascii_islower(rest[length]))
                return with_member(members[i].written, member, length);
            member += length;
        }
    }
    return NULL;
}

static char *class_name(const char *builtin, const char *end) {
    g_autofree char *name = g_strndup(builtin, end - builtin);
    return g_strconcat(g_strv_contains(intl_classes, name) ? "Intl." : "", name, NULL);
}

static char *method_or_constructor(const char *builtin) {
    const char *middle = strstr(builtin, "Prototype");
    if (middle && middle > builtin && g_ascii_isupper(middle[strlen("Prototype")]) &&
        !g_str_has_prefix(middle, "PrototypeOf") && !g_str_has_prefix(middle, "PrototypeChain")) {
        const char *member = middle + strlen("Prototype");
        const char *variant = strstr(member, "Intl") ?: strstr(member, "Fast") ?: strstr(member, "Slow");
        g_autofree char *owner = class_name(builtin, middle), *written = g_strconcat(owner, ".prototype.", NULL);
        return with_member(written, member, variant > member ? (size_t)(variant - member) : strlen(member));
    }
    if (!g_str_has_suffix(builtin, "Constructor") || g_regex_match_simple("Argument|Default|Super|Call", builtin, 0, 0))
        return NULL;
    g_autofree char *owner = class_name(builtin, g_strrstr(builtin, "Constructor"));
    return g_strconcat("new ", owner, NULL);
}

const char *v8_javascript_name(const char *name) {
    const char *builtin = after(name, BUILTIN) ?: after(name, INTERNAL "Builtin_");
    if (!builtin || v8_native_kind(name) > V8_BUILTIN) return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (after(builtin, others[i].prefix)) return others[i].written;
    g_autofree char *written = listed_member(builtin) ?: method_or_constructor(builtin);
    return g_intern_string(written);
}

const char *v8_qualified_name(const char *function, const char *file) {
    const char *module = file ? after(file, "node:") : NULL;
    if (!module || strpbrk(function, ".( ") || g_ascii_isupper(*function)) return function;
    if (after(module, "internal/console/") || after(module, "internal/crypto/")) module = after(module, "internal/");
    if (after(module, "internal/")) return function;
    g_autofree char *name = g_strdup_printf("%.*s.%s", (int)strcspn(module, "/"), module, function);
    return g_intern_string(name);
}
