#include "symbols/binary.h"

#include "base/text.h"
#include "protocol/agent_note.h"
#include "symbols/function_table.h"

#include <fnmatch.h>

static enum binary_role role_of(const struct binary *binary)
{
    if (library_is_agent(binary->name))
        return ROLE_AGENT;
    if ((binary->missing ? library_is_runtime(binary->name) : binary->linkage.is_runtime) ||
        library_drives_devices(binary->name))
        return ROLE_RUNTIME;
    if (binary->linkage.is_mpi)
        return ROLE_MPI;
    const struct elf_file *file = binary->missing ? NULL : &binary->file;
    return library_is_system(binary->name, file) ? ROLE_SYSTEM : ROLE_USER;
}

struct binary *binary_create(const struct elf_request *request)
{
    struct binary *binary = memory_zeroed(1, sizeof *binary);
    binary->missing = elf_file_init(&binary->file, request);
    if (binary->missing)
        VECTOR_PUSH(&binary->linkage.openmp_imports, NULL);
    else
        linkage_init(&binary->linkage, &binary->file);
    GElf_Shdr section;
    if (!binary->missing && elf_file_section(&binary->file, AGENT_CODE_SECTION, &section))
        binary->agent_code = section;
    const char *soname = binary->linkage.soname;
    binary->name = pool_string(&binary->pool, soname ? soname : path_file_name(request->path));
    binary->role = role_of(binary);
    // Inflating libc's DWARF takes longer than all else in a short recording, for lines of source
    // that is not installed. The symbols in its debug file are still used.
    binary->wants_debug_info =
        !binary->missing &&
        (binary->role == ROLE_USER || (request->debuginfod && binary->role != ROLE_AGENT));
    return binary;
}

void binary_destroy(struct binary *binary)
{
    if (!binary)
        return;
    VECTOR_EACH (code, &binary->machine_code)
        binary->destroy_machine_code(*code);
    KEYED_DEINIT(&binary->machine_code);
    function_table_destroy(binary->functions);
    vector_deinit(&binary->references);
    decoder_destroy(binary->decoder);
    debug_info_destroy(binary->debug);
    extents_destroy(binary->extents);
    linkage_deinit(&binary->linkage);
    elf_file_deinit(&binary->file);
    error_destroy(binary->missing);
    pool_deinit(&binary->pool);
    free(binary);
}

void binary_release(struct binary **binary)
{
    binary_destroy(*binary);
}

const char *binary_runtime(struct binary *binary)
{
    if (!binary->runtime_known && !binary->missing && binary->role != ROLE_AGENT &&
        binary->role != ROLE_SYSTEM)
        binary->runtime = linkage_find_runtime(&binary->linkage, &binary->file);
    binary->runtime_known = true;
    return binary->runtime;
}

struct extents *binary_extents(struct binary *binary)
{
    if (!binary->extents && !binary->missing)
        binary->extents = extents_create(&binary->file);
    return binary->extents;
}

struct debug_info *binary_debug_info(struct binary *binary)
{
    if (binary->wants_debug_info)
        binary->debug = debug_info_create(&binary->file);
    binary->wants_debug_info = false;
    return binary->debug;
}

bool binary_has_agent_at(const struct binary *binary, uint64_t address)
{
    return address - binary->agent_code.sh_addr < binary->agent_code.sh_size;
}

struct extent binary_extent(struct binary *binary, uint64_t address)
{
    if (binary->missing)
        return (struct extent){.start = address, .end = address + 1};
    return extents_find(binary_extents(binary), address);
}

// Unrelated code follows a call to one of these, and would seem to be part of a loop.
static bool never_returns(const char *symbol)
{
    static const char *const patterns[] = {
        "abort",
        "exit",
        "_exit",
        "__assert_fail",
        "__stack_chk_fail",
        "_Unwind_Resume",
        "__cxa_throw*",
        "__cxa_rethrow",
        "_ZSt*__throw_*",
        "_gfortran_stop_*",
        "_gfortran_error_stop_*",
        "_gfortran_os_error*",
        "_gfortran_runtime_error*",
        "_FortranAStopStatement*",
        "_FortranAReportFatalUserError",
        "__clang_call_terminate",
    };
    for (size_t at = 0; symbol && at < COUNT_OF(patterns); at++)
        if (fnmatch(patterns[at], symbol, 0) == 0)
            return true;
    return false;
}

bool binary_decode(struct binary *binary, uint64_t address, struct instruction *ret)
{
    if (binary->missing)
        return false;
    if (!binary->decoder)
        binary->decoder = decoder_create(binary->file.header.e_machine);
    struct byte_span code = elf_file_code(&binary->file, address);
    if (!binary->decoder || code.size == 0)
        return false;
    decoder_read(binary->decoder, code, address, ret);
    ret->effects.traps |= ret->effects.calls && never_returns(binary_callee(binary, ret));
    return true;
}

struct instruction_text binary_spell(struct binary *binary, const struct instruction *instruction)
{
    return decoder_spell(binary->decoder, elf_file_code(&binary->file, instruction->address),
                         instruction->address);
}

const char *binary_callee(struct binary *binary, const struct instruction *instruction)
{
    if (instruction->slot)
        return extents_slot_symbol(binary_extents(binary), instruction->slot);
    if (!instruction->target)
        return NULL;
    struct extent extent = binary_extent(binary, instruction->target);
    return extent.is_stub || extent.start == instruction->target ? extent.symbol : NULL;
}
