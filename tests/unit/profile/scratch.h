// A temporary folder for each test, and checks that several tests need.
#pragma once

#include "profile/profile.h"
#include "support/unit.h"

#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

// The test runs inside the folder.
int scratch_enter(void **state);
int scratch_leave(void **state);

// These release the error.
void expect_success(struct error *error);
void expect_failure(struct error *error, const char *words);
// Compares every column of every row.
void expect_same_profile(const struct profile *a, const struct profile *b);
