// Shorthand for tests that sketch a team and check its findings.
#pragma once

#include "support/unit.h"
#include "team_sketch.h"

#define TEAM(...)                         \
    SCOPED(team_deinit) struct team team; \
    team_init(&team, __VA_ARGS__)
#define REGION SKETCH_REGION_SITE
#define WORK(site, ...) team_work(&team, site, (const double[]){__VA_ARGS__})
#define FIRST team.findings.rows.items[0]
#define assert_advice(expected) assert_string_equal(team_advise(&team), expected)
