// Finds the directive behind a call that flang makes to the runtime. flang's labels have no file,
// and many of its calls no line. Critical sections and `sections` are labelled with the statement
// before them, and `barrier` and `taskwait` not at all, so the source and the code
// around them must tell.
#pragma once

#include "model/naming/rows.h"

// Whether the call at `code`, which has this frame, is one of Fortran code to LLVM's interface.
bool flang_made_call(struct naming *naming, struct naming_address code, struct frame_row frame);
// Gives `frame` with the directive's file and line. `label_line` is 0 if there is no label.
struct frame_row flang_directive_of_call(struct naming *naming, enum site_kind kind,
                                         struct naming_address code, struct frame_row frame,
                                         int label_line);
