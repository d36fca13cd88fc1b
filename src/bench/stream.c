#include "bench/stream.h"

#include "bench/chain.h"
#include "model/costs.h"

enum {
    PAGE_LINES = SMALL_PAGE_BYTES / LINE_BYTES,
    PIECE_LINES = 32768,   /* of all arrays: about 100 us from DRAM */
    L1_LINES = 1024,       /* so few come ten times as fast, and need longer pieces to hide the call and the clock */
    PIECE_CYCLES = 200000, /* of delays */
};

Traffic traffic_within(Mix mix, int vector_bytes, size_t bytes) {
    return (Traffic){.mix = mix,
                     .vector_bytes = vector_bytes,
                     .streams = 1,
                     .stride = LINE_BYTES,
                     .array_bytes = bytes / (mix.loads + mix.stores),
                     .read_arrays = mix.loads,
                     .write_arrays = mix.stores};
}

Traffic traffic_between(Mix mix, int vector_bytes, size_t bytes) {
    const int parts = MAX(mix.loads, mix.stores);
    Traffic traffic = traffic_within(mix, vector_bytes, bytes);
    traffic.array_bytes = bytes / parts;
    traffic.read_arrays = mix.loads ? parts : 0;
    traffic.write_arrays = mix.stores ? parts : 0;
    return traffic;
}

/* At the same offset in their pages, a load never follows a recent store to the same low address bits. */
static size_t array_spacing(const Traffic *traffic) {
    return (traffic->array_bytes + SMALL_PAGE_BYTES - 1) / SMALL_PAGE_BYTES * SMALL_PAGE_BYTES;
}

size_t traffic_extent(const Traffic *traffic) {
    return array_spacing(traffic) * (traffic->read_arrays + traffic->write_arrays);
}

static int64_t lines_of(const Traffic *traffic) {
    return (int64_t)traffic->array_bytes / traffic->stride / BURST_LINES * BURST_LINES;
}

bool traffic_fits(const Traffic *traffic) {
    return lines_of(traffic) >= (traffic->streams > 1 ? PAGE_LINES : BURST_LINES);
}

char *traffic_describe(const Traffic *traffic) {
    GString *text = g_string_new(kernel_extension(traffic->vector_bytes));
    if (traffic->streams > 1) g_string_append_printf(text, ", %d streams", traffic->streams);
    if (traffic->random) g_string_append(text, ", in random order");
    if (traffic->stride != LINE_BYTES) g_string_append_printf(text, ", a stride of %d", traffic->stride);
    if (traffic->prefetch) g_string_append(text, ", prefetched");
    if (traffic->mix.non_temporal) g_string_append(text, ", non-temporal");
    return g_string_free(text, false);
}

/* Prefetchers keep only so many lines in flight for one stream, so several streams get more. Their length spaces them
 * evenly over the sets of L1, at the price of under a page of each. */
static void lay_out_streams(Stream *stream) {
    const int streams = stream->traffic.streams, depth = PAGE_LINES / streams;
    const int64_t length = (lines_of(&stream->traffic) / streams - depth) / PAGE_LINES * PAGE_LINES + depth;
    int64_t *offsets = g_new(int64_t, PAGE_LINES);
    for (int i = 0; i < PAGE_LINES; i++) offsets[i] = (i % streams * length + i / streams) * LINE_BYTES;
    stream->row = (Sweep){.lines = PAGE_LINES, .row_step = depth * LINE_BYTES, .offsets = offsets};
    stream->rows = length / depth;
}

/* Rows are all of one length, so less than a row may be left over at the end. */
static void lay_out_rows(Stream *stream, int64_t longest, bool listed) {
    const Traffic *traffic = &stream->traffic;
    const int64_t lines = lines_of(traffic), fewest_rows = (lines + longest - 1) / longest;
    const int64_t length = lines / fewest_rows / BURST_LINES * BURST_LINES;
    int64_t *offsets = listed ? g_new(int64_t, length) : NULL;
    for (int64_t i = 0; listed && i < length; i++) offsets[i] = i * traffic->stride;
    if (listed && traffic->random) shuffle_offsets(offsets, length, traffic->stride, &(uint64_t){length});
    stream->row = (Sweep){.lines = length, .row_step = length * traffic->stride, .offsets = offsets};
    stream->rows = lines / length;
}

void stream_init(Stream *stream, const Traffic *traffic, char *memory, double place) {
    const bool listed = traffic->streams > 1 || traffic->random || traffic->stride != LINE_BYTES || traffic->delay > 0;
    *stream = (Stream){*traffic, memory,
                       kernel_find((KernelShape){traffic->vector_bytes, traffic->mix, listed, traffic->prefetch})};
    if (traffic->streams > 1)
        lay_out_streams(stream);
    else
        lay_out_rows(stream, traffic->random ? DEFAULT_WINDOW : listed ? PAGE_LINES : PIECE_LINES, listed);
    stream->row.delay = traffic->delay;
    stream->next_row = (int64_t)(place * stream->rows);
}

void stream_deinit(Stream *stream) {
    g_free((void *)stream->row.offsets);
    *stream = (Stream){0};
}

double stream_place(const Stream *stream) {
    return ratio(stream->next_row, stream->rows);
}

static char *array_at(const Stream *stream, int64_t array) {
    return stream->memory + array * array_spacing(&stream->traffic) + stream->next_row * stream->row.row_step;
}

static int64_t rows_in_a_piece(const Stream *stream) {
    const Traffic *traffic = &stream->traffic;
    const int arrays = MAX(traffic->mix.loads + traffic->mix.stores, 1);
    const int64_t piece = stream->rows * stream->row.lines * arrays <= L1_LINES ? 10 * PIECE_LINES : PIECE_LINES;
    const int64_t lines = MIN(piece / arrays, PIECE_CYCLES * BURST_LINES / MAX(traffic->delay, 1));
    return MAX(lines / stream->row.lines, 1);
}

Sweep stream_next(Stream *stream) {
    const Traffic *traffic = &stream->traffic;
    Sweep sweep = stream->row;
    for (int i = 0; i < traffic->mix.loads; i++)
        sweep.from[i] = array_at(stream, (stream->passes * traffic->mix.loads + i) % traffic->read_arrays);
    for (int i = 0; i < traffic->mix.stores; i++)
        sweep.to[i] =
            array_at(stream, traffic->read_arrays + (stream->passes * traffic->mix.stores + i) % traffic->write_arrays);
    sweep.rows = rows_in_a_piece(stream);
    if (stream->rows == 1)
        sweep.row_step = 0;
    else
        sweep.rows = MIN(sweep.rows, stream->rows - stream->next_row);
    stream->next_row = MIN(stream->next_row + sweep.rows, stream->rows) % stream->rows;
    stream->passes += stream->next_row == 0;
    return sweep;
}
