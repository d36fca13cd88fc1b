#include "process/tcp_peers.h"

#include "linux/clock.h"
#include "linux/sysroot.h"

#include <netinet/tcp.h>
#include <string.h>

#define WATCH_INTERVAL_S 0.1
#define STUCK_S 0.2    /* longer than most round trips */
#define FRESH_S 0.1    /* for the state of a settled connection */
#define COST_SHARE 0.1 /* of one CPU, for each of finding and watching */
#define MOST_CREDIT_S 0.1

/* A network namespace. */
typedef struct {
    GArray *sockets;      /* TcpSocket */
    GHashTable *by_inode; /* into those */
    double read_s;
    GHashTable *known; /* Connection, by its two ends */
    GHashTable *owned; /* during a watch: the process that holds each inode */
    pid_t member;      /* and any process that is in it */
} Network;

typedef struct {
    TcpSocket socket;
    pid_t pid;
    double since_s, seen_s; /* in that state */
} Connection;

struct Connections {
    GHashTable *networks; /* by name */
    double credit_s, topped_up_s, next_watch_s;
    StuckHandler on_stuck;
    void *context;
};

static void network_destroy(void *item) {
    Network *network = item;
    g_clear_pointer(&network->sockets, g_array_unref);
    g_hash_table_unref(network->by_inode);
    g_hash_table_unref(network->known);
    g_hash_table_unref(network->owned);
    g_free(network);
}

Connections *connections_create(StuckHandler on_stuck, void *context) {
    const Connections connections = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, network_destroy),
                                     .on_stuck = on_stuck, .context = context};
    return g_memdup2(&connections, sizeof connections);
}

static void report_if_stuck(const Connections *connections, Connection *connection) {
    TcpSocket *socket = &connection->socket;
    const StuckSocket stuck = {connection->pid, socket->local, socket->peer, (char *)tcp_state_name(socket->state),
                               connection->seen_s - connection->since_s};
    if ((socket->state == TCP_CLOSE_WAIT || socket->state == TCP_FIN_WAIT2) && stuck.seconds >= STUCK_S)
        connections->on_stuck(connections->context, &stuck);
}

static void forget_unseen(const Connections *connections, Network *network, double since_s) {
    Connection *connection;
    for (GHashTableIter each = iterator_over(network->known);
         g_hash_table_iter_next(&each, NULL, (void **)&connection);) {
        if (connection->seen_s >= since_s) continue;
        report_if_stuck(connections, connection);
        g_hash_table_iter_remove(&each);
    }
}

void connections_destroy(Connections *connections) {
    FOR_EACH_VALUE (Network, network, connections->networks) forget_unseen(connections, network, INFINITY);
    g_hash_table_unref(connections->networks);
    g_free(connections);
}

/* NULL once the process has ended. */
static Network *network_of(Connections *connections, pid_t pid) {
    g_autofree char *name = sysroot_read_link("/proc/%d/ns/net", pid);
    Network *network = name ? g_hash_table_lookup(connections->networks, name) : NULL;
    if (network || !name) return network;
    network = g_new(Network, 1);
    *network = (Network){.by_inode = g_hash_table_new(NULL, NULL),
                         .known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .owned = g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(connections->networks, g_steal_pointer(&name), network);
    return network;
}

static void read_sockets(Network *network, pid_t pid) {
    g_clear_pointer(&network->sockets, g_array_unref);
    g_hash_table_remove_all(network->by_inode);
    network->sockets = tcp_sockets(pid);
    network->read_s = now_s();
    for (guint i = 0; i < network->sockets->len; i++) {
        TcpSocket *socket = &g_array_index(network->sockets, TcpSocket, i);
        g_hash_table_insert(network->by_inode, (void *)socket->inode, socket);
    }
}

/* A `pid` of 0 only updates one that is known: a socket that has been closed has no inode to tell whose it was. */
static void note(const Connections *connections, Network *network, const TcpSocket *socket, pid_t pid) {
    g_autofree char *ends = g_strjoin(" ", socket->local, socket->peer, NULL);
    Connection *connection = g_hash_table_lookup(network->known, ends);
    if (!connection && !pid) return;
    if (!connection) g_hash_table_insert(network->known, g_steal_pointer(&ends), connection = g_new0(Connection, 1));
    if (connection->socket.state != socket->state) {
        report_if_stuck(connections, connection);
        *connection = (Connection){*socket, pid ?: connection->pid, network->read_s};
    }
    connection->seen_s = network->read_s;
}

static const TcpSocket *find_in(Connections *connections, Network *network, pid_t pid, uint64_t inode) {
    const double now = now_s(), spent_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    const double share = connections->on_stuck ? COST_SHARE : COST_SHARE / 20;
    connections->credit_s =
        fmin(connections->credit_s + share * (now - connections->topped_up_s), MOST_CREDIT_S * share / COST_SHARE);
    connections->topped_up_s = now;
    const TcpSocket *socket = g_hash_table_lookup(network->by_inode, (void *)inode);
    if ((!socket || socket->state == TCP_SYN_SENT || (connections->on_stuck && now - network->read_s > FRESH_S)) &&
        connections->credit_s > 0) {
        read_sockets(network, pid);
        connections->credit_s -= clock_seconds(CLOCK_THREAD_CPUTIME_ID) - spent_s;
        socket = g_hash_table_lookup(network->by_inode, (void *)inode);
    }
    if (socket && connections->on_stuck) note(connections, network, socket, pid);
    return socket;
}

const TcpSocket *connections_find(Connections *connections, pid_t pid, uint64_t inode) {
    Network *network = network_of(connections, pid);
    return network ? find_in(connections, network, pid, inode) : NULL;
}

bool connections_is_inbound(Connections *connections, pid_t pid, uint64_t inode) {
    Network *network = network_of(connections, pid);
    const TcpSocket *socket = network ? find_in(connections, network, pid, inode) : NULL;
    for (guint i = 0; socket && i < network->sockets->len; i++) {
        const TcpSocket *listener = &g_array_index(network->sockets, TcpSocket, i);
        if (listener->state == TCP_LISTEN && g_str_equal(strrchr(listener->local, ':'), strrchr(socket->local, ':')))
            return true;
    }
    return false;
}

static void find_owned(Connections *connections, pid_t pid) {
    Network *network = network_of(connections, pid);
    if (!network) return;
    network->member = pid;
    g_autoptr(GPtrArray) descriptors = sysroot_list("/proc/%d/fd", pid);
    FOR_EACH (const char, descriptor, descriptors) {
        const uint64_t inode = tcp_socket_inode(pid, (int)g_ascii_strtoll(descriptor, NULL, 10));
        if (inode) g_hash_table_insert(network->owned, (void *)inode, GINT_TO_POINTER(pid));
    }
}

/* "127.0.0.1:80", or ":80" for a listener on every address. */
static const char *listening_at(const TcpSocket *listener) {
    const bool everywhere = g_str_has_prefix(listener->local, "0.0.0.0:") || g_str_has_prefix(listener->local, "[::]:");
    return everywhere ? strrchr(listener->local, ':') : listener->local;
}

/* A socket that has no inode is the program's if it came through one of its listeners, which are listed first. */
static void watch_network(const Connections *connections, Network *network) {
    if (now_s() - network->read_s > WATCH_INTERVAL_S / 2) read_sockets(network, network->member);
    g_autoptr(GHashTable) listeners = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < network->sockets->len; i++) {
        const TcpSocket *socket = &g_array_index(network->sockets, TcpSocket, i);
        void *owner = socket->inode ? g_hash_table_lookup(network->owned, (void *)socket->inode)
                                    : g_hash_table_lookup(listeners, socket->local) ?: g_hash_table_lookup(listeners, strrchr(socket->local, ':'));
        if (owner && socket->state == TCP_LISTEN) g_hash_table_insert(listeners, (void *)listening_at(socket), owner);
        if (socket->state != TCP_TIME_WAIT) note(connections, network, socket, GPOINTER_TO_INT(owner));
    }
    forget_unseen(connections, network, network->read_s);
}

void connections_watch(Connections *connections, const Program *program) {
    if (now_s() < connections->next_watch_s) return;
    const double spent_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    FOR_EACH_VALUE (const Process, process, program->processes) find_owned(connections, process->pid);
    FOR_EACH_VALUE (Network, network, connections->networks) {
        if (network->member && g_hash_table_size(network->owned) + g_hash_table_size(network->known))
            watch_network(connections, network);
        g_hash_table_remove_all(network->owned);
        network->member = 0;
    }
    connections->next_watch_s =
        now_s() + fmax(WATCH_INTERVAL_S, (clock_seconds(CLOCK_THREAD_CPUTIME_ID) - spent_s) / COST_SHARE);
}
