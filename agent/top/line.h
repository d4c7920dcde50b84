/* One line of text for a terminal, measured in cells. Whatever is added to it stays text. */
#pragma once

#include <stddef.h>

struct line {
    char text[8192];
    size_t length;
    int width;
};

/* Whether the locale has UTF-8. If not, lines hold ASCII alone. */
bool line_has_unicode(void);
#define GLYPH(unicode, ascii) (line_has_unicode() ? (unicode) : (ascii))

void line_clear(struct line *line);

/* Characters that cannot be shown, or that would steer the terminal, become '?'. */
void line_add(struct line *line, const char *text);
void line_format(struct line *line, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds at most `width` cells, with an ellipsis for what is left out of the end or the middle. */
void line_add_start(struct line *line, const char *text, int width);
void line_add_ends(struct line *line, const char *text, int width);

void line_add_right(struct line *line, const char *text, int width);
void line_pad_to(struct line *line, int width);
/* Cuts it to `width` cells, and drops the spaces at its end. */
void line_trim(struct line *line, int width);

int line_width_of(const char *text);
