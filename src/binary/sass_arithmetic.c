// Decodes the integer arithmetic that addresses are made of. Only the low word of a result is
// followed, so carries and high halves need no meaning. The uniform datapath's instructions are
// laid out like their twins. tests/e2e/test_cubin_oracle.py holds all this against nvdisasm.
#include "binary/opcodes.h"
#include "binary/sass_bits.h"

static const bit_field NEGATES_A = {72, 1}, NEGATES_B = {63, 1}, NEGATES_C = {75, 1};
static const bit_field IS_LONG_SUM = {73, 1}, TAKES_CARRY = {74, 1}, IS_LONG_MOVE = {80, 1};
static const bit_field SCALE = {75, 5}, SHIFTS_RIGHT = {76, 1}, IS_HIGH = {80, 1};
static const bit_field LONG_IMMEDIATE = {24, 32}; // its low word
static const bit_field MODIFIERS = {72, 9}, SPECIAL_REGISTER = {72, 8};
static const bit_field CONSTANT_OFFSET = {38, 16}, UNIFORM_LOAD_OFFSET = {37, 16};
static const bit_field CONSTANT_BANK = {54, 5}, CHOOSES_LEAST = {87, 4};

enum {
    MOVE = 0x002,
    CLOCK_OR_ZERO = 0x005,
    ADD_THREE = 0x010,
    SCALE_AND_ADD = 0x011,
    LOGIC = 0x012,
    CLAMP = 0x017,
    SHIFT = 0x019,
    MULTIPLY_ADD = 0x024,
    MULTIPLY_ADD_WIDE = 0x025,
    HALF_FMA = 0x031,
    ADD = 0x035,
    VECTOR_ADD = 0x036,
    ADD_AND_CLAMP = 0x046,
    VECTOR_CLAMP = 0x048,
    UNIFORM_ADD_LONG = 0x097,
    UNIFORM_CONSTANT = 0x0b9,
    TO_UNIFORM = 0x0ca,
    SPECIAL = 0x119,
    CONSTANT = 0x182,
    UNIFORM_LOAD = 0x1ac,
    TO_UNIFORM_BEFORE_HOPPER = 0x1c2,
    UNIFORM_SPECIAL = 0x1c3,
    WARP_REDUCTION = 0x1c4,
};

enum {
    OLD_UNIFORM_ZERO = 63,
    WORD_WIDTH = 4, // as ACCESS_WIDTH counts; each step from there doubles it
    WORD_BITS = 32,
};

typedef struct {
    machine_code code;
    int architecture;
    bool is_uniform;
} encoded;

static ww_operand number(uint32_t value) {
    return (ww_operand){WW_OPERAND_NUMBER, .value = value};
}

static ww_operand named(const encoded *at, bit_field field, bool is_uniform) {
    uint32_t zero = is_uniform && at->architecture < BLACKWELL ? OLD_UNIFORM_ZERO : WW_NO_REGISTER;
    uint32_t index = get(at->code, field) & zero;
    return index == zero ? number(0)
                         : (ww_operand){is_uniform ? WW_OPERAND_UNIFORM : WW_OPERAND_REGISTER,
                                        .value = index};
}

static ww_operand constant(const encoded *at, bit_field offset) {
    uint32_t first_parameter = at->architecture >= BLACKWELL ? 0x380
                               : at->architecture >= HOPPER  ? 0x210
                                                             : 0x160;
    uint32_t address = get(at->code, CONSTANT_BANK) << offset.count | get(at->code, offset);
    return (ww_operand){address >= first_parameter ? WW_OPERAND_PARAMETER : WW_OPERAND_LAUNCH,
                        .value = address};
}

static ww_operand special(const encoded *at) {
    uint32_t index = get(at->code, SPECIAL_REGISTER);
    bool is_thread = index == WW_SASS_LANE || index - WW_SASS_THREAD_X < 3;
    return (ww_operand){is_thread ? WW_OPERAND_THREAD : WW_OPERAND_BLOCK, .value = index};
}

// A sign belongs to an operand's field, whichever operand the form puts there.
static void read_terms(const encoded *at, bool has_signs, ww_operand terms[WW_SOURCE_COUNT]) {
    unsigned form = get(at->code, FORM);
    bool is_immediate = form == FORM_B_IMMEDIATE || form == FORM_C_IMMEDIATE;
    ww_operand middle = is_immediate ? number(get(at->code, IMMEDIATE))
                        : form == FORM_B_CONSTANT || form == FORM_C_CONSTANT
                            ? constant(at, CONSTANT_OFFSET)
                            : named(at, REGISTER_B, at->is_uniform || form != FORM_REGISTERS);
    ww_operand last = named(at, REGISTER_C, at->is_uniform);
    terms[0] = named(at, REGISTER_A, at->is_uniform);
    terms[0].is_negated = has_signs && get(at->code, NEGATES_A);
    middle.is_negated = has_signs && !is_immediate && get(at->code, NEGATES_B);
    last.is_negated = has_signs && get(at->code, NEGATES_C);
    bool b_moved = moves_b(form);
    terms[1] = b_moved ? last : middle;
    terms[2] = b_moved ? middle : last;
}

static ww_arithmetic copy_of(ww_operand term, int words) {
    return (ww_arithmetic){WW_ARITHMETIC_COPY, .terms = {term}, .words = words};
}

// A narrow or indexed load of a constant is no plain copy.
static ww_arithmetic load_constant(const encoded *at, bit_field offset, ww_operand index) {
    int width = (int)get(at->code, ACCESS_WIDTH) - WORD_WIDTH;
    ww_arithmetic arithmetic =
        copy_of(constant(at, offset), width > 0 ? 1 << (width > 1 ? 2 : 1) : 1);
    if (width < 0 || index.kind != WW_OPERAND_NUMBER) {
        arithmetic.kind = WW_ARITHMETIC_UNKNOWN;
        arithmetic.terms[1] = index;
    }
    return arithmetic;
}

static ww_arithmetic function_of(const encoded *at, unsigned twin) {
    ww_arithmetic arithmetic = {WW_ARITHMETIC_FUNCTION,
                                twin << MODIFIERS.count | get(at->code, MODIFIERS), .words = 1};
    read_terms(at, false, arithmetic.terms);
    return arithmetic;
}

// A minimum or a maximum, such as keeps an index within its row.
static ww_arithmetic clamp_of(const encoded *at, unsigned twin) {
    ww_arithmetic arithmetic = function_of(at, twin);
    arithmetic.function = arithmetic.function << CHOOSES_LEAST.count | get(at->code, CHOOSES_LEAST);
    arithmetic.terms[1].is_negated = get(at->code, NEGATES_B);
    arithmetic.terms[2] = twin == ADD_AND_CLAMP ? arithmetic.terms[2] : number(0);
    return arithmetic;
}

static ww_arithmetic shift_of(const encoded *at, unsigned twin) {
    ww_arithmetic arithmetic = {WW_ARITHMETIC_PRODUCT, .words = 1};
    read_terms(at, twin == SCALE_AND_ADD, arithmetic.terms);
    ww_operand by = twin == SHIFT ? arithmetic.terms[1] : number(get(at->code, SCALE));
    if (get(at->code, IS_HIGH) || (twin == SHIFT && get(at->code, SHIFTS_RIGHT)) ||
        by.kind != WW_OPERAND_NUMBER || by.value >= WORD_BITS) {
        return function_of(at, twin);
    }
    arithmetic.terms[2] = twin == SHIFT ? number(0) : arithmetic.terms[1];
    arithmetic.terms[1] = number(1U << by.value);
    return arithmetic;
}

static ww_arithmetic sum_of(const encoded *at, unsigned twin) {
    ww_arithmetic arithmetic = {WW_ARITHMETIC_SUM, .words = 1};
    read_terms(at, true, arithmetic.terms);
    if (twin == MULTIPLY_ADD || twin == MULTIPLY_ADD_WIDE) {
        arithmetic.kind = WW_ARITHMETIC_PRODUCT;
    } else if (twin == ADD || twin == VECTOR_ADD) {
        arithmetic.terms[2] = number(0);
    }
    bool is_long = twin == MULTIPLY_ADD_WIDE || (twin == ADD && get(at->code, IS_LONG_SUM)) ||
                   (twin | WW_UNIFORM_BIT) == UNIFORM_ADD_LONG;
    arithmetic.words = is_long ? 2 : 1;
    arithmetic.kind = get(at->code, TAKES_CARRY) ? WW_ARITHMETIC_UNKNOWN : arithmetic.kind;
    return arithmetic;
}

static ww_arithmetic unknown_of(const encoded *at, const ww_instruction *decoded) {
    ww_arithmetic arithmetic = {.words = decoded->operation == WW_OP_FP64 ? 2 : 1};
    if (at->is_uniform || decoded->reads_uniform) {
        read_terms(at, false, arithmetic.terms);
        return arithmetic;
    }
    for (int i = 0; i < WW_SOURCE_COUNT; i++) {
        if (decoded->sources[i] != WW_NO_REGISTER) {
            arithmetic.terms[i] = (ww_operand){WW_OPERAND_REGISTER, .value = decoded->sources[i]};
        }
    }
    return arithmetic;
}

static ww_arithmetic access_of(const encoded *at, const ww_instruction *decoded) {
    bit_field base = decoded->operation == WW_OP_LOAD ? REGISTER_B : REGISTER_C;
    return (ww_arithmetic){WW_ARITHMETIC_ACCESS,
                           .terms = {named(at, REGISTER_A, false),
                                     decoded->reads_uniform ? named(at, base, true) : number(0),
                                     number((uint32_t)decoded->offset)},
                           .words = (decoded->width_bytes + 3) / 4};
}

static ww_arithmetic compute(const encoded *at, unsigned encoding, const ww_instruction *decoded) {
    ww_operand terms[WW_SOURCE_COUNT];
    read_terms(at, false, terms);
    switch (encoding) {
    case CLOCK_OR_ZERO:
        return special(at).value == WW_NO_REGISTER ? copy_of(number(0), 2)
                                                   : unknown_of(at, decoded);
    case HALF_FMA: // times zero, it is a move that spares the integer pipe
        return get(at->code, FORM) == FORM_C_IMMEDIATE && terms[0].kind == WW_OPERAND_NUMBER
                   ? copy_of(terms[2], 1)
                   : unknown_of(at, decoded);
    case SPECIAL:
    case UNIFORM_SPECIAL:
        return copy_of(special(at), 1);
    case TO_UNIFORM:
    case TO_UNIFORM_BEFORE_HOPPER:
        return copy_of(named(at, REGISTER_A, false), 1);
    case CONSTANT:
        return load_constant(at, CONSTANT_OFFSET, terms[0]);
    case UNIFORM_CONSTANT:
        return load_constant(at, CONSTANT_OFFSET, number(0));
    case UNIFORM_LOAD:
        return load_constant(at, UNIFORM_LOAD_OFFSET, terms[0]);
    case UNIFORM_ADD_LONG:
        return sum_of(at, encoding & ~(unsigned)WW_UNIFORM_BIT);
    default:
        break;
    }
    unsigned twin = at->is_uniform ? encoding & ~(unsigned)WW_UNIFORM_BIT : encoding;
    switch (twin) {
    case MOVE:
        if (get(at->code, FORM) == FORM_C_IMMEDIATE) {
            return (ww_arithmetic){WW_ARITHMETIC_SUM,
                                   .terms = {number(get(at->code, LONG_IMMEDIATE))}, .words = 2};
        }
        return copy_of(terms[1], get(at->code, IS_LONG_MOVE) ? 2 : 1);
    case ADD_THREE:
    case ADD:
    case VECTOR_ADD:
    case MULTIPLY_ADD:
    case MULTIPLY_ADD_WIDE:
        return sum_of(at, twin);
    case SCALE_AND_ADD:
    case SHIFT:
        return shift_of(at, twin);
    case LOGIC:
        return function_of(at, twin);
    case CLAMP:
    case VECTOR_CLAMP:
    case ADD_AND_CLAMP:
        return clamp_of(at, twin);
    default:
        return unknown_of(at, decoded);
    }
}

ww_arithmetic ww_sass_arithmetic(machine_code code, unsigned encoding, int architecture,
                                 const ww_instruction *decoded) {
    encoded at = {code, architecture,
                  decoded->operation == WW_OP_UNIFORM || encoding == UNIFORM_SPECIAL ||
                      encoding == WARP_REDUCTION};
    // The table has one number for many uniform instructions that later GPUs added.
    bool is_renumbered = at.is_uniform && encoding != get(code, OPCODE);
    ww_arithmetic arithmetic = decoded->operation == WW_OP_LOAD || decoded->operation == WW_OP_STORE
                                   ? access_of(&at, decoded)
                               : is_renumbered ? unknown_of(&at, decoded)
                                               : compute(&at, encoding, decoded);
    arithmetic.result = named(&at, REGISTER_D, at.is_uniform);
    if (arithmetic.result.kind == WW_OPERAND_NUMBER ||
        (!at.is_uniform && decoded->destination == WW_NO_REGISTER)) {
        arithmetic.words = 0;
    }
    return arithmetic;
}
