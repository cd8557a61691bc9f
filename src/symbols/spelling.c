#include "symbols/spelling.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <demangle.h>

#define GCC_OUTLINED "._omp_fn."
#define CLANG_OUTLINED ".omp_outlined"
#define CLANG_TASK ".omp_task_entry."
#define CLANG_TARGET "__omp_offloading_"
#define FLANG_OUTLINED "..omp_par"

static const char *helper_name(const char *symbol)
{
    static const struct {
        const char *mark, *name;
    } helpers[] = {
        {".omp.reduction.", "(OpenMP reduction)"},
        {".omp_combiner.", "(OpenMP reduction)"},
        {".omp_initializer.", "(OpenMP reduction)"},
        {".red_comb.", "(OpenMP reduction)"},
        {".red_init.", "(OpenMP reduction)"},
        {".omp.copyprivate.", "(OpenMP copyprivate)"},
        {".omp_task_privates_map.", "(OpenMP task data)"},
        {".omp_task_dup.", "(OpenMP task data)"},
        {".omp_task_destructor.", "(OpenMP task data)"},
        {"._omp_cpyfn.", "(OpenMP task data)"},
    };
    for (size_t at = 0; strchr(symbol, '.') && at < COUNT_OF(helpers); at++)
        if (strstr(symbol, helpers[at].mark))
            return helpers[at].name;
    return NULL;
}

bool symbol_has_full_name(const char *symbol)
{
    return text_starts_with(symbol, "__pyx_") || text_starts_with(symbol, "_Z") ||
           helper_name(symbol) ||
           (text_starts_with(symbol, "_Q") && strcmp(symbol, FLANG_MAIN) != 0);
}

bool symbol_is_target_body(const char *symbol)
{
    return text_starts_with(symbol, CLANG_TARGET);
}

enum function_origin symbol_origin(const char *symbol)
{
    if (helper_name(symbol))
        return ORIGIN_SOURCE;
    if (strstr(symbol, GCC_OUTLINED) || strstr(symbol, FLANG_OUTLINED))
        return ORIGIN_OUTLINED;
    if (strstr(symbol, CLANG_OUTLINED) || text_starts_with(symbol, CLANG_TARGET))
        return ORIGIN_REGION;
    return strstr(symbol, CLANG_TASK) ? ORIGIN_TASK : ORIGIN_SOURCE;
}

static void cut_at(char *text, const char *mark)
{
    char *found = strstr(text, mark);
    if (found)
        *found = '\0';
}

static void cut_suffix(char *symbol, const char *suffix)
{
    size_t length = strlen(suffix);
    for (char *at = symbol; *at && (at = strstr(at + 1, suffix));)
        if (at[length] == '.' || at[length] == '\0')
            *at = '\0';
}

char *symbol_of_whole_function(const char *symbol)
{
    static const char *const suffixes[] = {".cold", ".part",       ".constprop",  ".isra",
                                           ".llvm", ".localalias", ".specialized"};
    char *whole = string_copy(symbol);
    if (*whole)
        cut_at(whole + 1, "@");
    for (size_t at = 0; at < COUNT_OF(suffixes); at++)
        cut_suffix(whole, suffixes[at]);
    return whole;
}

// After its prefix, a target region's symbol reads DEVICE_FILE_parent_lLINE.
static char *parent_of_target(const char *rest)
{
    const char *file = strchr(rest, '_'), *start = file ? strchr(file + 1, '_') : NULL, *end = NULL;
    for (const char *at = start; at && (at = strstr(at + 1, "_l"));)
        if (isdigit((unsigned char)at[2]))
            end = at;
    return end ? string_format("%.*s", (int)(end - start - 1), start + 1) : NULL;
}

char *symbol_of_parent(const char *symbol)
{
    if (text_starts_with(symbol, CLANG_TARGET))
        return parent_of_target(symbol + strlen(CLANG_TARGET));
    char *parent = string_copy(symbol);
    cut_at(parent, GCC_OUTLINED);
    cut_at(parent, CLANG_OUTLINED);
    cut_at(parent, FLANG_OUTLINED);
    if (*parent && *parent != '.' && strcmp(parent, symbol) != 0)
        return parent;
    free(parent);
    return NULL;
}

// Link-time optimisation and Fortran's internal procedures number what would otherwise clash.
static void cut_numbering(char *name)
{
    cut_suffix(name, ".lto_priv");
    cut_suffix(name, ".__uniq");
    char *dot = strrchr(name, '.');
    if (dot && dot != name && isdigit((unsigned char)dot[1]) &&
        dot[1 + strspn(dot + 1, "0123456789")] == '\0')
        *dot = '\0';
}

static char *demangle_cxx(const char *symbol)
{
    SCOPED(free_pointer) char *mangled = string_copy(symbol);
    cut_at(mangled, ".");
    char *name = cplus_demangle_v3(mangled, DMGL_ANSI);
    // Tags such as [abi:cxx11] are no part of what the source says.
    for (char *tag, *end; name && (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    return name;
}

// gfortran writes __module_MOD_procedure.
static char *demangle_fortran(const char *symbol)
{
    const char *mark = text_starts_with(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
    if (!mark)
        return NULL;
    return string_format("%.*s::%s", (int)(mark - symbol - 2), symbol + 2, mark + strlen("_MOD_"));
}

// flang writes _Q, and then a capital letter before each name, from the outermost inwards: M for a
// module, S for a submodule, F for a host, P for a procedure and E for a variable. The main program
// has no name there, and is given the one that gfortran uses.
static char *demangle_flang(const char *symbol)
{
    if (strcmp(symbol, FLANG_MAIN) == 0)
        return string_copy("MAIN__");
    char *name = NULL;
    for (const char *at = symbol + strlen("_Q"); *at;) {
        int length = (int)strspn(at + 1, "abcdefghijklmnopqrstuvwxyz0123456789_$");
        if (!strchr("MSFPE", *at)) {
            free(name);
            return NULL;
        }
        if (length) {
            SCOPED(free_pointer) char *outer = name;
            name = string_format("%s%s%.*s", outer ? outer : "", outer ? "::" : "", length, at + 1);
        }
        at += 1 + length;
    }
    return name;
}

char *flang_program_name(const char *name)
{
    char *readable = symbol_readable(name);
    for (char *at = readable; *at && strcmp(name, FLANG_MAIN) != 0; at++)
        *at = (char)tolower((unsigned char)*at);
    return readable;
}

// Cython writes __pyx_f_, then each package, module and class as a length, a name and an
// underscore, and then the function. A function that Python can call has __pyx_pf_, and a wrapper
// __pyx_pw_, with a serial number before its name. This keeps the innermost scope and the function.
static char *demangle_cython(const char *symbol)
{
    static const char digits[] = "0123456789";
    if (text_starts_with(symbol, "__pyx_fuse_"))
        symbol = strstr(symbol + 1, "__pyx_");
    bool is_body = symbol && text_starts_with(symbol, "__pyx_pf_");
    bool is_wrapper = symbol && text_starts_with(symbol, "__pyx_pw_");
    if (!is_body && !is_wrapper && !(symbol && text_starts_with(symbol, "__pyx_f_")))
        return NULL;
    const char *rest = strchr(symbol + strlen("__pyx_"), '_') + 1, *scope = NULL;
    size_t scope_length = 0;
    while (isdigit((unsigned char)*rest)) {
        const char *name = rest + strspn(rest, digits);
        size_t length = strtoul(rest, NULL, 10);
        if (length >= strlen(name) || name[length] != '_')
            break;
        // Wrappers have odd numbers. Bodies have even ones, and the first of a scope has none.
        bool may_be_number = is_wrapper || (is_body && length % 2 == 0 &&
                                            !isupper((unsigned char)name[strspn(name, "_")]));
        if (scope && may_be_number && !isdigit((unsigned char)name[length + 1]))
            break;
        scope = name;
        scope_length = length;
        rest = name + length + 1;
    }
    return scope ? string_format("%.*s.%s", (int)scope_length, scope, rest + strspn(rest, digits))
                 : NULL;
}

char *symbol_readable(const char *symbol)
{
    if (helper_name(symbol))
        return string_copy(helper_name(symbol));
    char *plain = symbol_of_whole_function(symbol);
    cut_numbering(plain);
    char *name = text_starts_with(plain, "_Z")   ? demangle_cxx(plain)
                 : text_starts_with(plain, "_Q") ? demangle_flang(plain)
                                                 : demangle_fortran(plain);
    if (name) {
        free(plain);
        plain = name;
    }
    // Cython's output may have been compiled as C++.
    name = demangle_cython(plain);
    if (!name)
        return plain;
    free(plain);
    return name;
}
