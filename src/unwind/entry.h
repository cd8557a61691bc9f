// Finds and reads the entries of .eh_frame. An entry is a function's frame description (FDE)
// together with the common information (CIE) that it refers to. Its cursors borrow the module's
// tables. The bytes are not trusted: a malformed entry is reported as absent.
#pragma once

#include "unwind/cursor.h"

enum { INDEX_VERSION = 1, INDEX_ROW_ENCODING = POINTER_FROM_INDEX | POINTER_S32 };

// A row of .eh_frame_hdr. Both are relative to the start of that section.
struct index_row {
    int32_t function, entry;
};

struct unwind_entry {
    uint64_t start, size; // Of the code that it describes.
    uint64_t code_factor, data_factor;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool has_augmentation_data;
    bool signal_frame;
    struct cursor common_program, program;
};

// Addresses are those of the ELF file.
bool unwind_entry_find(const struct unwind_tables *tables, uint64_t address,
                       struct unwind_entry *entry);
// Reads the record at `records` and moves past it. False for a CIE and for a malformed record.
bool unwind_entry_read(struct cursor *records, struct unwind_entry *entry);
// Where the index says that .eh_frame starts; 0 if it is malformed.
uint64_t unwind_frames_address(const struct unwind_bytes *index);
