#include "analysis/advice/loop_advice.h"

#include <string.h>

static bool is_users_file(const struct profile *profile, row_id file)
{
    return file == NO_ID || !path_is_system(profile->files.items[file].path);
}

bool loop_place_in_user_code(struct advisor *advisor, const struct hot_loop *loop,
                             struct source_location *ret)
{
    const struct profile *profile = advisor->query->profile;
    const struct location_row *location = &profile->locations.items[loop->row->location];
    if (location->module == NO_ID || profile->modules.items[location->module].kind != MODULE_USER)
        return false;
    *ret = loop->place;
    if (is_users_file(profile, loop->row->file))
        return true;
    // A loop of a system header, such as that of std::transform, stands at its call.
    for (row_id id = location->frame; id != NO_ID; id = profile->frames.items[id].inlined_into)
        if (is_users_file(profile, profile->frames.items[id].file)) {
            *ret = source_location_of_frame(profile, advisor->pool, id, loop->row->location);
            return true;
        }
    return false;
}

// The loop's own line that makes the access, through whatever was inlined; 0 if there is none.
static int32_t line_of_access(const struct profile *profile, const struct hot_loop *loop)
{
    const struct loop_row *row = loop->row;
    row_id id = profile->locations.items[loop->access->location].frame;
    for (; id != NO_ID; id = profile->frames.items[id].inlined_into) {
        const struct frame_row *frame = &profile->frames.items[id];
        if (frame->function == row->function && frame->file == row->file &&
            frame->line >= row->line)
            return frame->line;
    }
    return 0;
}

void advisor_report_loop(struct advisor *advisor, const struct hot_loop *loop, double share,
                         struct finding finding)
{
    const struct profile *profile = advisor->query->profile;
    struct source_location place;
    if (!(share > 0) || !loop_place_in_user_code(advisor, loop, &place))
        return;
    int32_t line =
        loop->access && place.file_id == loop->row->file ? line_of_access(profile, loop) : 0;
    if (line)
        place = source_location_at(profile, advisor->pool, place.function, place.file_id, line);
    finding.gain_s = share * loop->wall_s;
    finding.evidence = pool_format(
        advisor->pool, "The loop has %s of the CPU time. %s%s%s", SHARE_TEXT(loop->share),
        loop->verdict, finding.evidence ? " " : "", finding.evidence ? finding.evidence : "");
    advisor_report(advisor, place, NULL, finding);
}

double loop_headroom(const struct hot_loop *loop)
{
    double share = loop_roof_share(loop);
    return isnan(share) ? 1 : fmax(1 - share, 0);
}

bool loop_was_built_with(const struct hot_loop *loop, const char *flag)
{
    size_t length = strlen(flag);
    for (const char *at = loop->row->producer; (at = strstr(at, flag)); at += length)
        if (at[length] == ' ' || at[length] == '\0')
            return true;
    return false;
}

bool loop_was_built_by_clang(const struct hot_loop *loop)
{
    return strstr(loop->row->producer, "clang") != NULL;
}
