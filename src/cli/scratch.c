#include "cli/scratch.h"

#include "base/source_file.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <sys/stat.h>

static const char COMPILED_FILES[] = "*.@(c|cc|cpp|cxx|c++|cu|f|for|f77|f90|f95|f03|f08)";
static const char HEADER_FILES[] = "*.@(h|hh|hpp|hxx)";
static const char BUILD_FILES[] =
    "@(?(gnu)makefile|make.*|makefile.@(inc|in?lude|config|common|def*)|*.mk|*.ninja|*.cmake|"
    "cmakelists.txt)";

static bool name_matches(const char *pattern, const char *path)
{
    return fnmatch(pattern, path_file_name(path), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool path_is_compiled(const char *path)
{
    return name_matches(COMPILED_FILES, path);
}

const char *path_below(const char *path, const char *folder)
{
    if (!text_starts_with(path, folder))
        return NULL;
    const char *rest = path + strlen(folder);
    return *rest == '/' ? rest + 1 : *rest ? NULL : rest;
}

// A walk never follows a link.
static FTS *walk_open(const char *folder)
{
    FTS *walk = fts_open((char *const[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        memory_exhausted();
    return walk;
}

static void walk_close(FTS **walk)
{
    fts_close(*walk);
}

void folder_remove(const char *path)
{
    SCOPED(walk_close) FTS *walk = walk_open(path);
    for (FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D)
            chmod(entry->fts_path, S_IRWXU);
        else
            remove(entry->fts_path);
}

void scratch_touch_sources(const struct scratch_folder *scratch)
{
    SCOPED(walk_close) FTS *walk = walk_open(scratch->copy);
    for (FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F &&
            (path_is_compiled(entry->fts_name) || name_matches(HEADER_FILES, entry->fts_name)))
            utimensat(AT_FDCWD, entry->fts_path, NULL, AT_SYMLINK_NOFOLLOW);
}

struct error *scratch_copy(struct scratch_folder *scratch, const char *from, const char *to)
{
    struct pool *pool = &scratch->rerun->call->pool;
    const char *log = pool_format(pool, "%s/copy.txt", scratch->root);
    const char *const command[] = {"cp", "-a", "--reflink=auto", "-T", from, to, NULL};
    if (rerun_step(scratch->rerun, "copying", command, "/dev/null", log) == 0)
        return NULL;
    const char *message = source_file_read(pool, log, NULL);
    message = message && *message ? message : "cp was ended";
    return error_format("cannot copy %s to %s, which TMPDIR can move: %.*s", from, scratch->root,
                        (int)strcspn(message, "\n"), message);
}

// Ways from the copy to the original.

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || (character && strchr("_-.+", character));
}

// A folder such as /app is also the end of other paths, as of ./app and $(TOP)/app. Only an option,
// as in -I/app, may stand right before it.
static bool starts_path(const char *text, const char *at)
{
    const char *word = at;
    while (word > text && is_name_character(word[-1]))
        word--;
    if (word < at)
        return *word == '-';
    return at == text || !strchr(")}~", at[-1]);
}

static bool has_path(const char *text, const char *path)
{
    for (const char *at = text; (at = strstr(at, path)); at++)
        if (starts_path(text, at) && !is_name_character(at[strlen(path)]))
            return true;
    return false;
}

static bool names_origin(const struct scratch_folder *scratch, const char *text)
{
    static const char *const homes[] = {"~", "$HOME", "${HOME}", "$(HOME)"};
    const char *home = getenv("HOME"), *typed = getenv("PWD");
    const char *in_home = home && *home ? path_below(scratch->origin, home) : NULL;
    for (size_t at = 0; in_home && at < COUNT_OF(homes); at++) {
        SCOPED(free_pointer) char *path = string_format("%s/%s", homes[at], in_home);
        if (has_path(text, path))
            return true;
    }
    // The shell's name for the folder differs if the way there has a link.
    SCOPED(free_pointer) char *real = typed ? realpath(typed, NULL) : NULL;
    return has_path(text, scratch->origin) ||
           (real && strcmp(real, scratch->origin) == 0 && has_path(text, typed));
}

// Whether a word of the shell command is this relative path.
static bool command_names(const char *command, const char *path)
{
    SCOPED(free_pointer) char *words = string_copy(command);
    char *rest = words;
    for (const char *word; (word = strsep(&rest, " \t\n;&|()'\"="));) {
        word += text_starts_with(word, "-B") || text_starts_with(word, "-C") ? 2 : 0;
        word += text_starts_with(word, "./") ? 2 : 0;
        if (path_below(word, path))
            return true;
    }
    return false;
}

// The first line, other than a comment, that names the original folder; else 0.
static int line_naming_origin(const struct scratch_folder *scratch, const char *path)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    char *rest = pool_string(&pool, source_file_read(&pool, path, NULL));
    int number = 1;
    for (const char *line; (line = strsep(&rest, "\n")); number++)
        if (line[strspn(line, " \t")] != '#' && names_origin(scratch, line))
            return number;
    return 0;
}

// A link into the original is turned to the copy. One to a file elsewhere, such as an input, is
// only read. One to a folder elsewhere would let the build write there.
static struct error *confine_link(const struct scratch_folder *scratch, const char *link,
                                  const char *name)
{
    SCOPED(free_pointer) char *original = string_format("%s/%s", scratch->origin, name);
    char target[PATH_MAX] = {0};
    if (!realpath(original, target)) {
        memset(target, 0, sizeof target);
        if (readlink(link, target, sizeof target - 1) < 0 || *target != '/')
            return NULL;
    }
    const char *inside = path_below(target, scratch->origin);
    struct stat status;
    if (!inside && stat(target, &status) == 0 && S_ISDIR(status.st_mode) &&
        access(target, W_OK) == 0)
        return error_format("the link %s leads out of this folder, so a build in a copy could "
                            "write to %s; remove the link, or start from a folder that holds both",
                            name, target);
    SCOPED(free_pointer) char *turned = string_format("%s%s", inside ? scratch->work : "", target);
    if (unlink(link) != 0 || symlink(turned, link) != 0)
        return error_from_errno(errno, "cannot replace the link %s", link);
    return NULL;
}

// A folder that CMake has configured builds the original's sources, wherever it is copied to.
static bool is_configured_for_origin(const struct scratch_folder *scratch, const char *folder)
{
    SCOPED(free_pointer) char *cache = string_format("%s/CMakeCache.txt", folder);
    return line_naming_origin(scratch, cache) > 0;
}

static struct error *confine_copy(const struct scratch_folder *scratch, const char *build)
{
    const char *program = rerun_command(scratch->rerun);
    SCOPED(walk_close) FTS *walk = walk_open(scratch->copy);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        const char *path = entry->fts_path, *name = path_below(path, scratch->copy);
        if (entry->fts_info == FTS_D && is_configured_for_origin(scratch, path)) {
            if (!*name || command_names(build, name))
                return error_format(
                    "%s/CMakeCache.txt ties the build to the original folder; %s, as in --build "
                    "'cmake -B tuned -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build tuned'",
                    *name ? name : ".",
                    *name ? "configure a new folder in the command"
                          : "start from a tree that is not configured, and do that in the command");
            fts_set(walk, entry, FTS_SKIP);
            folder_remove(path);
        } else if (entry->fts_info == FTS_D) {
            chmod(path, entry->fts_statp->st_mode | S_IRWXU);
        } else if (entry->fts_info == FTS_SL || entry->fts_info == FTS_SLNONE) {
            TRY(confine_link(scratch, path, name));
        }
    }
    // Only now, so that CMake's cache is named and not one of the files that it led to.
    SCOPED(walk_close) FTS *second = walk_open(scratch->copy);
    for (FTSENT *entry; (entry = fts_read(second));) {
        const char *name = path_below(entry->fts_path, scratch->copy);
        bool is_used = entry->fts_info == FTS_F && !path_is_compiled(name) &&
                       (name_matches(BUILD_FILES, name) || command_names(build, name) ||
                        ((entry->fts_statp->st_mode & S_IXUSR) && command_names(program, name)));
        int line = is_used ? line_naming_origin(scratch, entry->fts_path) : 0;
        if (line)
            return error_format(
                "%s:%d names %s, which leads from a copy back to the original; "
                "make the path relative, or remove the file if --build generates it",
                name, line, scratch->origin);
    }
    return NULL;
}

struct error *scratch_init(struct scratch_folder *scratch, struct rerun *rerun, const char *build)
{
    struct pool *pool = &rerun->call->pool;
    char path[PATH_MAX];
    if (!getcwd(path, sizeof path))
        return error_from_errno(errno, "cannot tell the current folder");
    *scratch = (struct scratch_folder){.rerun = rerun, .origin = pool_string(pool, path)};
    const char *temporary = getenv("TMPDIR");
    temporary = temporary && *temporary ? temporary : "/tmp";
    if (!realpath(temporary, path))
        return error_from_errno(errno, "cannot use the temporary folder %s", temporary);
    if (strcmp(scratch->origin, "/") == 0 || path_below(path, scratch->origin))
        return error_format("--build copies the current folder to %s, which lies inside it; start "
                            "from the project's own folder, or set TMPDIR",
                            path);
    bool is_absolute = names_origin(scratch, build);
    for (char **word = rerun->call->operands; *word; word++)
        is_absolute |= names_origin(scratch, *word);
    if (is_absolute)
        return usage_error(rerun->call,
                           "the build and the program run in a copy of %s; name what is in it by "
                           "relative paths",
                           scratch->origin);
    scratch->root = mkdtemp(pool_format(pool, "%s/ompscope-XXXXXX", path));
    if (!scratch->root)
        return error_from_errno(errno, "cannot make a folder in %s", path);
    scratch->work = pool_format(pool, "%s/work", scratch->root);
    scratch->copy = pool_format(pool, "%s%s", scratch->work, scratch->origin);
    const char *const make_folders[] = {"mkdir", "-p", scratch->copy, NULL};
    rerun_step(rerun, "copying", make_folders, "/dev/null", "/dev/null");
    TRY(scratch_copy(scratch, scratch->origin, scratch->copy));
    TRY(confine_copy(scratch, build));
    if (chdir(scratch->copy) != 0)
        return error_from_errno(errno, "cannot enter %s", scratch->copy);
    setenv("PWD", scratch->copy, 1);
    return NULL;
}

void scratch_deinit(struct scratch_folder *scratch)
{
    if (scratch->root && (chdir(scratch->origin) == 0 || chdir("/") == 0))
        folder_remove(scratch->root);
}
