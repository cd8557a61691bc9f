// Takes in the records about the run, its machine and its processes.
#pragma once

#include "model/state.h"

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
void gather_module(struct model *model, row_id process, const struct record *record);
