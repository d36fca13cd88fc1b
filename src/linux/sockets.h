/* A process's sockets, from /proc. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

typedef struct {
    char local[56], peer[56]; /* "127.0.0.1:80", "[::1]:80" */
    int state;                /* TCP_, of <netinet/tcp.h> */
    uint64_t inode;           /* 0 once it has been closed, and until it is accepted */
} TcpSocket;

/* Every TcpSocket in the process's network namespace. The kernel walks all its buckets, which takes milliseconds. The
 * caller frees the array. */
GArray *tcp_sockets(pid_t pid);

/* "ESTABLISHED", "CLOSE_WAIT". */
const char *tcp_state_name(int state);

/* The inode of the TCP socket that a descriptor is open on, or 0. */
uint64_t tcp_socket_inode(pid_t tid, int descriptor);

/* Whether any of these descriptors is open on a Unix socket that listens. */
bool unix_socket_listens(pid_t tid, const GArray *descriptors);
