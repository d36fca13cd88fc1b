/* One table for each record of the Run says how to create it, free it, and turn it to and from JSON.
 *
 *     SCHEMA(cache_schema, Cache, FIELD(Cache, name), MAYBE(Cache, ways), LIST(Cache, users, cpu_schema));
 *
 * A member's name is its JSON key. Readers skip keys that they do not know and default those that are absent, so a
 * field can be added without a new format version. */
#pragma once

#include "base/base.h"

#include <jansson.h>
#include <stddef.h>

#define JSON_MAX_VALUES 3000000
#define JSON_MAX_TEXT_BYTES MIB
#define FEW_ENTRIES 2000
#define JSON_MAX_INTEGER (INT64_C(1) << 62) /* either way, so that any can be negated */

typedef enum {
    FIELD_BOOL,     /* bool */
    FIELD_INTEGER,  /* int64_t */
    FIELD_ADDRESS,  /* uint64_t, as a hex string: JSON readers lose bits past 53 */
    FIELD_REAL,     /* double */
    FIELD_TEXT,     /* char *, owned; may be NULL unless the field is required */
    FIELD_TEXTS,    /* GPtrArray of owned strings */
    FIELD_REALS,    /* GArray of double */
    FIELD_CHOICE,   /* an enum, written by name */
    FIELD_RECORD,   /* an embedded struct */
    FIELD_OPTIONAL, /* an owned pointer to a struct, or NULL */
    FIELD_LIST,     /* GPtrArray of owned structs */
    FIELD_MAP,      /* the same, written as an object keyed by each struct's first field, which is text */
} FieldKind;

typedef struct Schema Schema;

typedef struct {
    const char *name;
    FieldKind kind;
    size_t offset;
    bool maybe;    /* a number that starts as UNKNOWN or NAN, not as 0 */
    bool exact;    /* a real that keeps all its digits; others keep six */
    bool required; /* a document without it is damaged */
    bool few;      /* a list whose entries are searched for one another, so a document may have only FEW_ENTRIES */
    const Schema *schema;
    const char *const *choices; /* indexed by the enum, and ended by NULL */
} Field;

struct Schema {
    size_t size;
    const Field *fields; /* ended by a field with no name */
    GDestroyNotify destroy;
};

// clang-format off
#define FIELD_KIND(member) _Generic((member), bool: FIELD_BOOL, int64_t: FIELD_INTEGER, uint64_t: FIELD_ADDRESS, \
                                    double: FIELD_REAL, char *: FIELD_TEXT, GPtrArray *: FIELD_TEXTS, GArray *: FIELD_REALS)
#define FIELD_WITH(Type, member, ...) {.name = #member, .offset = offsetof(Type, member), __VA_ARGS__}
#define FIELD(Type, member, ...) FIELD_WITH(Type, member, .kind = FIELD_KIND(((Type *)0)->member), __VA_ARGS__)
#define REQUIRED(Type, member) FIELD_WITH(Type, member, .kind = FIELD_KIND(((Type *)0)->member), .required = true)
#define MAYBE(Type, member) FIELD_WITH(Type, member, .kind = FIELD_KIND(((Type *)0)->member), .maybe = true)
#define EXACT(Type, member) FIELD_WITH(Type, member, .kind = FIELD_REAL, .maybe = true, .exact = true)
#define CHOICE(Type, member, names) FIELD_WITH(Type, member, .kind = FIELD_CHOICE, .choices = (names))
#define RECORD(Type, member, of) FIELD_WITH(Type, member, .kind = FIELD_RECORD, .schema = &(of))
#define OPTIONAL(Type, member, of) FIELD_WITH(Type, member, .kind = FIELD_OPTIONAL, .schema = &(of))
#define LIST(Type, member, of, ...) FIELD_WITH(Type, member, .kind = FIELD_LIST, .schema = &(of), __VA_ARGS__)
#define MAP(Type, member, of, ...) FIELD_WITH(Type, member, .kind = FIELD_MAP, .schema = &(of), __VA_ARGS__)
#define FEW .few = true /* as the last argument of FIELD, LIST or MAP */

#define SCHEMA(name, Type, ...)                                  \
    extern const Schema name;                                    \
    static void name##_destroy(void *record) {                   \
        schema_destroy(&(name), record);                         \
    }                                                            \
    static const Field name##_fields[] = {__VA_ARGS__, {0}};     \
    const Schema name = {sizeof(Type), name##_fields, name##_destroy}
// clang-format on

/* A record with its defaults; its lists exist and are empty. */
void *schema_create(const Schema *schema);
void schema_destroy(const Schema *schema, void *record);

/* Creates a record at the end of a list, which owns it. */
void *schema_append(GPtrArray *list, const Schema *schema);

/* A deep copy; NULL for NULL. */
void *schema_copy(const Schema *schema, const void *record);

json_t *schema_to_json(const Schema *schema, const void *record);

/* NULL when the text is not JSON, or is past JSON_MAX_VALUES or JSON_MAX_TEXT_BYTES. */
json_t *json_from_text(const char *text, size_t length, GError **error);

/* NULL on failure, with the path of the offending value in the message. Fields that are left to their defaults
 * count towards JSON_MAX_VALUES. */
void *schema_from_json(const Schema *schema, json_t *json, GError **error);

/* Appends formatted text to a list of strings. */
void texts_add(GPtrArray *texts, const char *format, ...) G_GNUC_PRINTF(2, 3);
