/* A stream of snapshots as bytes that mean the same to every build and architecture.
 *
 * Numbers are unsigned LEB128, and a real number is its IEEE bits. A text is its length and bytes.
 *
 *   snapshot: "PMUS", version, 1 for a keyframe or else 0, sections
 *   section:  type, length in bytes of the rest, items, fields, mask of those that are texts,
 * values
 *
 * A reader skips the sections and the trailing fields that it does not know, so only a change of
 * meaning raises the version. The sections that describe columns, events and CPUs are only in a
 * keyframe, which comes first and whenever they change. Reading can begin at any keyframe. */
#pragma once

#include "snapshot/snapshot.h"

/* Starts zeroed. */
struct snapshot_encoder {
    struct bytes descriptions; /* as in the last keyframe */
};

void snapshot_encode(struct snapshot_encoder *encoder, const struct snapshot *snapshot,
                     struct bytes *out);
/* Frees its memory. The next snapshot, if any, is a keyframe. */
void snapshot_encoder_reset(struct snapshot_encoder *encoder);

/* Unless the bytes are a keyframe, `snapshot` must hold the one before them. Returns -EPROTO unless
 * the result is sound throughout, or -EPROTONOSUPPORT for a later version. */
int snapshot_decode(struct snapshot *snapshot, const char *bytes, size_t size);
