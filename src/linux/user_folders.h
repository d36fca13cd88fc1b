/* GLib's functions for these print warnings for a user with no account and no HOME, as in a bare container. */
#pragma once

/* The caller frees both. */
char *home_folder(void);
char *cache_folder(void);
