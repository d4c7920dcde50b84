/* Drawing the live view. */
#pragma once

#include "top/line.h"
#include "top/live/view.h"

void screen_draw(struct view *view);
void screen_draw_help(struct view *view);

/* The selected row's recent history, in at most `width` cells. */
void screen_add_history(struct line *line, const struct ledger *ledger,
                        const struct subject *subject, int width);
