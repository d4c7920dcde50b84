/* The three standard streams. */
#pragma once

/* Call first. Fills each closed one's descriptor, which the next file to be opened would take,
 * with one that fails in the same way and that exec closes again. */
void streams_reserve(void);
