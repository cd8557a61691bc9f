#include "symbols/isa/x86_64_syntax.h"

#include "base/text.h"

#include <string.h>

void x86_64_formatter_init(ZydisFormatter *formatter)
{
    static const struct {
        ZydisFormatterProperty property;
        ZyanUPointer value;
    } style[] = {
        {ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE},
        {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_AUTO},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
    };
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t at = 0; at < COUNT_OF(style); at++)
        ZydisFormatterSetProperty(formatter, style[at].property, style[at].value);
}

// Zydis names conditions by their flags, where compilers and debuggers name the comparison.
static void append_mnemonic(struct instruction_text *ret, const char *mnemonic)
{
    static const char *const stems[] = {"j", "set", "cmov"};
    static const char *const conditions[][2] = {{"z", "e"},   {"nz", "ne"}, {"nl", "ge"},
                                                {"nle", "g"}, {"nb", "ae"}, {"nbe", "a"}};
    size_t length = strlen(ret->text);
    char *end = ret->text + length;
    snprintf(end, sizeof ret->text - length, "%s", mnemonic);
    for (size_t stem = 0; stem < COUNT_OF(stems); stem++)
        for (size_t at = 0; text_starts_with(mnemonic, stems[stem]) && at < COUNT_OF(conditions);
             at++)
            if (strcmp(mnemonic + strlen(stems[stem]), conditions[at][0]) == 0)
                snprintf(end, sizeof ret->text - length, "%s%s", stems[stem], conditions[at][1]);
}

static void append_token(struct instruction_text *ret, ZydisTokenType type, const char *token)
{
    size_t length = strlen(ret->text), room = sizeof ret->text - length;
    char *end = ret->text + length;
    const char *digits = token + (*token == '-');
    bool is_sign = type == ZYDIS_TOKEN_DELIMITER && (*token == '+' || *token == '-');
    if (type == ZYDIS_TOKEN_MNEMONIC)
        append_mnemonic(ret, token);
    else if (is_sign && length && end[-1] != ' ' && end[-1] != '[')
        snprintf(end, room, " %s ", token);
    else if (text_starts_with(digits, "0x") && strlen(digits) == 3 && digits[2] <= '9')
        snprintf(end, room, "%s%c", *token == '-' ? "-" : "", digits[2]);
    else
        snprintf(end, room, "%s", token);
}

bool x86_64_spell(const ZydisFormatter *formatter, const ZydisDecodedInstruction *instruction,
                  const ZydisDecodedOperand *operands, uint64_t address,
                  struct instruction_text *ret)
{
    char tokens[512];
    ZydisFormatterTokenConst *token;
    if (!ZYAN_SUCCESS(ZydisFormatterTokenizeInstruction(formatter, instruction, operands,
                                                        instruction->operand_count_visible, tokens,
                                                        sizeof tokens, address, &token, NULL)))
        return false;
    do {
        ZydisTokenType type;
        ZyanConstCharPointer text;
        if (ZYAN_SUCCESS(ZydisFormatterTokenGetValue(token, &type, &text)))
            append_token(ret, type, text);
    } while (ZYAN_SUCCESS(ZydisFormatterTokenNext(&token)));
    return true;
}
