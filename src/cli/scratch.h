// The private copy of the current folder in which `tune --build` builds and runs.
//
// Builds store their own path, in CMake's cache and in programs. So every tree is built and run at
// one path, `work`, and is renamed to a place beside it while another has its turn. A tree holds
// the folder under its whole original path, so that a build which writes to ../bin stays inside
// too.
#pragma once

#include "cli/rerun.h"

// Declare it as `SCOPED(scratch_deinit) struct scratch_folder scratch = {0};`.
struct scratch_folder {
    struct rerun *rerun;
    const char *origin; // The user's folder, which is only read.
    const char *root;   // A temporary folder that holds all trees.
    const char *work;   // The tree that is in use.
    const char *copy;   // What stands for `origin` in it.
};

// Makes the first tree and enters it. Refuses a build command or a program that would reach the
// original from there, as far as that can be told without running them.
struct error *scratch_init(struct scratch_folder *scratch, struct rerun *rerun, const char *build);
// Goes back to the original folder, and removes all trees.
void scratch_deinit(struct scratch_folder *scratch);

// Copies a folder to a new path, with its times.
struct error *scratch_copy(struct scratch_folder *scratch, const char *from, const char *to);
// Makes all source files of the copy new, so that a build compiles them again.
void scratch_touch_sources(const struct scratch_folder *scratch);

// Whether a compiler is given this file itself, so that a build is sure to notice a change to it.
bool path_is_compiled(const char *path);
// The rest of a path that lies in the folder; else NULL.
const char *path_below(const char *path, const char *folder);
void folder_remove(const char *path);
