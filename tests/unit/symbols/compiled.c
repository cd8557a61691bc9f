#include "symbols/compiled.h"

#include "support/unit.h"

#include <string.h>

static char folder[] = "/tmp/ompscope-symbols-XXXXXX";

int enter_scratch_folder(void **state)
{
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

int leave_scratch_folder(void **state)
{
    (void)state;
    shell("rm -r %s", folder);
    return 0;
}

void write_file(const char *path, const char *text)
{
    SCOPED(close_file) FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
}

void shell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(free_pointer) char *command = string_vformat(format, arguments);
    va_end(arguments);
    if (system(command) != 0)
        fail_msg("failed: %s", command);
}

struct binary *open_binary(const char *path)
{
    struct binary *binary = binary_create(&(struct elf_request){.path = path, .descriptor = -1});
    assert_null(binary->missing);
    return binary;
}

struct extent extent_of(struct binary *binary, const char *symbol)
{
    uint64_t start = extents_address_of(binary_extents(binary), symbol);
    if (!start)
        fail_msg("%s has no symbol %s", binary->name, symbol);
    return binary_extent(binary, start);
}

bool has_frames(struct binary *binary, const char *symbol, const char *wanted)
{
    struct extent extent = extent_of(binary, symbol);
    SCOPED(vector_deinit) source_frames frames = {0};
    for (uint64_t address = extent.start; address < extent.end; address++) {
        binary_frames(binary, address, &frames);
        const char *text = "";
        VECTOR_EACH (frame, &frames)
            text = pool_format(&binary->pool, "%s%s%s:%d", text, *text ? " " : "",
                               frame->function->name, frame->at.line);
        if (strcmp(text, wanted) == 0)
            return true;
    }
    return false;
}

struct instruction instruction_with(struct binary *binary, const char *symbol, const char *part)
{
    struct extent extent = extent_of(binary, symbol);
    struct instruction instruction = {0};
    for (uint64_t at = extent.start; at < extent.end && binary_decode(binary, at, &instruction);
         at += instruction.size)
        if (strstr(binary_spell(binary, &instruction).text, part))
            return instruction;
    fail_msg("%s has no instruction with %s", symbol, part);
    return instruction;
}
