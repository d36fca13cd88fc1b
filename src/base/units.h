/* Figures as people read them. The text is returned by value, so it can be an argument and needs no freeing:
 *
 *     texts_add(notes, "It holds %s.", format_bytes(size).text); */
#pragma once

typedef struct {
    char text[40];
} Formatted;

/* From now on, counts have no commas between their thousands. */
void units_stop_grouping(void);

Formatted format_count(double count);     /* 4,096 */
Formatted format_rounded(double count);   /* 0.25, 12.5, 980, 1,200, 4.1 million */
Formatted format_bytes(double bytes);     /* 8 bytes, 32 KiB, 1.5 GiB */
Formatted format_seconds(double seconds); /* 120 ns, 35.2 ms, 2.14 s */
