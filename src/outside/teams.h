// Works out which threads open regions, which threads work for them, and which region each is in. A
// region is identified by its outlined body. An opener's stack shows the region directly; a worker
// is assigned to the opener whose body it has been seen to run.
#pragma once

#include "outside/process.h"

// Call as soon as a stack has been read, so that earlier rounds profit from it.
void teams_note_reading(struct sampled_process *process, struct sampled_thread *thread,
                        const struct stack_reading *reading);

// The region that an opener's own stack shows, or NO_REGION.
int32_t teams_opened_region(struct sampled_process *process, const struct sampled_thread *opener,
                            const struct stack_reading *reading);
// The region whose code a stack shows, or NO_REGION. Of several that fit, `likely` is preferred.
int32_t teams_region_of_body(const struct sampled_process *process,
                             const struct stack_reading *reading, int32_t likely);
void teams_add_elapsed(struct sampled_region *region, uint16_t team_size, uint64_t ticks);

// The cell and state that a reading stands for, given the teams of the last round.
struct sampled_target teams_place(struct sampled_process *process, struct sampled_thread *thread,
                                  const struct stack_reading *reading);
