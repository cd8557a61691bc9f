#include "symbols/dwarf/variables.h"

#include "symbols/dwarf/walk.h"
#include "symbols/isa/machine.h"
#include "symbols/spelling.h"

#include <dwarf.h>
#include <string.h>

enum { DEEPEST_MEMBER = 16 };

static const char *name_of(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_name, &attribute));
}

// Without typedefs and qualifiers.
static bool type_of(Dwarf_Die *entry, Dwarf_Die *ret)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type) &&
           dwarf_peel_type(&type, ret) == 0;
}

// 0 if it is unknown.
static uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word size;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

static bool is_structure(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type;
}

static bool is_fortran(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    Dwarf_Sword lower_bound;
    return dwarf_diecu(entry, &unit, NULL, NULL) &&
           dwarf_default_lower_bound(dwarf_srclang(&unit), &lower_bound) == 0 && lower_bound == 1;
}

// Finds the member or base class that holds `*offset`, and makes the offset one within that.
static bool find_member(Dwarf_Die *structure, uint64_t *offset, Dwarf_Die *member, Dwarf_Die *type)
{
    for (int end = dwarf_child(structure, member); !end; end = dwarf_siblingof(member, member)) {
        Dwarf_Attribute attribute;
        Dwarf_Word start;
        if (dwarf_formudata(dwarf_attr(member, DW_AT_data_member_location, &attribute), &start) ||
            !type_of(member, type) || *offset - start >= size_of(type))
            continue;
        *offset -= start;
        return true;
    }
    return false;
}

// `selector` goes before the first member.
static const char *path_into(const char *path, const char *selector, Dwarf_Die type,
                             uint64_t offset, struct pool *pool)
{
    bool in_fortran = is_fortran(&type);
    const char *subscripts = "";
    Dwarf_Die member, inner;
    for (int depth = 0; depth < DEEPEST_MEMBER; depth++, type = inner) {
        if (dwarf_tag(&type) == DW_TAG_array_type && type_of(&type, &inner) && size_of(&inner)) {
            offset %= size_of(&inner);
            subscripts = in_fortran ? "(:)" : "[]";
            continue;
        }
        if (!is_structure(&type) || !find_member(&type, &offset, &member, &inner))
            break;
        // The members of the standard library's classes mean nothing to the user.
        const char *name = name_of(&member);
        if (!name || (name[0] == '_' && (name[1] == '_' || name[1] == 'M')))
            continue;
        path = pool_format(pool, "%s%s%s%s", path, subscripts, in_fortran ? "%" : selector, name);
        subscripts = "";
        selector = ".";
    }
    return path;
}

// Variables with a fixed address.

struct global_search {
    uint64_t address;
    struct pool *pool;
    const char *path;
};

static bool fixed_address_of(Dwarf_Die *variable, uint64_t *ret)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &steps, &count) ||
        count != 1)
        return false;
    *ret = steps->number;
    if (steps->atom == DW_OP_addrx || steps->atom == DW_OP_GNU_addr_index)
        return !dwarf_getlocation_attr(&location, steps, &indexed) &&
               !dwarf_formaddr(&indexed, ret);
    return steps->atom == DW_OP_addr;
}

static int32_t visit_global(void *context, Dwarf_Die *entry, int32_t outer)
{
    struct global_search *search = context;
    if (search->path || is_structure(entry))
        return SKIP_CHILDREN;
    uint64_t start;
    Dwarf_Die type;
    if (dwarf_tag(entry) == DW_TAG_variable && fixed_address_of(entry, &start) &&
        start <= search->address && name_of(entry) && type_of(entry, &type) &&
        search->address - start < size_of(&type))
        search->path = path_into(name_of(entry), ".", type, search->address - start, search->pool);
    return outer;
}

static void search_units(struct binary *binary, uint64_t user, struct global_search *search)
{
    SCOPED(vector_deinit) debug_scopes scopes = {0};
    debug_info_scopes(binary_debug_info(binary), user, &scopes);
    Dwarf_Die top, split;
    if (scopes.count && dwarf_diecu(&scopes.items[0].entry, &top, NULL, NULL))
        walk_entries(&top, visit_global, search);
    Dwarf *dwarf = elf_file_dwarf(&binary->file, &(Dwarf_Addr){0});
    uint8_t type;
    for (Dwarf_CU *at = NULL;
         !search->path && dwarf_get_units(dwarf, at, &at, NULL, &type, &top, &split) == 0;)
        walk_entries(type == DW_UT_skeleton && split.addr ? &split : &top, visit_global, search);
}

// "pool" for GCC's "pool.0", which is a static variable of a function.
static const char *readable_symbol(const char *symbol, struct pool *pool)
{
    SCOPED(free_pointer) char *readable = symbol_readable(symbol);
    return pool_copy(pool, readable, strcspn(readable, ".@"));
}

const char *binary_global_at(struct binary *binary, uint64_t address, uint64_t user,
                             struct pool *pool)
{
    if (binary->missing)
        return NULL;
    GElf_Off offset;
    GElf_Sym found;
    const char *symbol =
        dwfl_module_addrinfo(binary->file.module, address, &offset, &found, NULL, NULL, NULL);
    if (!symbol || GELF_ST_TYPE(found.st_info) != STT_OBJECT || offset >= found.st_size)
        return NULL;
    struct global_search search = {address, pool, NULL};
    if (binary_debug_info(binary))
        search_units(binary, user, &search);
    return search.path ? search.path : readable_symbol(symbol, pool);
}

// Variables whose place depends on the registers.

struct local_search {
    const struct machine *machine;
    const struct arch_registers *registers;
    uint64_t pc, address;
    uint64_t frame_address, frame_base; // 0 if unknown.
    struct pool *pool;
    local_data_list *found;
};

struct evaluated {
    uint64_t number;
    bool is_address; // Of the variable; otherwise the number is its value.
};

static bool read_register(const struct local_search *search, uint64_t dwarf_number, uint64_t *ret)
{
    if (dwarf_number >= ARCH_GENERAL_REGISTERS)
        return false;
    const int8_t *numbers = search->machine->dwarf_registers;
    *ret = search->registers->general[numbers ? (uint64_t)numbers[dwarf_number] : dwarf_number];
    return true;
}

// A sample keeps only the top of its stack.
static bool read_word(const struct local_search *search, uint64_t address, uint64_t *ret)
{
    const struct arch_registers *registers = search->registers;
    uint64_t offset = address - (registers->general[ARCH_SP] - ARCH_FRAME_BELOW_BYTES);
    uint64_t kept = LESSER(registers->frame_end, sizeof registers->frame);
    if (offset < registers->frame_first || offset >= kept || offset + sizeof *ret > kept)
        return false;
    memcpy(ret, registers->frame + offset, sizeof *ret);
    return true;
}

static bool evaluate_step(const struct local_search *search, const Dwarf_Op *step,
                          struct evaluated *result)
{
    uint64_t base = 0, offset = step->number;
    if (step->atom >= DW_OP_reg0 && step->atom <= DW_OP_reg31) {
        result->is_address = false;
        return read_register(search, step->atom - DW_OP_reg0, &result->number);
    }
    if (step->atom == DW_OP_stack_value) {
        result->is_address = false;
        return true;
    }
    if (step->atom == DW_OP_deref)
        return read_word(search, result->number, &result->number);
    if (step->atom >= DW_OP_breg0 && step->atom <= DW_OP_breg31) {
        read_register(search, step->atom - DW_OP_breg0, &base);
    } else if (step->atom == DW_OP_bregx) {
        read_register(search, step->number, &base);
        offset = step->number2;
    } else if (step->atom == DW_OP_fbreg) {
        base = search->frame_base;
    } else if (step->atom == DW_OP_call_frame_cfa) {
        base = search->frame_address;
    } else if (step->atom == DW_OP_plus_uconst) {
        base = result->number;
    }
    result->number = base + offset;
    return base != 0;
}

// Follows only expressions that keep one number, as those of nearly all pointers do.
static bool evaluate(const struct local_search *search, const Dwarf_Op *steps, size_t count,
                     struct evaluated *ret)
{
    *ret = (struct evaluated){.is_address = true};
    for (size_t at = 0; at < count; at++)
        if (!evaluate_step(search, &steps[at], ret))
            return false;
    return count > 0;
}

static bool locate(const struct local_search *search, Dwarf_Die *entry, unsigned name,
                   struct evaluated *ret)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *steps;
    size_t count;
    return dwarf_attr(entry, name, &attribute) &&
           dwarf_getlocation_addr(&attribute, search->pc, &steps, &count, 1) == 1 &&
           evaluate(search, steps, count, ret);
}

static void find_frame(struct local_search *search, Dwfl_Module *module, Dwarf_Die *function)
{
    Dwarf_CFI *rules = dwfl_module_eh_cfi(module, &(Dwarf_Addr){0});
    SCOPED(free_pointer) Dwarf_Frame *frame = NULL;
    Dwarf_Op *steps;
    size_t count;
    struct evaluated found;
    if (rules && !dwarf_cfi_addrframe(rules, search->pc, &frame) &&
        !dwarf_frame_cfa(frame, &steps, &count) && evaluate(search, steps, count, &found))
        search->frame_address = found.number;
    if (locate(search, function, DW_AT_frame_base, &found))
        search->frame_base = found.number;
}

static void add_local(struct local_search *search, Dwarf_Die *variable)
{
    const char *name = name_of(variable);
    Dwarf_Die type;
    struct evaluated place;
    if (!name || name[0] == '.' || !type_of(variable, &type) ||
        !locate(search, variable, DW_AT_location, &place))
        return;
    bool is_pointer = dwarf_tag(&type) == DW_TAG_pointer_type;
    if (is_pointer || dwarf_tag(&type) == DW_TAG_reference_type) {
        if ((place.is_address && !read_word(search, place.number, &place.number)) ||
            !type_of(&type, &type))
            return;
    } else if (!place.is_address) {
        return;
    }
    uint64_t offset = search->address - place.number;
    bool is_inside = offset < size_of(&type);
    // Such a structure, as std::vector, may own the data without holding them.
    if (!is_inside && !is_pointer && dwarf_tag(&type) != DW_TAG_array_type)
        return;
    const char *path =
        is_inside ? path_into(name, is_pointer ? "->" : ".", type, offset, search->pool) : NULL;
    VECTOR_PUSH(search->found, (struct local_data){name, place.number, path});
}

static int32_t visit_local(void *context, Dwarf_Die *entry, int32_t outer)
{
    struct local_search *search = context;
    int tag = dwarf_tag(entry);
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
        add_local(search, entry);
    return tag == DW_TAG_lexical_block ? outer : SKIP_CHILDREN;
}

void binary_locals_at(struct binary *binary, uint64_t pc, const struct arch_registers *registers,
                      uint64_t address, struct pool *pool, local_data_list *ret)
{
    struct debug_info *debug = binary_debug_info(binary);
    struct local_search search = {.machine = machine_for(binary->file.header.e_machine),
                                  .registers = registers,
                                  .pc = pc,
                                  .address = address,
                                  .pool = pool,
                                  .found = ret};
    SCOPED(vector_deinit) debug_scopes scopes = {0};
    if (debug && search.machine)
        debug_info_scopes(debug, pc, &scopes);
    if (scopes.count)
        find_frame(&search, binary->file.module, &scopes.items[0].entry);
    VECTOR_EACH (scope, &scopes)
        walk_entries(&scope->entry, visit_local, &search);
}
