// Takes in the records about the run, its machine and its processes.
#pragma once

#include "model/state.h"

enum { FEWEST_TICKS_PER_SECOND = 1000 };

// `process` may be NO_ID, except for a module.
void gather_run(struct model *model, row_id process, const struct record *record);
void gather_fact(struct model *model, row_id process, const struct record *record);
void gather_cpu(struct model *model, row_id process, const struct record *record);
void gather_event(struct model *model, row_id process, const struct record *record);
void gather_clock(struct model *model, row_id process, const struct record *record);
void gather_warning(struct model *model, row_id process, const struct record *record);
void gather_process(struct model *model, row_id process, const struct record *record);
void gather_mark(struct model *model, row_id process, const struct record *record);
void gather_end(struct model *model, row_id process, const struct record *record);
void gather_python_line(struct model *model, row_id process, const struct record *record);
void gather_module(struct model *model, row_id process, const struct record *record);

// Sets the descriptor of one of the model's files, to -1 if it cannot be opened.
void gather_open_file(const struct model *model, struct model_file *file);
