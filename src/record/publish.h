// Puts a finished profile in its place. The profile is written under a pending name, synced and
// then renamed, so a reader sees either a whole profile or none. An existing profile is replaced
// only on request.
#pragma once

#include "record/destination.h"

// The file is private until it is whole, and then appears at once. Success means that it and its
// name are on the disk, and would outlast a crash of the machine.
struct error *publish_profile(const struct profile *profile, const char *path, bool force);
// The same for a recording, whose spool it leaves alone. An error says where the run can still be
// had: in the spool if that is whole, and otherwise in a profile in $TMPDIR.
struct error *publish_recording(const struct destination *destination,
                                const struct profile *profile, bool spool_whole);
