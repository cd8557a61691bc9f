#include "symbols/isa/x86_64_mnemonics.h"

#include "base/macros.h"
#include "base/text.h"

#include <string.h>

// clang-format off
#define WITH_VEX(name) IS(name): IS(V##name)
#define PACKED(name) WITH_VEX(name##PS): WITH_VEX(name##PD)
#define SCALAR(name) WITH_VEX(name##SS): WITH_VEX(name##SD)
#define FLOATING(name) PACKED(name): SCALAR(name): IS(V##name##PH): IS(V##name##SH)
#define NARROW(name) WITH_VEX(name##B): WITH_VEX(name##W): WITH_VEX(name##D)
#define INTEGERS(name) NARROW(name): WITH_VEX(name##Q)
#define X87(name) IS(F##name): IS(F##name##P): IS(FI##name)

// Zydis's categories follow the extensions of the instruction set, so few tell the operation.
enum operation_kind x86_64_operation(const ZydisDecodedInstruction *head)
{
    switch (head->mnemonic) {
    FLOATING(ADD): FLOATING(SUB): PACKED(ADDSUB): PACKED(HADD): PACKED(HSUB):
    INTEGERS(PADD): INTEGERS(PSUB): X87(ADD): X87(SUB): X87(SUBR):
    IS(ADD): IS(SUB): IS(INC): IS(DEC): IS(ADC): IS(SBB): IS(LEA): IS(XADD):
        return OPERATION_ADD;
    FLOATING(MUL): X87(MUL): IS(MUL): IS(IMUL): IS(MULX): WITH_VEX(PMULLW): WITH_VEX(PMULLD):
    IS(VPMULLQ): WITH_VEX(PMULUDQ): WITH_VEX(PMULDQ): WITH_VEX(PMADDWD):
    WITH_VEX(PSLLD): WITH_VEX(PSLLQ):
        return OPERATION_MULTIPLY;
    FLOATING(DIV): X87(DIV): X87(DIVR): IS(DIV): IS(IDIV):
        return OPERATION_DIVIDE;
    FLOATING(SQRT): IS(FSQRT):
        return OPERATION_SQUARE_ROOT;
    FLOATING(MIN): FLOATING(MAX): NARROW(PMINS): NARROW(PMINU): NARROW(PMAXS): NARROW(PMAXU):
    IS(VPMINSQ): IS(VPMINUQ): IS(VPMAXSQ): IS(VPMAXUQ):
        return OPERATION_EXTREME;
    IS(CMP): IS(TEST): FLOATING(CMP): SCALAR(COMI): SCALAR(UCOMI): INTEGERS(PCMPEQ):
    INTEGERS(PCMPGT):
        return OPERATION_COMPARE;
    PACKED(AND): PACKED(ANDN): PACKED(OR): PACKED(XOR): PACKED(SHUF): PACKED(UNPCKL):
    PACKED(UNPCKH): PACKED(BLEND): PACKED(BLENDV): WITH_VEX(PSHUFD): WITH_VEX(PSHUFB):
    WITH_VEX(PUNPCKLQDQ): WITH_VEX(PUNPCKHQDQ): IS(VPERMD): IS(VPERMQ): WITH_VEX(PALIGNR):
    WITH_VEX(MOVHLPS): WITH_VEX(MOVLHPS): WITH_VEX(MOVDDUP): WITH_VEX(INSERTPS):
    IS(VPERMPD): IS(VPERMPS): IS(VPERMILPD): IS(VPERMILPS): IS(VPERM2F128): IS(VINSERTF128):
    IS(VEXTRACTF128): IS(VINSERTI128): IS(VEXTRACTI128): IS(VEXTRACTF64X2): IS(VEXTRACTF64X4):
    IS(VEXTRACTF32X4): IS(VEXTRACTF32X8): IS(VALIGND): IS(VALIGNQ):
        return OPERATION_SHUFFLE;
    IS(VMASKMOVPS): IS(VMASKMOVPD): IS(VPMASKMOVD): IS(VPMASKMOVQ): IS(PUSH): IS(POP):
        return OPERATION_MOVE;
    default:
        break;
    }
    switch (head->meta.category) {
    case ZYDIS_CATEGORY_VFMA: case ZYDIS_CATEGORY_FMA4:
        return OPERATION_MULTIPLY_ADD;
    case ZYDIS_CATEGORY_DATAXFER: case ZYDIS_CATEGORY_GATHER: case ZYDIS_CATEGORY_AVX2GATHER:
    case ZYDIS_CATEGORY_SCATTER:
        return OPERATION_MOVE;
    case ZYDIS_CATEGORY_BROADCAST: case ZYDIS_CATEGORY_BLEND: case ZYDIS_CATEGORY_CMOV:
        return OPERATION_SHUFFLE;
    case ZYDIS_CATEGORY_CONVERT:
        return OPERATION_CONVERT;
    case ZYDIS_CATEGORY_LOGICAL:
        return OPERATION_BITWISE;
    default:
        return OPERATION_OTHER;
    }
}

enum jump_condition x86_64_condition(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    IS(JZ): return JUMP_IF_ZERO;
    IS(JNZ): return JUMP_IF_NOT_ZERO;
    IS(JL): IS(JB): IS(JS): return JUMP_IF_NEGATIVE;
    IS(JNL): IS(JNB): IS(JNS): return JUMP_IF_NOT_NEGATIVE;
    IS(JNLE): IS(JNBE): return JUMP_IF_POSITIVE;
    IS(JLE): IS(JBE): return JUMP_IF_NOT_POSITIVE;
    default: return JUMP_IF_OTHER;
    }
}

bool x86_64_cancels_out(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    IS(XOR): IS(SUB): IS(SBB): PACKED(XOR): WITH_VEX(PXOR): IS(VPXORD): IS(VPXORQ): INTEGERS(PCMPEQ):
        return true;
    default:
        return false;
    }
}
// clang-format on

static uint8_t bytes_of_letter(char letter)
{
    const char *letters = "bwdq", *found = letter ? strchr(letters, letter) : NULL;
    return found ? 1U << (found - letters) : 0;
}

// Zydis has most vectors of integers as doublewords. The last letter of the mnemonic tells their
// elements, and the one before it those of a conversion's source.
void x86_64_describe_integer_elements(ZydisMnemonic mnemonic, struct instruction *ret)
{
    const char *name = ZydisMnemonicGetString(mnemonic);
    name += *name == 'v';
    size_t length = strlen(name);
    if (*name != 'p' || !bytes_of_letter(name[length - 1]))
        return;
    ret->element_bytes = bytes_of_letter(name[length - 1]);
    if (text_starts_with(name, "punpck") || text_starts_with(name, "pack") ||
        text_starts_with(name, "pmov")) {
        ret->operation = OPERATION_CONVERT;
        ret->from_bytes = bytes_of_letter(name[length - 2]);
        ret->to_bytes = ret->element_bytes;
        ret->vector_bits = GREATER(ret->vector_bits, 128);
    }
}
