// Linked into a program, this makes it look as if it held Go's runtime.
#include <elf.h>

__attribute__((used, section(".note.go.buildid"), aligned(4))) static const struct {
    Elf64_Nhdr header;
    char owner[4], id[4];
} note = {{4, 4, 4}, "Go", "any"};
