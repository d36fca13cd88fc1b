/* The program's TCP connections: who is at the other end, and which are stuck closing. The kernel's table is dear to
 * read, so it is read only for a program that has TCP sockets, and within a budget. */
#pragma once

#include "linux/sockets.h"
#include "model/off_cpu.h"
#include "process/process_table.h"

typedef struct Connections Connections;

typedef void (*StuckHandler)(void *context, const StuckSocket *socket);

/* A socket is reported once it has left its closing state, or when the Connections are destroyed. With no
 * handler, states are not kept up to date, and the table is read far less often. */
Connections *connections_create(StuckHandler on_stuck, void *context);
void connections_destroy(Connections *connections);

/* One of a process's own sockets, or NULL. Valid until the next call. */
const TcpSocket *connections_find(Connections *connections, pid_t pid, uint64_t inode);

/* Whether such a socket listens, or came from one that does. */
bool connections_is_inbound(Connections *connections, pid_t pid, uint64_t inode);

/* Looks over all the program's sockets, if that is due. */
void connections_watch(Connections *connections, const Program *program);
