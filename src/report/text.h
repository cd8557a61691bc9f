// Text for terminals: safe, styled, and fitted to a width. Names and source lines come from the
// profiled program and may hold any bytes, so all text passes through here and loses its control
// characters. A result is either the argument itself or a copy in the pool.
#pragma once

#include "base/pool.h"
#include "report/output.h"

enum text_style { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_GOOD, STYLE_WARNING, STYLE_COUNT };

// Valid UTF-8. Bytes that are not are read as Latin-1.
const char *text_as_utf8(struct pool *pool, const char *text);
// Valid UTF-8 with '?' for each control character.
const char *text_printable(struct pool *pool, const char *text);
// The printable form, with ASCII for the reports' own signs (µ ± × …) where `out` needs it.
const char *text_for(const struct output *out, struct pool *pool, const char *text);

// These three take printable text.
int text_width(const char *text);
// Leaves out the middle, since both ends of a name tell most.
const char *text_shortened(const struct output *out, struct pool *pool, const char *text,
                           int width);
const char *text_cut(const struct output *out, struct pool *pool, const char *text, int width);

// These two take any text.
void text_write(const struct output *out, enum text_style style, const char *text);
// Starts at column `indent`, where the cursor must be, keeps line breaks, and ends the last line.
void text_write_wrapped(const struct output *out, enum text_style style, int indent,
                        const char *text);

// A bar `width` columns wide, of which `share` is filled. With a track the rest is dotted.
const char *text_bar(const struct output *out, struct pool *pool, double share, int width,
                     bool track);
