/* Where the program hands out work, spins at barriers and waits for replies. */
#include "profile/stack_reading.h"
#include "profile/summary.h"
#include "symbols/tail_calls.h"

#include <string.h>

#define SERVER_WAIT_S 0.0002 /* a stream's pieces come faster than this */

static bool sends(const Aggregator *aggregator, pid_t tid) {
    FOR_EACH_VALUE (const Activity, activity, aggregator->activities) {
        if (activity->kind != ACTIVITY_CALLING || !activity->name || !activity->target || *activity->target == '/' ||
            !(strstr(activity->name, "write") || strstr(activity->name, "send")))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(activity->threads); i++)
            if (activity->threads[i] == tid) return true;
    }
    return false;
}

/* Both ends of a pair of pipes wait as often as each other, and the client is taken to be the main thread. */
static double rank_as_client(const Stack *stack) {
    return stack->replies * (stack->by_main ? 4 : 1);
}

static void describe_replies(const Aggregator *aggregator, const Stack *client, Profile *profile) {
    const bool is_slow_server = client->from_server && client->reply_s > SERVER_WAIT_S * client->replies;
    if (!is_slow_server && !sends(aggregator, client->receiver)) return;
    profile->reply_wait = place_of_calls(client->frames, client->depth);
    g_autoptr(StackReader) reader = stack_reader_create();
    const char *line = stack_read(reader, client)->key;
    FOR_EACH_VALUE (const Stack, stack, aggregator->stacks)
        if (stack->replies > 0 && stack_read(reader, stack)->key == line)
            profile->replies += stack->replies, profile->reply_wait_s += stack->reply_s;
}

void summarise_purposes(const Aggregator *aggregator, Profile *profile) {
    const Stack *joining = NULL, *client = NULL;
    FOR_EACH_VALUE (const Stack, stack, aggregator->stacks) {
        if (stack->joining_s > (joining ? joining->joining_s : 0)) joining = stack;
        if (rank_as_client(stack) > (client ? rank_as_client(client) : 0)) client = stack;
        profile->uses_openmp |= (stack->roles & ROLE_OPENMP) != 0;
        profile->barrier_s += stack->roles & ROLE_BARRIER ? stack->seconds : 0;
    }
    if (joining) profile->main_wait = place_of_calls(joining->frames, joining->depth);
    if (client) describe_replies(aggregator, client, profile);
}
