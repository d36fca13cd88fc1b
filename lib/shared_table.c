#include "shared_table.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ANCESTORS = 64 };

/* The line is "PID (NAME) STATE PARENT ...", and the name may hold anything. */
static long parent_of(const char *process) {
    char path[64], line[128] = "";
    snprintf(path, sizeof path, "/proc/%s/stat", process);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    const char *name_end = read(file, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(file);
    return name_end && strlen(name_end) > 3 ? strtol(name_end + 3, NULL, 10) : 0;
}

/* A table that could shrink would kill the program with SIGBUS. */
static bool is_sound(int file) {
    struct stat status;
    const int seals = fcntl(file, F_GET_SEALS);
    return seals >= 0 && (seals & F_SEAL_SHRINK) && fstat(file, &status) == 0 && status.st_uid == geteuid() &&
           status.st_size == sizeof(SharedTable);
}

static SharedTable *table_at(const char *process, int descriptor) {
    char path[64], target[64] = "";
    snprintf(path, sizeof path, "/proc/%s/fd/%d", process, descriptor);
    if (readlink(path, target, sizeof target - 1) < 0 || strcmp(target, "/memfd:" TABLE_NAME " (deleted)") != 0)
        return NULL;
    const int file = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file < 0) return NULL;
    SharedTable *table =
        is_sound(file) ? mmap(NULL, sizeof(SharedTable), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    return table == MAP_FAILED ? NULL : table;
}

SharedTable *cpuwhy_table_find(void) {
    if (getauxval(AT_SECURE)) return NULL; /* a set-user-ID program tells its caller nothing */
    char process[24] = "self";
    for (int generation = 0; generation < MOST_ANCESTORS; generation++) {
        const long parent = parent_of(process);
        if (parent <= 0) break;
        snprintf(process, sizeof process, "%ld", parent);
        for (int i = 0; i < TABLE_DESCRIPTORS; i++) {
            SharedTable *table = table_at(process, TABLE_FIRST_DESCRIPTOR + i);
            if (table) return table;
        }
    }
    return NULL;
}
