/* Frames as text. A limit of 0 prints every row. */
#pragma once

#include <stdio.h>

#include "top/frame.h"

void print_table(FILE *out, const struct frame *frame, uint64_t limit);
void print_json(FILE *out, const struct frame *frame, uint64_t limit);
