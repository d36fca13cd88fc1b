/* cause: nagle. The server writes the header and the body apart on a kept connection; fixed, TCP_NODELAY.
 * After https://github.com/openwrt/uhttpd/pull/34 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int listener, fixed;

static void *serve(void *unused) {
    int peer = accept(listener, NULL, NULL);
    setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &fixed, sizeof fixed);
    char request[256] = "", body[128];
    while (read(peer, request, sizeof request - 1) > 0) {
        long port = strtol(request + strlen("GET /port/"), NULL, 10);
        int size = snprintf(body, sizeof body, "{\"port\": %ld, \"packets\": %ld}\n", port, port * port * 977);
        dprintf(peer, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n", size); /* HERE */
        if (write(peer, body, size) != size) break;                           /* HERE */
    }
    close(peer);
    return unused;
}

int main(int argc, char **argv) {
    fixed = argc > 1 && !strcmp(argv[1], "fixed");
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *name = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, name, size) || listen(listener, 1) || getsockname(listener, name, &size)) return 1;
    pthread_t server;
    pthread_create(&server, NULL, serve, NULL);
    int client = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(client, name, size)) return 1;
    FILE *replies = fdopen(client, "r");
    long packets = 0;
    for (int port = 1; port <= 24; port++) {
        dprintf(client, "GET /port/%d HTTP/1.1\r\n\r\n", port);
        char line[128] = "";
        while (line[0] != '{')
            if (!fgets(line, sizeof line, replies)) return 1; /* HERE */
        packets += strtol(strrchr(line, ':') + 1, NULL, 10);
    }
    fclose(replies);
    pthread_join(server, NULL);
    printf("%ld packets\n", packets);
    return 0;
}
