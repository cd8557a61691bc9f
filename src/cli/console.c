#include "cli/console.h"

#include "base/memory.h"
#include "report/text.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

enum { NARROWEST = 40, WIDEST = 1000 };

static bool user_has_unicode;

void console_init(void)
{
    setlocale(LC_CTYPE, "");
    user_has_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    // Names in a profile are UTF-8, and their width on screen needs a locale that knows it.
    if (!user_has_unicode)
        setlocale(LC_CTYPE, "C.UTF-8");
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

static int width_of(FILE *stream)
{
    const char *columns = getenv("COLUMNS");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    struct winsize size;
    if (width <= 0 && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0)
        width = size.ws_col;
    return width <= 0 ? 0 : (int)GREATER(NARROWEST, LESSER(width, WIDEST));
}

struct output console_output(FILE *stream)
{
    const char *terminal = getenv("TERM");
    bool dumb = !terminal || strcmp(terminal, "dumb") == 0;
    return (struct output){
        .file = stream,
        .format = FORMAT_TEXT,
        .width = width_of(stream),
        .colour = isatty(fileno(stream)) && !dumb && !is_set("NO_COLOR"),
        .unicode = user_has_unicode,
    };
}

void console_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(free_pointer) char *message = string_vformat(format, arguments);
    va_end(arguments);
    SCOPED(pool_deinit) struct pool pool = {0};
    fprintf(stderr, "ompscope: %s\n", text_printable(&pool, message));
}

static bool names_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static bool is_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    char start[sizeof magic];
    SCOPED(close_file) FILE *file = fopen(path, "rbe");
    return file && fread(start, sizeof start, 1, file) == 1 && !memcmp(start, magic, sizeof magic);
}

// Closes an older file to all but `readers` before it is emptied. A pipe or device stays as it is.
static struct error *prepare_existing(const char *path, struct readers readers, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    mode_t mode = readers_limit_mode(readers, descriptor, status.st_mode);
    if (mode != status.st_mode && fchmod(descriptor, mode & ALLPERMS) != 0)
        return error_format("%s is open to users who may not read the profile, and its mode cannot "
                            "be changed; name another file for the output",
                            path);
    return ftruncate(descriptor, 0) == 0 ? NULL : error_from_errno(errno, "cannot write %s", path);
}

struct error *console_open(const char *path, struct readers readers, FILE **ret)
{
    if (names_standard_output(path)) {
        *ret = stdout;
        return NULL;
    }
    if (is_database(path))
        return error_format("%s is a profile or another database; name another file for the output",
                            path);
    // Whoever opens a file while its mode is wide can read it later, so it starts narrow.
    bool limited = readers.widest != READERS_ALL, is_new = access(path, F_OK) != 0;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, limited ? 0600 : 0666);
    if (descriptor < 0)
        return error_from_errno(errno, "cannot write %s", path);
    if (is_new && limited)
        fchmod(descriptor, readers_new_mode(readers, descriptor));
    struct error *error = is_new ? NULL : prepare_existing(path, readers, descriptor);
    if (!error && !(*ret = fdopen(descriptor, "w")))
        error = error_from_errno(errno, "cannot write %s", path);
    if (error)
        close(descriptor);
    return error;
}

struct error *console_close(const char *path, FILE *stream)
{
    bool failed = fflush(stream) != 0 || ferror(stream);
    int cause = errno;
    clearerr(stream);
    if (stream != stdout && fclose(stream) != 0 && !failed) {
        failed = true;
        cause = errno;
    }
    if (!failed || cause == EPIPE)
        return NULL;
    return error_from_errno(cause, "cannot write %s",
                            names_standard_output(path) ? "to standard output" : path);
}
