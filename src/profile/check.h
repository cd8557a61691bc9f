// Checks what readers of a profile rely on for safety: ranges, references and order.
#pragma once

#include "profile/profile.h"

struct error *profile_check(const struct profile *profile);
