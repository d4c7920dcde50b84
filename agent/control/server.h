/* The agent's end of the control socket. It never waits for a client. */
#pragma once

#include "control/protocol.h"

/* Carries out a command other than watch and drain. The server frees the answer. */
typedef int control_handler(void *context, const struct control_request *request, char **answer,
                            struct error *error);

struct control_server {
    int poll_fd; /* readable when control_server_attend has work; -1 without a socket */
    int listener;
    char *path;
    struct control_client *clients; /* oldest first */
    bool drain_wanted;
    control_handler *handler;
    void *context;
};

/* Set the handler and its context first. */
int control_server_open(struct control_server *server, const char *path, const char *group,
                        struct error *error);
void control_server_close(struct control_server *server);
void control_server_attend(struct control_server *server);

/* Call it after every drain. */
void control_server_publish(struct control_server *server, const struct snapshot *snapshot);
