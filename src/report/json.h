// The profile's values as JSON. Each function gives a new reference.
#pragma once

#include "report/table/table.h"

#include <jansson.h>

json_t *json_from_text(const char *text); // Takes any bytes; NULL gives null.
json_t *json_from_number(double number);  // NAN gives null.
// An array with an object for each row. A key such as "time.work" makes a nested object.
json_t *json_from_rows(const struct table *table);
// Releases `value`.
void json_write(json_t *value, FILE *file);
