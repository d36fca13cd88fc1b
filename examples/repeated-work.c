/* cause: repeated-work. A pattern is compiled again for each part number that it checks. The fix compiles it once. The
   healthy form does so too, and has enough part numbers to spend as long in the same library. */
#include "example.h"

#include <regex.h>

enum { PARTS = 80000, MANY_PARTS = 2000000 };

static const char pattern[] = "^(AX|BR|CT|DM)-[0-9]{3,8}(/[a-z]{1,4})?$";

static bool is_valid(const regex_t *compiled, uint64_t part) {
    char text[32];
    snprintf(text, sizeof text, "%s-%" PRIu64, part % 3 ? "BR" : "ZZ", part);
    return regexec(compiled, text, 0, NULL, 0) == 0;
}

SEPARATE static uint64_t check_compiling_each(uint64_t parts) {
    uint64_t valid = 0;
    for (uint64_t part = 0; part < parts; part++) {
        regex_t compiled;
        if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0) errx(1, "regcomp"); /* HERE */
        valid += part % 16 == 0 && is_valid(&compiled, part);
        regfree(&compiled);
    }
    return valid;
}

SEPARATE static uint64_t check_compiling_once(uint64_t parts, uint64_t step) {
    uint64_t valid = 0;
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0) errx(1, "regcomp");
    for (uint64_t part = 0; part < parts; part += step) valid += is_valid(&compiled, part);
    regfree(&compiled);
    return valid;
}

int main(int argc, char **argv) {
    const Form form = form_of(argc, argv);
    return print_result(form == SLOW    ? check_compiling_each(PARTS)
                        : form == FIXED ? check_compiling_once(PARTS, 16)
                                        : check_compiling_once(MANY_PARTS, 1));
}
