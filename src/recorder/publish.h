// Puts a finished profile in its place. An existing one is replaced only on request, and only by a
// whole one.
#pragma once

#include "recorder/destination.h"

// The file is private until it is whole, and then appears at once.
struct error *publish_profile(const struct profile *profile, const char *path, bool force);
// Writes the profile and removes the spool. If the disk is too full for all of it, writes the part
// that fits and adds a warning to `profile`. If nothing can be written, the error says where the
// run is.
struct error *publish_recording(struct destination *destination, struct profile *profile,
                                bool spool_whole);
