#include "linux/sockets.h"

#include "linux/sysroot.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

/* The kernel prints an address as one or four 32-bit words, each in this machine's byte order. */
static void spell_endpoint(const char *hex, unsigned port, char *text, size_t size) {
    struct in6_addr address = {0};
    uint32_t *words = address.s6_addr32;
    const int count = sscanf(hex, "%8x%8x%8x%8x", &words[0], &words[1], &words[2], &words[3]);
    const bool mapped = count > 1 && IN6_IS_ADDR_V4MAPPED(&address), six = count > 1 && !mapped;
    char name[INET6_ADDRSTRLEN];
    inet_ntop(six ? AF_INET6 : AF_INET, mapped ? &words[3] : words, name, sizeof name);
    g_snprintf(text, size, six ? "[%s]:%u" : "%s:%u", name, port);
}

static bool parse_socket(const char *line, TcpSocket *socket) {
    char local[33], peer[33];
    unsigned local_port, peer_port, state;
    if (sscanf(line, "%*d: %32[0-9A-F]:%x %32[0-9A-F]:%x %x %*s %*s %*s %*s %*s %" SCNu64, local, &local_port, peer,
               &peer_port, &state, &socket->inode) != 6)
        return false;
    socket->state = (int)state;
    spell_endpoint(local, local_port, socket->local, sizeof socket->local);
    spell_endpoint(peer, peer_port, socket->peer, sizeof socket->peer);
    return true;
}

GArray *tcp_sockets(pid_t pid) {
    GArray *sockets = g_array_new(false, false, sizeof(TcpSocket));
    for (const char *const *table = (const char *[]){"tcp", "tcp6", NULL}; *table; table++) {
        g_autofree char *text = sysroot_read("/proc/%d/net/%s", pid, *table);
        char *rest = text;
        TcpSocket socket;
        for (const char *line; (line = strsep(&rest, "\n"));)
            if (parse_socket(line, &socket)) g_array_append_val(sockets, socket);
    }
    return sockets;
}

const char *tcp_state_name(int state) {
    static const char *const names[] = {NULL,        "ESTABLISHED", "SYN_SENT",   "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2",
                                        "TIME_WAIT", "CLOSE",       "CLOSE_WAIT", "LAST_ACK", "LISTEN",    "CLOSING"};
    return state > 0 && state < (int)G_N_ELEMENTS(names) ? names[state] : NULL;
}

static uint64_t socket_inode(pid_t tid, int descriptor) {
    g_autofree char *link = sysroot_read_link("/proc/%d/fd/%d", tid, descriptor);
    uint64_t inode;
    return link && sscanf(link, "socket:[%" SCNu64, &inode) == 1 ? inode : 0;
}

/* A row has the flags, of which only __SO_ACCEPTCON is shown, and then the type, the state and the inode. */
bool unix_socket_listens(pid_t tid, const GArray *descriptors) {
    g_autoptr(GHashTable) inodes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < descriptors->len; i++) {
        const uint64_t inode = socket_inode(tid, g_array_index(descriptors, int, i));
        if (inode) g_hash_table_add(inodes, (void *)inode);
    }
    g_autofree char *table = g_hash_table_size(inodes) ? sysroot_read("/proc/%d/net/unix", tid) : NULL;
    uint64_t inode = 0;
    for (const char *at = table; at && (at = strstr(at, " 00010000 ")); at++)
        if (sscanf(at, "%*x %*x %*x %" SCNu64, &inode) == 1 && g_hash_table_contains(inodes, (void *)inode))
            return true;
    return false;
}

uint64_t tcp_socket_inode(pid_t tid, int descriptor) {
    const uint64_t inode = socket_inode(tid, descriptor);
    if (!inode) return 0;
    g_autofree char *path = sysroot_path("/proc/%d/fd/%d", tid, descriptor);
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return g_str_has_prefix(protocol, "TCP") ? inode : 0;
}
