// Finds the mapped ELF file that holds an address in another process.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Gives the file's path, which the caller frees, and the address of its ELF header.
// NULL if the address is in no file's code and not in the vDSO.
char *maps_find_code(pid_t tid, uint64_t address, uint64_t *header_address);
// /proc marks the paths of files that have been deleted.
void path_drop_deletion_mark(char *path);
