// The writers of the table model, one for each format.
#pragma once

#include "report/table/table.h"

void document_write_text(const struct document *document, const struct output *out);
void table_write_text(const struct table *table, const struct output *out);
void document_write_json(const struct document *document, FILE *file);
