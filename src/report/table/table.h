// The one table model behind text, CSV, JSON and HTML, so that every view agrees.
//
// A report adds tables to a document: columns first, then rows, whose cells it fills from left to
// right. The document copies every text but a column's, which must outlive it.
#pragma once

#include "base/pool.h"
#include "base/units.h"
#include "base/vector.h"
#include "query/account.h"
#include "report/output.h"

#include <stdint.h>

enum column_traits {
    COLUMN_TEXT_ONLY = 1,     // For reading, such as a name joined with its place.
    COLUMN_DATA_ONLY = 2,     // Left out of text, such as the parts of that name.
    COLUMN_IF_ANY = 4,        // Left out of text if every cell is zero or empty.
    COLUMN_SHRINKS = 8,       // Its texts may be shortened to fit a terminal.
    COLUMN_INDENTED = 16,     // Text shows each row's depth here.
    COLUMN_BAR = 32 | 1,      // A share, drawn as a bar; for text only.
    COLUMN_VERBATIM = 64 | 8, // Source or instructions: shortened at the end, not in the middle.
    COLUMN_WHOLE_RUN = 128,   // The page leaves it out of a range of time.
};

struct column {
    const char *key;   // In CSV and JSON.
    const char *title; // In text.
    enum unit unit;
    const char *description;
    const char *formula; // NULL for what is measured and not derived.
    int traits;          // enum column_traits bits
    int expendable;      // A narrow terminal drops the highest first; 0 always stays.
    // How the figure follows from a row's account, which lets the page narrow it to a range of
    // time. NULL if it does not.
    const struct metric *metric;
};

struct table_cell {
    double number;    // NAN if it was not measured, and in a column of text.
    const char *text; // NULL if there is none. Beside a number, text output shows it instead.
    const char *flag; // Why this value signals a problem; usually NULL.
    bool estimate;
};

struct table_row {
    struct table_cell *cells;
    size_t filled;
    int depth; // In a tree.
    bool strong;
    bool minor; // Left out of text.
};

struct table {
    struct pool *pool;
    const char *key;
    const char *title; // May be NULL.
    VECTOR(struct column) columns;
    VECTOR(struct table_row) rows;
    VECTOR(const char *) notes;
};

// A zeroed document is empty. It must not move once it has a table.
struct document {
    struct pool pool;
    VECTOR(const char *) headlines; // Above the tables, such as what a filter left out.
    VECTOR(struct table *) tables;
};

void document_deinit(struct document *document);
void document_headline(struct document *document, const char *format, ...) PRINTF_LIKE(2);
struct table *document_add_table(struct document *document, const char *key, const char *title);
struct table *document_find_table(const struct document *document, const char *key); // Or NULL.
// CSV holds the first table alone.
void document_write(const struct document *document, const struct output *out);

void table_add_column(struct table *table, struct column column);
void table_add_columns(struct table *table, const struct column *columns, size_t count);
// The result is valid until the next row is added. Cells that are not filled stay empty.
struct table_row *table_add_row(struct table *table);
struct table_cell *table_put_number(struct table *table, double number);
struct table_cell *table_put_count(struct table *table, int64_t count);   // Negative: not measured.
struct table_cell *table_put_text(struct table *table, const char *text); // Accepts NULL.
struct table_cell *table_put_format(struct table *table, const char *format, ...) PRINTF_LIKE(2);
// Flags the cell that was filled last. Text lists each distinct reason under the table.
void table_flag(struct table *table, const char *format, ...) PRINTF_LIKE(2);
void table_note(struct table *table, const char *format, ...) PRINTF_LIKE(2);
// Says before any other note that so many rows are missing, unless that is none.
void table_note_left_out(struct table *table, size_t rows);
// Keeps the first `limit` rows that are not minor, and says in a note how many more there are.
void table_cut(struct table *table, size_t limit);
