// Plays records to a model, in a made-up run in which a tick is a microsecond.
#pragma once

#include "model/model.h"
#include "support/unit.h"

// Addresses in the program, and in the machine's libgomp.
#define USER(address) code_ref_make(1, address)
#define RUNTIME(address) code_ref_make(2, address)

enum { SCRIPT_ORIGIN = 1000000, SERIAL_CELL = 8 };

// The time so many milliseconds into the run.
#define AT_MS(ms) (SCRIPT_ORIGIN + MS(ms))
#define MS(ms) ((uint64_t)(ms)*1000)

// A record about a thread of process 1.
#define PLAY(model, kind, serial, ...)   \
    script_play(model, &(struct record){ \
                           .type = RECORD_##kind, .process = 1, .thread = serial, __VA_ARGS__})

#define assert_seconds(actual, expected) script_assert_near(actual, expected, __FILE__, __LINE__)

// The run has process 1, with both modules.
struct model *script_begin(void);
void script_play(struct model *model, struct record *record);
void script_clock(struct model *model, uint64_t ms);
// Destroys the model, and gives its checkpoint for the caller to free.
char *script_save(struct model *model, size_t *ret_size);
struct model *script_restore(char *bytes, size_t size); // NULL if the checkpoint is refused.
// Ends the run, destroys the model, and checks all that holds for any profile. The profile is made
// from a checkpoint of the model, so that every test shows that a checkpoint loses nothing.
struct profile *script_end(struct model *model, uint64_t ms);
void script_assert_near(double actual, double expected, const char *file, int line);
