// Keeps a derived file as private as its sources. A `struct readers` describes who may read a file
// besides its owner; a profile or an export gets the readers that all of its sources have in
// common.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum reader_class { READERS_ALL, READERS_GROUP, READERS_OWNER };

// Zero stands for everyone.
struct readers {
    enum reader_class widest;
    gid_t group; // For READERS_GROUP.
};

// The users who may read the file and also search every folder above it.
struct readers readers_of_file(const char *path);
// The users who are in both sets.
struct readers readers_in_both(struct readers first, struct readers second);
// `mode` without the permissions that would admit anyone else to this open file.
mode_t readers_limit_mode(struct readers readers, int descriptor, mode_t mode);
// The mode for a file that was just created: what the umask allows, limited as above.
mode_t readers_new_mode(struct readers readers, int descriptor);
