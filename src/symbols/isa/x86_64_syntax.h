// Spells x86-64 instructions in Intel's syntax, as debuggers do.
#pragma once

#include "symbols/isa/instruction.h"

#include <Zydis/Zydis.h>

void x86_64_formatter_init(ZydisFormatter *formatter);
// Appends to `ret`.
bool x86_64_spell(const ZydisFormatter *formatter, const ZydisDecodedInstruction *instruction,
                  const ZydisDecodedOperand *operands, uint64_t address,
                  struct instruction_text *ret);
