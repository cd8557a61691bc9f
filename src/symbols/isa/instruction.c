#include "symbols/isa/instruction.h"

#include "base/memory.h"
#include "symbols/isa/machine.h"

struct decoder {
    const struct machine *machine;
    void *library;
};

struct decoder *decoder_create(unsigned elf_machine)
{
    const struct machine *machine = machine_for(elf_machine);
    void *library = machine ? machine->decoder->create() : NULL;
    if (!library)
        return NULL;
    struct decoder *decoder = memory_zeroed(1, sizeof *decoder);
    *decoder = (struct decoder){machine, library};
    return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
    if (!decoder)
        return;
    decoder->machine->decoder->destroy(decoder->library);
    free(decoder);
}

void decoder_read(struct decoder *decoder, struct byte_span code, uint64_t address,
                  struct instruction *ret)
{
    *ret = (struct instruction){.address = address};
    if (!decoder->machine->decoder->read(decoder->library, code, ret)) {
        ret->is_unknown = true;
        ret->size = LESSER(decoder->machine->alignment, code.size);
        return;
    }
    for (int at = 0; at < ret->memory_count; at++) {
        ret->effects.loads |= ret->memory[at].reads;
        ret->effects.stores |= ret->memory[at].writes;
    }
    ret->effects.divides =
        ret->operation == OPERATION_DIVIDE || ret->operation == OPERATION_SQUARE_ROOT;
    if (ret->is_floating && operation_is_arithmetic(ret->operation))
        ret->flops = instruction_lanes(ret) * (ret->operation == OPERATION_MULTIPLY_ADD ? 2 : 1);
}

struct instruction_text decoder_spell(struct decoder *decoder, struct byte_span code,
                                      uint64_t address)
{
    struct instruction_text text = {""};
    if (!decoder->machine->decoder->spell(decoder->library, code, address, &text))
        return (struct instruction_text){"(unknown)"};
    return text;
}
