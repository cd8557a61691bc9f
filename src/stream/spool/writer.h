// Appends records to a spool.
#pragma once

#include "protocol/records.h"

struct spool_writer;

// `descriptor` is an empty file, and stays the caller's.
struct spool_writer *spool_writer_create(int descriptor);
void spool_writer_destroy(struct spool_writer *writer); // Accepts NULL.

void spool_append(struct spool_writer *writer, const struct record *record);

enum { SPOOL_ROOM_USED = -1 }; // The spool has taken its share of the disk's free space.

// Gives 0, SPOOL_ROOM_USED, or the errno of the first write that failed. Nothing is written after
// a failure. Allocates nothing.
int spool_flush(struct spool_writer *writer);
