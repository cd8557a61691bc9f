// Tells from the source's directives which work-sharing construct a piece of code belongs to.
#include "model/naming/directives.h"

#include <string.h>

enum site_kind naming_barrier_kind(struct naming *naming, struct site_name barrier)
{
    const struct outline *outline = naming_outline(naming, barrier.file);
    const struct directive *directive = outline_directive_at(outline, barrier.line);
    return directive && outline_has_barrier(outline, directive) ? directive_site_kind(directive)
                                                                : SITE_BARRIER;
}

enum site_kind naming_loop_kind(struct naming *naming, struct site_name loop)
{
    const struct directive *directive =
        outline_directive_at(naming_outline(naming, loop.file), loop.line);
    return directive && directive->kind == DIRECTIVE_SECTIONS ? SITE_SECTIONS : SITE_LOOP;
}

static struct construct_name name_construct(const struct directive *directive, const char *function,
                                            row_id file, row_id location)
{
    return (struct construct_name){directive_site_kind(directive),
                                   {function, file, directive->lines.first, location}};
}

// Both arms of an #if may have a directive for one piece of code. The last one stands for all.
static bool is_alternative(const struct directive *directive, const struct directive *other)
{
    return other->kind == directive->kind && other->block.last == directive->block.last;
}

struct construct_name naming_construct_of(struct naming *naming, const struct site_row *site)
{
    const struct outline *outline = naming_outline(naming, site->file);
    const struct directive *own = outline_directive_at(outline, site->line);
    struct construct_name name = {site->kind,
                                  {site->function, site->file, site->line, site->location}};
    VECTOR_EACH (directive, &outline->directives)
        if (own && directive_shares_work(own) && is_alternative(own, directive))
            name.at.line = directive->lines.first;
    return name;
}

// The compiler may fold the bodies of two regions that are alike into one, with the lines of
// either.
static bool is_of_other_region(struct naming *naming, const struct frame_row *frame,
                               const struct site_row *region)
{
    const struct directive *own =
        outline_directive_at(naming_outline(naming, region->file), region->line);
    const struct directive *around = NULL;
    VECTOR_EACH (directive, &naming_outline(naming, frame->file)->directives)
        if (directive->is_parallel && line_range_has(directive->block, frame->line))
            around = directive;
    return own && around && !(frame->file == region->file && is_alternative(own, around));
}

struct construct_name naming_construct_around(struct naming *naming, row_id location,
                                              const struct site_row *region)
{
    const struct profile *profile = naming->profile;
    struct construct_name name = NO_CONSTRUCT;
    for (row_id at = profile->locations.items[location].frame; at != NO_ID;
         at = profile->frames.items[at].inlined_into) {
        const struct frame_row *frame = &profile->frames.items[at];
        if (is_of_other_region(naming, frame, region))
            continue;
        const struct outline *outline = naming_outline(naming, frame->file);
        const struct directive *directive = outline_construct_around(outline, frame->line);
        if (directive && directive_shares_work(directive))
            return name_construct(directive, profile->functions.items[frame->function].name,
                                  frame->file, location);
        // Compilers give a directive's own line to code from anywhere in its region.
        if (directive && !outline_directive_at(outline, frame->line))
            name.kind = SITE_REGION;
    }
    return name;
}

// The work-sharing construct that begins after `after`, and is the last to end by `line`.
static const struct directive *construct_between(const struct outline *outline, int32_t after,
                                                 int32_t line)
{
    const struct directive *last = NULL;
    VECTOR_EACH (directive, &outline->directives)
        if (directive->lines.first > after && directive->lines.first < line &&
            directive->block.last <= line &&
            (directive_shares_work(directive) || directive->is_parallel) &&
            (!last || directive->block.last > last->block.last || is_alternative(last, directive)))
            last = directive;
    return last && !last->is_parallel ? last : NULL;
}

// Whether no statement and no brace lies between the end of the construct and `line`.
static bool leads_up_to(const struct outline *outline, const struct directive *construct,
                        int32_t line)
{
    for (int32_t at = construct->block.last + 1; at < line; at++) {
        const char *code = outline_code(outline, at);
        const struct directive *other = outline_directive_at(outline, at);
        if (code[strspn(code, " \t\r")] || (other && other->ends != construct->kind))
            return false;
    }
    // In C, the construct may be the whole body of a loop that has no braces.
    const struct source_loop *loop = outline_loop_around(outline, construct->lines.first);
    return !loop || loop->lines.last >= line;
}

static const struct directive *construct_just_before(const struct outline *outline, int32_t after,
                                                     int32_t line)
{
    const struct directive *construct = construct_between(outline, after, line);
    return construct && leads_up_to(outline, construct, line) ? construct : NULL;
}

static const struct directive *construct_closed_by(const struct outline *outline,
                                                   const struct site_row *site)
{
    const struct directive *own = outline_directive_at(outline, site->line);
    if (own && site->kind == SITE_BARRIER && own->kind == DIRECTIVE_BARRIER) {
        const struct directive *construct = construct_just_before(outline, 0, own->lines.first);
        return construct && !outline_has_barrier(outline, construct) ? construct : NULL;
    }
    if (!own || site->kind != SITE_REGION)
        return NULL;
    // GCC leaves out the barrier of a region's last construct, even without `nowait`.
    return directive_shares_work(own)
               ? outline_construct_around(outline, own->block.last)
               : construct_just_before(outline, own->lines.first, own->block.last);
}

struct construct_name naming_construct_closed_by(struct naming *naming, const struct site_row *site)
{
    const struct outline *outline = naming_outline(naming, site->file);
    const struct directive *construct = construct_closed_by(outline, site);
    return construct ? name_construct(construct, site->function, site->file, site->location)
                     : NO_CONSTRUCT;
}

bool naming_follows_nowait(struct naming *naming, const struct site_row *site)
{
    const struct outline *outline = naming_outline(naming, site->file);
    const struct directive *earlier = construct_just_before(outline, 0, site->line);
    return earlier && !outline_has_barrier(outline, earlier);
}
