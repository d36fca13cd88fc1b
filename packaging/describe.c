/* describe man DIRECTORY | describe bash|zsh OPENING FILE */
#include "describe.h"

#include "cli/commands.h"

static bool save_man_page(const char *directory, const Command *command, GError **error) {
    g_autofree char *path =
        g_strconcat(directory, "/cpuwhy", command ? "-" : "", command ? command->name : "", ".1", NULL);
    g_autoptr(GString) page = g_string_new(NULL);
    write_man_page(page, command);
    return g_file_set_contents(path, page->str, -1, error);
}

static bool save_man_pages(const char *directory, GError **error) {
    g_mkdir_with_parents(directory, 0755);
    for (const Command *const *command = commands; *command; command++)
        if (!save_man_page(directory, *command, error)) return false;
    return save_man_page(directory, NULL, error);
}

static bool save_completion(const char *shell, const char *opening_path, const char *path, GError **error) {
    g_autofree char *opening = NULL;
    if (!g_file_get_contents(opening_path, &opening, NULL, error)) return false;
    g_autoptr(GString) script = g_string_new(opening);
    (g_str_equal(shell, "bash") ? write_bash_completion : write_zsh_completion)(script);
    return g_file_set_contents(path, script->str, -1, error);
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    if (argc == 3 && save_man_pages(argv[2], &error)) return 0;
    if (argc == 4 && save_completion(argv[1], argv[2], argv[3], &error)) return 0;
    terminal_complain(error ? error->message : "usage: describe man DIRECTORY, or describe bash|zsh OPENING FILE");
    return EXIT_USAGE;
}
