// The streams that commands write to: what a terminal can show, messages on standard error, and the
// files named by -o. An output file never replaces a profile, and is no more readable than the
// profile that it was made from.
#pragma once

#include "base/error.h"
#include "base/readers.h"
#include "report/output.h"

// Call once. Numbers keep the C locale's point whatever the user's locale is.
void console_init(void);
// Text output, with the width and colour that suit the stream.
struct output console_output(FILE *stream);
// Writes "ompscope: MESSAGE" as one line on standard error.
void console_message(const char *format, ...) PRINTF_LIKE(1);

// Opens `path`, or standard output if it is NULL or "-". Never opens a profile.
// A file is open to nobody but `readers`.
struct error *console_open(const char *path, struct readers readers, FILE **ret);
// Reports whatever could not be written, except to a pipe whose reader has left.
struct error *console_close(const char *path, FILE *stream);
