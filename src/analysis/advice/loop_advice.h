// What the rules about loops share. Those rules read the verdicts in `advisor->loops`.
#pragma once

#include "analysis/advice/advisor.h"

// Reports a finding whose remedy may save `share` of the loop's own time. It is placed at the
// access that limits the loop, or else at the loop, and always in the user's code.
void advisor_report_loop(struct advisor *advisor, const struct hot_loop *loop, double share,
                         struct finding finding);
// False if there is no such place, as for a loop in a system library.
bool loop_place_in_user_code(struct advisor *advisor, const struct hot_loop *loop,
                             struct source_location *ret);
// The most of its time that faster arithmetic can save, before the loop meets a roof of bandwidth.
double loop_headroom(const struct hot_loop *loop);
// Whether the compiler's recorded flags include this one. Clang records none.
bool loop_was_built_with(const struct hot_loop *loop, const char *flag);
bool loop_was_built_by_clang(const struct hot_loop *loop);
