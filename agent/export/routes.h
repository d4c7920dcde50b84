/* What each HTTP request is answered with. */
#pragma once

#include "export/page_client.h"
#include "export/secrets.h"

/* For a request whose head has been read. Queues a refusal if it is of a kind that we do not take.
 */
void routes_screen(struct MHD_Connection *connection, const char *method);

enum MHD_Result routes_answer(struct MHD_Connection *connection, const char *path,
                              struct page_client *pages, const struct secrets *secrets);
