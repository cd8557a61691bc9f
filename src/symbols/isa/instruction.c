#include "symbols/isa/instruction.h"

#include "base/memory.h"
#include "symbols/isa/machine.h"

struct decoder {
    const struct machine *machine;
    csh capstone;
    cs_insn *decoded;
};

struct decoder *decoder_create(unsigned elf_machine)
{
    const struct machine *machine = machine_for(elf_machine);
    csh capstone;
    if (!machine || cs_open(machine->architecture, machine->mode, &capstone) != CS_ERR_OK)
        return NULL;
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    struct decoder *decoder = memory_zeroed(1, sizeof *decoder);
    *decoder = (struct decoder){machine, capstone, cs_malloc(capstone)};
    return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
    if (!decoder)
        return;
    cs_free(decoder->decoded, 1);
    cs_close(&decoder->capstone);
    free(decoder);
}

void decoder_read(struct decoder *decoder, struct byte_span code, uint64_t address,
                  struct instruction *ret)
{
    *ret = (struct instruction){.address = address, .text = "(unknown)"};
    const cs_insn *decoded = decoder->decoded;
    struct byte_span rest = code;
    if (!cs_disasm_iter(decoder->capstone, &rest.bytes, &rest.size, &address, decoder->decoded)) {
        size_t size = decoder->machine->unknown_size(code);
        ret->size = LESSER(size, code.size);
        return;
    }
    ret->size = decoded->size;
    snprintf(ret->text, sizeof ret->text, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
             decoded->op_str);
    decoder->machine->describe(decoded, ret);
}
