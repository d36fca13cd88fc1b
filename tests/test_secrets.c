#include "base/secrets.h"

#include <string.h>

/* Tokens are joined from halves, so that scanners of repositories take none for real. */
static const char *const masked[][2] = {
    {"app --password=hunter2 in", "app --password=*** in"},
    {"app --db-password 'two words' in", "app --db-password '***' in"},
    {"app -password hunter2 --api-key 1234 --authToken abc", "app -password *** --api-key *** --authToken ***"},
    {"env KEY=abc PGPASSWORD=a\\ b SECRET_KEY_BASE=c psql", "env KEY=*** PGPASSWORD=*** SECRET_KEY_BASE=*** psql"},
    {"docker run -e DB_PASS=abc --env=API_TOKEN=d -p 80:80 x",
     "docker run -e DB_PASS=*** --env=API_TOKEN=*** -p 80:80 x"},
    {"java -Djavax.net.ssl.keyStorePassword=abc Main", "java -Djavax.net.ssl.keyStorePassword=*** Main"},
    {"sudo /usr/bin/mysqldump -uroot -phunter2 -P3306 db", "sudo /usr/bin/mysqldump -uroot -p*** -P3306 db"},
    {"sshpass -p hunter2 ssh -p 22 host", "sshpass -p *** ssh -p 22 host"},
    {"redis-benchmark -p 6379 -a hunter2", "redis-benchmark -p 6379 -a ***"},
    {"redis-server --requirepass hunter2", "redis-server --requirepass ***"},
    {"docker login -u me -p hunter2", "docker login -u me -p ***"},
    {"curl -u me:hunter2 --user=me:x -u onlykey: u", "curl -u me:*** --user=me:*** -u ***: u"},
    {"curl -H 'Authorization: Bearer abc' -H 'Accept: */*'", "curl -H 'Authorization: ***' -H 'Accept: */*'"},
    {"wget --header='X-Api-Key: abc' --header 'Cookie: a=b; c=d'",
     "wget --header='X-Api-Key: ***' --header 'Cookie: ***'"},
    {"psql postgres://me:p@ss/w@db:5432/x", "psql postgres://me:***@db:5432/x"},
    {"app --url=redis://:hunter2@db me:hunter2@host", "app --url=redis://:***@db me:***@host"},
    {"app 'me:hunter2@tcp(db:3306)/x'", "app 'me:***@tcp(db:3306)/x'"},
    {"git clone https://0123456789abcdef01234567@host/x", "git clone https://***@host/x"},
    {"curl 'https://h/x?a=1&access_token=abc&sig=d%2F&b=2'", "curl 'https://h/x?a=1&access_token=***&sig=***&b=2'"},
    {"psql 'host=db password=abc user=me'", "psql 'host=db password=*** user=me'"},
    {"app 'Server=db;Pwd=abc;Uid=me'", "app 'Server=db;Pwd=***;Uid=me'"},
    {"curl -d '{\"user\": \"me\", \"password\": \"a b\"}'", "curl -d '{\"user\": \"me\", \"password\": \"***\"}'"},
    {"curl -d \"{\\\"token\\\":\\\"abc\\\"}\"", "curl -d \"{\\\"token\\\":\\\"***\\\"}\""},
    {"psql -c \"alter role me password 'abc'\"", "psql -c \"alter role me password '***'\""},
    {"openssl rsa -passin pass:abc", "openssl rsa -passin pass:***"},
    {"sh -c 'TOKEN=abc app | mysql -pabc; ls -p'", "sh -c 'TOKEN=*** app | mysql -p***; ls -p'"},
    {"ssh h \"sh -c 'app --token abc' > out\"", "ssh h \"sh -c 'app --token ***' > out\""},
    {"app --password 'never closed", "app --password '***"},
    {"app ghp"
     "_0123456789abcdefghijABCDEFGHIJ012345 AKIA"
     "ABCDEFGHIJ234567 x",
     "app *** *** x"},
    {"app -t eyJ"
     "hbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln sk"
     "-proj-0123456789abcdefghij",
     "app -t *** ***"},
    {"app \xff --secret=\xfe", "app \xff --secret=***"},
};

static const char *const kept[] = {
    "sort --key=2,2n -k 3 --key 1 big.txt",
    "ffmpeg -pass 1 -i in.mp4",
    "llm --max-tokens 100 --tokenizer bpe --num_tokens=5",
    "app --password-file /run/pw --key-size 2048 --no-password db --password-stdin x",
    "env PWD=/home/me app --key ./server.pem --monkey=see --bypass cache",
    "mysql -p db",
    "mkdir -p a/b; cp -p a b; make -j8 -pn",
    "curl https://host:8080/me@example.org?page=2",
    "docker run image:1.2@sha256:0123456789abcdef",
    "git clone git@host:me/x.git",
    "cc -c token.c:12 token::next -o task-0123456789abcdefghijklm",
    "cpuwhy record -e cycles:u,syscalls:sys_enter_read -p 12",
    "",
};

static char *masked_as_words(const char *line) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL)) return NULL;
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
    for (char **word = words; *word; word++) g_ptr_array_add(list, g_strdup(*word));
    secrets_mask_words(list);
    g_ptr_array_add(list, NULL);
    return g_strjoinv("\n", (char **)list->pdata);
}

static void assert_masked(const char *line, const char *expected) {
    g_autofree char *as_line = secrets_masked(line), *again = secrets_masked(as_line);
    g_assert_cmpstr(as_line, ==, expected);
    g_assert_cmpstr(again, ==, expected);
    g_autofree char *as_words = masked_as_words(line);
    g_auto(GStrv) words = NULL;
    if (!as_words || !g_shell_parse_argv(expected, NULL, &words, NULL)) return;
    g_autofree char *expected_words = g_strjoinv("\n", words);
    g_assert_cmpstr(as_words, ==, expected_words);
}

static void secrets_are_masked(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(masked); i++) assert_masked(masked[i][0], masked[i][1]);
}

static void other_words_are_kept(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) assert_masked(kept[i], kept[i]);
}

static void a_secret_after_a_long_argument_is_masked(void) {
    static const char *const pieces[] = {"a", "a=", "://a:", "a:", "' '", "-", "sk-", "\\"};
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (int left = 20000; left; left--) g_string_append(line, pieces[i]);
        g_autofree char *result = secrets_masked(g_string_append(line, " ftp://me:abc@host")->str);
        g_assert_true(g_str_has_suffix(result, " ftp://me:***@host"));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/secrets/masked", secrets_are_masked);
    g_test_add_func("/secrets/kept", other_words_are_kept);
    g_test_add_func("/secrets/long", a_secret_after_a_long_argument_is_masked);
    return g_test_run();
}
