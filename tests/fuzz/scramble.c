/* Changes a Run by its schema, so that it still opens: any field of any record, even one that no seed has. */
#include "fuzz.h"

#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

typedef struct {
    GRand *random;
    double chance; /* that a field changes */
    int depth;     /* of the records that are being invented */
} Scrambler;

static const int64_t integers[] = {
    0, 1, 2, 3, 8, 64, 4096, 1 << 30, INT64_C(1) << 32, -2, -64, JSON_MAX_INTEGER, -JSON_MAX_INTEGER};
static const double reals[] = {0, 1e-300, 1e-9, 0.01, 0.3, 0.5, 1, 2, 50, 1e6, 3e9, 1e19, 1e308, -1, -1e308};
static const char *const texts[] = {"",    "a",  "0-3",     "-1",        "0-99999999",    "cycles", "instructions",
                                    "L1d", "L3", "%s%n",    "\033[2J\r", "cpu_atom/ipc/", "\u6f22", "<b>&\"\n",
                                    "ipc", "on", "divider", "share",     "task-clock",    "AAB.",   "smt"};

static void scramble(Scrambler *scrambler, const Schema *schema, json_t *record);
static json_t *invent(Scrambler *scrambler, const Field *field);

static json_t *invent_record(Scrambler *scrambler, const Schema *schema) {
    json_t *record = json_object();
    scrambler->depth++;
    for (const Field *field = schema->fields; field->name; field++)
        if (field->required || g_rand_int_range(scrambler->random, 0, 4))
            json_object_set_new(record, field->name, invent(scrambler, field));
    scrambler->depth--;
    return record;
}

static json_t *invent_list(Scrambler *scrambler, const Field *field) {
    json_t *list = field->kind == FIELD_MAP ? json_object() : json_array();
    for (int left = g_rand_int_range(scrambler->random, 0, MAX(1, 4 - scrambler->depth)); left > 0; left--) {
        json_t *item = field->schema
                           ? invent_record(scrambler, field->schema)
                           : invent(scrambler, &(Field){.kind = field->kind == FIELD_TEXTS ? FIELD_TEXT : FIELD_REAL});
        if (field->kind == FIELD_MAP)
            json_object_set_new(list, PICK(scrambler->random, texts), item);
        else
            json_array_append_new(list, item);
    }
    return list;
}

static json_t *invent(Scrambler *scrambler, const Field *field) {
    GRand *random = scrambler->random;
    switch (field->kind) {
    case FIELD_BOOL: return json_boolean(g_rand_boolean(random));
    case FIELD_INTEGER: return json_integer(PICK(random, integers));
    case FIELD_ADDRESS: return json_sprintf("0x%llx", (unsigned long long)PICK(random, integers));
    case FIELD_REAL: return json_real(PICK(random, reals));
    case FIELD_TEXT: return json_string(PICK(random, texts));
    case FIELD_CHOICE:
        return json_string(field->choices[g_rand_int_range(random, 0, g_strv_length((char **)field->choices))]);
    case FIELD_RECORD:
    case FIELD_OPTIONAL: return invent_record(scrambler, field->schema);
    default: return invent_list(scrambler, field);
    }
}

static void scramble_within(Scrambler *scrambler, const Field *field, json_t *value) {
    const char *key;
    json_t *item;
    size_t i;
    if (field->kind == FIELD_MAP) {
        json_object_foreach (value, key, item) scramble(scrambler, field->schema, item);
    } else if (field->kind == FIELD_LIST) {
        json_array_foreach (value, i, item) scramble(scrambler, field->schema, item);
    } else if (field->schema) {
        scramble(scrambler, field->schema, value);
    }
}

static void scramble(Scrambler *scrambler, const Schema *schema, json_t *record) {
    for (const Field *field = schema->fields; field->name && json_is_object(record); field++) {
        if (g_rand_double(scrambler->random) >= scrambler->chance || g_str_equal(field->name, "format"))
            scramble_within(scrambler, field, json_object_get(record, field->name));
        else if (field->required || g_rand_int_range(scrambler->random, 0, 4))
            json_object_set_new(record, field->name, invent(scrambler, field));
        else
            json_object_del(record, field->name);
    }
}

void mutate_run(GString *text, GRand *random) {
    json_auto_t *document = g_rand_int_range(random, 0, 4) ? json_loads(text->str, 0, NULL) : NULL;
    if (!json_is_object(document)) return mutate(text, random);
    scramble(&(Scrambler){random, PICK(random, ((double[]){0.002, 0.01, 0.03, 0.1}))}, &run_schema, document);
    g_autofree char *changed = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(6));
    g_string_assign(text, changed);
}
