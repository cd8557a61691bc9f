// What only the mnemonic tells of an x86-64 instruction, since Zydis has no field for it.
#pragma once

#include "symbols/isa/instruction.h"

#include <Zydis/Zydis.h>

#define IS(name) case ZYDIS_MNEMONIC_##name

enum operation_kind x86_64_operation(const ZydisDecodedInstruction *head);
enum jump_condition x86_64_condition(ZydisMnemonic mnemonic);
// Whether it gives a constant when one register is both of its sources.
bool x86_64_cancels_out(ZydisMnemonic mnemonic);
// Does nothing unless it works on a vector of integers.
void x86_64_describe_integer_elements(ZydisMnemonic mnemonic, struct instruction *ret);
