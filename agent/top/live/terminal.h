/* Takes over the terminal, and gives it back however the program ends. */
#pragma once

#include "base/error.h"
#include "top/line.h"

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_WARNING,
    STYLE_GRAPH,
    STYLE_HEADING,
    STYLE_CHOSEN,
    STYLE_COUNT,
};

/* Keys that are not characters, which are positive. */
enum key {
    PRESS_NONE = 0,
    PRESS_UP = -1,
    PRESS_DOWN = -2,
    PRESS_LEFT = -3,
    PRESS_RIGHT = -4,
    PRESS_PAGE_UP = -5,
    PRESS_PAGE_DOWN = -6,
    PRESS_HOME = -7,
    PRESS_END = -8,
    PRESS_BACK_TAB = -9,
    PRESS_ERASE = -10,
    PRESS_OTHER = -11, /* also a change of size */
    PRESS_ESCAPE = 27,
};

/* Fails if there is no terminal that could be opened. */
int terminal_check(struct error *error);
int terminal_open(struct error *error);
/* Also prints the messages that were held back. */
void terminal_close(void);

/* The signal that asks us to end, or 0. */
int terminal_ending_signal(void);
/* Does not wait. Text comes as UTF-8, a byte at a time. */
int terminal_read_key(void);

int terminal_width(void);
int terminal_height(void);

void terminal_begin_drawing(void);
/* The style covers the screen's whole width. */
void terminal_draw(int y, struct line *line, enum style style);
void terminal_restyle(int y, int x, int width, enum style style);
void terminal_end_drawing(void);
