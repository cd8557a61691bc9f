// Gives the profile's functions their readable names, and construct bodies their owners.
#pragma once

#include "query/call_tree.h"

// Fills an empty `tree->functions`.
void call_tree_name_functions(struct call_tree *tree);
