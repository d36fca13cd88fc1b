/* A backtracking engine tries every way in which a pattern could match. Matching as such may be the program's job, so
 * this needs a pattern that has many ways. */
#include "diagnose/run/idioms.h"

extern const Rule regex_rule;

/* The rest of a group such as (-[a-z]+) or (/[^/]+), which can start only at its separator. */
#define SEPARATED "(?:\\\\{1,2}|(?!\\.))([-.,/:; ])(?:\\\\{1,2}[wd]|\\[(?:\\w-\\w|\\w)+\\]|\\[\\^\\2\\])[+*]\\)"

/* One inside a string starts no pattern. */
#define OPENING_SLASH "^(?:[^\"'`]|\"[^\"]*\"|'[^']*')*/"

/* A leading repetition is tried again only if something after it can fail. */
static const struct {
    const char *pattern, *flaw;
} flaws[] = {
    {"\\((\\?:)?+(?!" SEPARATED ")[^()]*(?<!\\\\)[+*]\\?"
     "?(\\\\{1,2}.\\?|\\[[^]]*\\][?*]|[^()\\\\]\\?|\\\\{1,2}.\\*)?\\)[+*{]",
     "repeats a group that itself repeats"},
    {"\\((\\?:)?(\\.|\\\\{1,2}[wsSdD]|\\[[^]]*\\]|(\\w)\\w*)\\|(\\.|\\\\{1,2}[wsSdD]|\\[[^]]*\\]|\\3\\w*)\\)[+*]",
     "repeats alternatives that can match the same text"},
    {"\\((\\?:)?\\.[*+][^()]*\\)[+*{]", "repeats a group whose .* can also match what ends the group"},
    {"(\\.[*+].*){2}", "has several .* that can share out the text in many ways"},
    {"(?:[\"'`|]|" OPENING_SLASH ")\\(?(\\\\{1,2}[swdSWD]|\\[[^]]*\\]|\\.| )[+*]\\)?(\\$|[^\"'/`]*\\$[/\"'`])",
     "starts with a repetition and has no anchor, so it starts again at each character"},
    {"(?:[\"'`]|" OPENING_SLASH ")\\(?(\\.[+*]|\\\\{1,2}[sS]\\*|\\[\\^[^]]*\\][+*])\\)?+(?![\"'`/])",
     "starts with a repetition and has no anchor, so it starts again at each character"},
};

static const char *flaw_in(const HotPath *path, const char **text) {
    for (size_t i = 0; path->where && i < G_N_ELEMENTS(flaws); i++) {
        if (text_matches(*text = path->where->text, flaws[i].pattern)) return flaws[i].flaw;
        FOR_EACH (const char, definition, path->definitions)
            if (text_matches(*text = definition, flaws[i].pattern)) return flaws[i].flaw;
    }
    return NULL;
}

/* Without the source, only a program that does nothing else is suspect. */
static bool judge(const Diagnosis *diagnosis, const HotPath *path, const char *idiom G_GNUC_UNUSED,
                  Confidence *confidence) {
    const char *text;
    if (flaw_in(path, &text)) return true;
    *confidence = CONFIDENCE_POSSIBLE;
    return path->where && place_is_installed(path->where) &&
           path->seconds > thresholds.only_matching * (diagnosis->profile->own_s + diagnosis->profile->kernel_s);
}

static void attribute_run(Diagnosis *diagnosis) {
    attribute_idioms(diagnosis, &regex_rule, judge);
}

static void explain(const Diagnosis *diagnosis, const Attribution *largest, Finding *finding) {
    const char *text, *flaw = flaw_in(largest->path, &text);
    explain_idiom(diagnosis, largest, finding);
    if (flaw)
        texts_add(finding->evidence, "The pattern %s%s%s", flaw, text == largest->path->where->text ? "." : ": ",
                  text == largest->path->where->text ? "" : text);
    name_settling_test(largest, finding,
                       "make the longest line of the input a little longer: backtracking takes far longer for it.");
}

const Rule regex_rule = {
    .cause = "regex", .level = IS_NEEDED, .order = 2, .attribute_run = attribute_run, .explain = explain};
