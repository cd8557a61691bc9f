// A whole profile's figures as one JSON object, as docs/exports.md describes it.
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

json_t *json_from_profile(struct summary *summary); // A new reference.
