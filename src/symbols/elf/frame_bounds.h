// The bounds of functions as .eh_frame gives them, which stripping leaves in place.
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/ranges.h"

void frame_bounds_read(const struct elf_file *file, struct ranges *ret);
