#include "unwind/entry.h"

static struct cursor take_record(struct cursor *records)
{
    uint64_t length = cursor_unsigned(records, 4);
    if (length == UINT32_MAX)
        length = cursor_unsigned(records, 8);
    return cursor_take(records, length);
}

// Each letter of a CIE's augmentation string after the 'z' announces one item of `data`.
static bool read_augmentation(struct cursor letters, struct cursor data, struct unwind_entry *entry)
{
    for (uint8_t letter; (letter = cursor_byte(&letters));) {
        switch (letter) {
        case 'R':
            entry->pointer_encoding = cursor_byte(&data);
            break;
        case 'P': // The personality routine.
            cursor_pointer(&data, cursor_byte(&data) & POINTER_FORMAT);
            break;
        case 'L': // The encoding of exception tables.
            cursor_byte(&data);
            break;
        case 'S':
            entry->signal_frame = true;
            break;
        case 'B': // aarch64: return addresses are signed with the B key.
        case 'G': // aarch64: the frame's memory is tagged.
            break;
        default:
            return false;
        }
    }
    return !data.failed;
}

static bool read_common_part(struct cursor records, struct unwind_entry *entry)
{
    struct cursor record = take_record(&records);
    uint64_t identifier = cursor_unsigned(&record, 4);
    uint8_t version = cursor_byte(&record);
    if (identifier != 0 || (version != 1 && version != 3 && version != 4))
        return false;
    struct cursor letters = record;
    while (cursor_byte(&record))
        continue;
    if (version == 4)
        cursor_skip(&record, 2); // The sizes of addresses and segment selectors.
    entry->code_factor = cursor_uleb(&record);
    entry->data_factor = cursor_sleb(&record);
    entry->return_column = version == 1 ? cursor_byte(&record) : cursor_uleb(&record);
    entry->pointer_encoding = POINTER_NATIVE;
    entry->signal_frame = false;

    uint8_t first_letter = cursor_byte(&letters);
    entry->has_augmentation_data = first_letter == 'z';
    if (entry->has_augmentation_data) {
        if (!read_augmentation(letters, cursor_take(&record, cursor_uleb(&record)), entry))
            return false;
    } else if (first_letter) {
        return false;
    }
    entry->common_program = record;
    return !record.failed;
}

bool unwind_entry_read(struct cursor *records, struct unwind_entry *entry)
{
    struct cursor record = take_record(records);
    uint64_t here = cursor_address(&record);
    uint64_t distance = cursor_unsigned(&record, 4);
    if (distance == 0 || !read_common_part(cursor_at(record.source, here - distance), entry))
        return false;
    entry->start = cursor_pointer(&record, entry->pointer_encoding);
    entry->size = cursor_pointer(&record, entry->pointer_encoding & POINTER_FORMAT);
    if (entry->has_augmentation_data)
        cursor_skip(&record, cursor_uleb(&record));
    entry->program = record;
    return !record.failed;
}

struct index_header {
    uint64_t frames_address;
    struct cursor rows; // Empty if the linker made no table.
};

static struct index_header read_index_header(const struct unwind_bytes *index)
{
    struct cursor cursor = cursor_at(index, index->address);
    if (cursor_byte(&cursor) != INDEX_VERSION)
        cursor_fail(&cursor);
    uint8_t frames_encoding = cursor_byte(&cursor);
    uint8_t count_encoding = cursor_byte(&cursor);
    uint8_t row_encoding = cursor_byte(&cursor);
    uint64_t frames_address = cursor_pointer(&cursor, frames_encoding);
    if (cursor.failed)
        frames_address = 0;
    uint64_t count = cursor_pointer(&cursor, count_encoding);
    if (row_encoding != INDEX_ROW_ENCODING || count > UINT32_MAX)
        count = 0;
    return (struct index_header){frames_address,
                                 cursor_take(&cursor, count * sizeof(struct index_row))};
}

uint64_t unwind_frames_address(const struct unwind_bytes *index)
{
    return read_index_header(index).frames_address;
}

static struct index_row row_at(const struct cursor *rows, size_t position)
{
    struct index_row row;
    memcpy(&row, rows->source->bytes + rows->at + position * sizeof row, sizeof row);
    return row;
}

bool unwind_entry_find(const struct unwind_tables *tables, uint64_t address,
                       struct unwind_entry *entry)
{
    struct cursor rows = read_index_header(&tables->index).rows;
    int64_t wanted = (int64_t)(address - tables->index.address);
    size_t low = 0, high = (rows.end - rows.at) / sizeof(struct index_row);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (row_at(&rows, middle).function <= wanted)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    uint64_t found = tables->index.address + (uint64_t)row_at(&rows, low - 1).entry;
    struct cursor records = cursor_at(&tables->frames, found);
    return unwind_entry_read(&records, entry) && address - entry->start < entry->size;
}
