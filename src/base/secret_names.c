#include "base/secret_names.h"

#include <string.h>

#define LONGEST_NAME 128

/* These mean a secret wherever a part of the name ends in one. */
static const char *const sure_endings[] = {"password",   "passwd",        "passphrase", "secret",    "token",
                                           "credential", "credentials",   "apikey",     "accesskey", "secretkey",
                                           "privatekey", "authorization", "storepass",  "keypass",   "requirepass",
                                           "masterauth", "sshpass",       "dbpass",     "passcode",  NULL};

/* These have other uses, so they count only as the last part, and not with a path or a small number. */
static const char *const likely_parts[] = {"key",    "pass",      "pwd",     "pw",  "auth",   "creds", "sig",
                                           "cookie", "signature", "secrets", "pat", "bearer", "psk",   NULL};

/* As the last part, these make the value something about a secret. */
static const char *const about_parts[] = {"file",  "path",  "dir",    "stdin",   "fd",  "env",    "name", "type",
                                          "size",  "len",   "length", "count",   "ttl", "limit",  "url",  "uri",
                                          "ratio", "bytes", "prompt", "timeout", "min", "policy", "max",  NULL};

/* As the first part, these make a switch, which has no value. */
static const char *const switch_parts[] = {"no", "ask", "skip", "show", "with", "without", "enable", "disable", NULL};

/* In lower case: apiKey2 and API_KEY_2 both give "api" and "key". */
static GStrv parts_of(const char *name) {
    g_autoptr(GString) spaced = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (!g_ascii_isalpha(*at)) continue;
        if (spaced->len && (!g_ascii_isalpha(at[-1]) || (g_ascii_islower(at[-1]) && g_ascii_isupper(*at))))
            g_string_append_c(spaced, ' ');
        g_string_append_c(spaced, g_ascii_tolower(*at));
    }
    return g_strsplit(spaced->str, " ", -1);
}

static bool has_sure_part(char *const *parts) {
    for (; *parts; parts++)
        for (const char *const *ending = sure_endings; *ending; ending++)
            if (g_str_has_suffix(*parts, *ending)) return true;
    return false;
}

/* sort --key=2,2n, ffmpeg -pass 1, PWD=/home */
static bool is_path_or_small_number(const char *value) {
    g_autofree char *start = g_strndup(value, LONGEST_NAME);
    const size_t digits = strspn(start, "0123456789"), length = strcspn(start, " \t\n&;\"'");
    if (digits > 0 && digits <= 2 && length <= 8 && (digits == length || strchr(",.", start[digits]))) return true;
    return (*start == '/' || g_str_has_prefix(start, "./")) && strcspn(start, "+=") >= length && length < LONGEST_NAME;
}

bool name_holds_secret(const char *name, const char *value) {
    if (strnlen(name, LONGEST_NAME) == LONGEST_NAME) return false;
    g_auto(GStrv) parts = parts_of(name);
    if (!*parts) return false;
    const char *last = parts[g_strv_length(parts) - 1];
    if (g_strv_contains(about_parts, last) || g_strv_contains(switch_parts, *parts)) return false;
    return has_sure_part(parts) || (g_strv_contains(likely_parts, last) && !is_path_or_small_number(value));
}

static const SecretOption options[] = {
    {" mysql mariadb 7z rar unrar ", "-p", .attached_only = true},
    {" sshpass mongo cqlsh login mycli cypher-shell ", "-p"},
    {" redis- valkey- keydb- memtier_benchmark ", "-a"},
    {" sqlcmd bcp tsql ipmitool mosquitto_ zip unzip ", "-P"},
    {" ldap ", "-w"},
    {" openssl ", "-k"},
    {" openssl ", "-K"},
    {" curl ", "-u", .after = ':'},
    {" curl ", "-U", .after = ':'},
    {" curl etcdctl ", "--user", .after = ':'},
    {" curl ", "--proxy-user", .after = ':'},
    {" curl ", "-b"},
    {" ab hey http ", "-a", .after = ':'},
    {" ab ", "-A", .after = ':'},
    {" smbclient rpcclient ", "-U", .after = '%'},
};

/* Two letters begin too many other names, so they must be the whole of one. */
static bool is_among(const char *programs, const char *word) {
    const char *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
    for (const char *at = programs + 1; *at; at += strcspn(at, " ") + 1) {
        const size_t length = strcspn(at, " ");
        if (strncmp(name, at, length) == 0 && (length > 2 || !name[length] || g_ascii_isdigit(*at))) return true;
    }
    return false;
}

const SecretOption *secret_option_of(const char *program, const char *word) {
    for (const SecretOption *row = options; program && row < options + G_N_ELEMENTS(options); row++) {
        if (!g_str_has_prefix(word, row->option) || !is_among(row->programs, program)) continue;
        const char next = word[strlen(row->option)];
        if (row->option[1] != '-' || !next || next == '=') return row;
    }
    return NULL;
}

bool program_has_secret_options(const char *word) {
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (is_among(options[i].programs, word)) return true;
    return false;
}
