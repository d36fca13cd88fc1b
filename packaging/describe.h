/* Man pages and completions, made at build time from the same tables as the help. */
#pragma once

#include "cli/command.h"

/* With no command, the page for cpuwhy as a whole. */
void write_man_page(GString *page, const Command *command);

void write_bash_completion(GString *script);
void write_zsh_completion(GString *script);

/* What a shell should offer. */
typedef enum { OFFER_NOTHING, OFFER_FILES, OFFER_DIRECTORIES, OFFER_PROCESSES, OFFER_PROGRAMS, OFFER_WORDS } OfferKind;

typedef struct {
    OfferKind kind;
    const char *words; /* separated by spaces */
} Offer;

/* These go by what the help calls the value, or the words after the options. */
Offer offer_for_option(const Option *option);
Offer offer_for_operands(const Command *command);
