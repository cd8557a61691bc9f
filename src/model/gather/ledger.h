// Takes in the records about threads and their ledgers; a later one replaces an earlier one.
#pragma once

#include "model/state.h"

void gather_thread(struct model *model, row_id process, const struct record *record);
void gather_team(struct model *model, row_id thread, const struct record *record);
void gather_cell(struct model *model, row_id thread, const struct record *record);
void gather_region_stats(struct model *model, row_id thread, const struct record *record);
void gather_octave(struct model *model, row_id thread, const struct record *record);
void gather_span_part(struct model *model, row_id thread, const struct record *record);
void gather_counts(struct model *model, row_id thread, const struct record *record);
