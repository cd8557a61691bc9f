// Finds the directive behind a call to GCC's runtime. GCC gives many of these calls no line, so
// they take that of whatever code lies before them; the code around them and the source tell more.
#pragma once

#include "model/naming/rows.h"

// Gives `frame`, which is the call's, with the directive's line where that can be told.
struct frame_row directive_of_call(struct naming *naming, enum site_kind kind, row_id module,
                                   const struct instruction *call, struct frame_row frame);
// SITE_SERIAL for a directive that is no site.
enum site_kind directive_site_kind(const struct directive *directive);
