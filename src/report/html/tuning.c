// The page's data from `ompscope tune`: what it tried, and the patch that it proved.
#include "base/source_file.h"
#include "base/text.h"
#include "report/html/parts.h"

#include <unistd.h>

struct error *page_read_tuning(const char *profile_path, json_t **ret)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    const char *name = path_file_name(profile_path);
    const char *folder = pool_format(&pool, "%.*s", (int)(name - profile_path), profile_path);
    const char *path = pool_format(&pool, "%stune.json", folder);
    *ret = NULL;
    if (strcmp(name, "baseline.ompscope") != 0 || access(path, F_OK) != 0)
        return NULL;

    json_error_t fault;
    json_t *file = json_load_file(path, 0, &fault), *trials, *notes, *result;
    int confirmed;
    struct error *error = NULL;
    if (!file ||
        json_unpack_ex(file, &fault, 0, "{s{so so} s{s[o]}}", "trials", "rows", &trials, "notes",
                       &notes, "result", "rows", &result) != 0 ||
        json_unpack_ex(result, &fault, 0, "{sb}", "confirmed", &confirmed) != 0) {
        error = error_format("%s is not as `ompscope tune` wrote it (%s); remove it, or tune again",
                             path, fault.text);
    } else {
        // The path in the result is of no use once the folder has moved.
        SCOPED(free_pointer) char *absolute = realpath(*folder ? folder : ".", NULL);
        const char *patch_path = pool_format(&pool, "%s/fix.patch", absolute ? absolute : folder);
        bool has_patch = confirmed && json_is_string(json_object_get(result, "patch"));
        const char *patch = has_patch ? source_file_read(&pool, patch_path, NULL) : NULL;
        *ret = json_pack("{sO sO sO so so}", "trials", trials, "notes", notes, "result", result,
                         "patch", json_from_text(patch), "patchPath",
                         json_from_text(has_patch ? patch_path : NULL));
    }
    json_decref(file);
    return error;
}
