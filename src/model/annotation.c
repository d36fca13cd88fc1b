#include "model/annotation.h"

SCHEMA(listed_instruction_schema, ListedInstruction, FIELD(ListedInstruction, offset),
       REQUIRED(ListedInstruction, text), FIELD(ListedInstruction, refers_to), FIELD(ListedInstruction, share),
       MAYBE(ListedInstruction, sampled_share), FIELD(ListedInstruction, target), FIELD(ListedInstruction, closes_loop),
       OPTIONAL(ListedInstruction, where, place_schema), FIELD(ListedInstruction, notes));

SCHEMA(annotation_schema, Annotation, OPTIONAL(Annotation, where, place_schema), FIELD(Annotation, event),
       FIELD(Annotation, share), MAYBE(Annotation, samples), CHOICE(Annotation, source, source_names),
       FIELD(Annotation, moved), LIST(Annotation, instructions, listed_instruction_schema));
