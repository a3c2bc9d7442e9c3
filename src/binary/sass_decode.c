// Decodes an instruction's operation, registers, access and schedule from its bits.
#include "binary/sass.h"

#include "base/cursor.h"
#include "binary/opcodes.h"
#include "binary/sass_bits.h"

static const bit_field GUARD = {12, 4}, ACCESS_OFFSET = {40, 24};
static const bit_field FUNCTION = {74, 4}, ROUNDING = {78, 2};
static const bit_field HAS_DESCRIPTOR = {76, 1}, HAS_UNIFORM = {91, 1};
static const bit_field COPY_OFFSET = {32, 12}, COPY_WIDTH = {74, 2}, WIDE_OFFSET = {40, 17};
static const bit_field ATOMIC_OFFSET = {40, 23}, FLOAT_ATOMIC_TYPE = {73, 4};
static const bit_field DELAY = {105, 4}, SETS_SCOREBOARD = {110, 3}, AWAITS = {116, 6};
static const bit_field STAYS_ON_WARP = {109, 1}, KEPT_SOURCES = {122, 3};
static const bit_field BRANCH_CONDITION = {87, 4}, BRANCH_ON_DIVERGENCE = {32, 2};

enum {
    GUARD_ALWAYS = 7,
    ROUND_UP = 2,
    WIDE_ACCESS_BYTES = 32,
};

enum {
    ENCODING_SELECT = 0x007,
    ENCODING_HALF_FMA = 0x031,
    ENCODING_HALF_FMA_OR_ADD = 0x035,
    ENCODING_ADD_OR_VOLTA_MMA = 0x036,
    ENCODING_MMA = 0x03c,
    ENCODING_FIRST_LATE_UNIFORM = 0x049,
    ENCODING_LAST_LATE_UNIFORM = 0x060,
    ENCODING_UNIFORM_MOVE = 0x082,
    ENCODING_CALL_RELATIVE = 0x144,
    ENCODING_BRANCH = 0x147,
    ENCODING_EXIT = 0x14d,
    ENCODING_WIDE_LOAD = 0x17e,
    ENCODING_WIDE_STORE = 0x17f,
    ENCODING_GENERIC_LOAD = 0x180,
    ENCODING_GENERIC_STORE = 0x185,
    ENCODING_SHARED_SWAP = 0x18d,
    ENCODING_FLOAT_ATOMIC = 0x1a2,
    ENCODING_FLOAT_GLOBAL_ATOMIC = 0x1a3,
    ENCODING_FLOAT_REDUCTION = 0x1a6,
};

static int32_t get_signed(machine_code code, bit_field field) {
    int64_t sign = (int64_t)1 << (field.count - 1);
    return (int32_t)((get(code, field) ^ sign) - sign);
}

// Some encodings were given a new meaning on later GPUs.
static unsigned encoding_of(machine_code code, int architecture) {
    unsigned encoding = get(code, OPCODE);
    if (encoding == ENCODING_HALF_FMA_OR_ADD && architecture < BLACKWELL) {
        return ENCODING_HALF_FMA;
    }
    if (encoding >= ENCODING_FIRST_LATE_UNIFORM && encoding <= ENCODING_LAST_LATE_UNIFORM &&
        architecture >= CONSUMER_BLACKWELL) {
        return ENCODING_UNIFORM_MOVE;
    }
    return encoding == ENCODING_ADD_OR_VOLTA_MMA && architecture < AMPERE ? ENCODING_MMA : encoding;
}

static bool is_access(ww_operation operation) {
    return operation >= WW_OP_LOAD && operation <= WW_OP_ASYNC_COPY;
}

static void decode_registers(machine_code code, const ww_opcode *opcode, ww_instruction *out) {
    bool is_wide_select =
        get(code, OPCODE) == ENCODING_SELECT && get(code, FORM) == FORM_C_CONSTANT;
    unsigned form =
        is_access(opcode->operation) || is_wide_select ? FORM_REGISTERS : get(code, FORM);
    bool b_moved = moves_b(form);
    bool reads_b = opcode->operands & WW_READS_B, reads_c = opcode->operands & WW_READS_C;
    if (opcode->operands & WW_WRITES) {
        out->destination = (uint8_t)get(code, REGISTER_D);
    }
    if (opcode->operands & WW_READS_A) {
        out->sources[0] = (uint8_t)get(code, REGISTER_A);
    }
    if (reads_b && (form == FORM_REGISTERS || (b_moved && reads_c))) {
        out->sources[1] = (uint8_t)get(code, b_moved ? REGISTER_C : REGISTER_B);
    }
    if (reads_c && !b_moved) {
        out->sources[2] = (uint8_t)get(code, REGISTER_C);
    }
    out->reads_uniform = form == FORM_B_UNIFORM || form == FORM_C_UNIFORM;
    if (form == FORM_C_IMMEDIATE || form == FORM_B_IMMEDIATE) {
        out->immediate = get(code, IMMEDIATE);
    }
}

// Hopper gave atomics on floats encodings of their own, and renumbered the integer types.
static int atomic_width(machine_code code, int architecture) {
    static const int before_hopper[] = {4, 4, 8, 4, 4, 8, 8, 4};
    static const int integers[] = {4, 4, 8, 8, 16, 4, 4, 4};
    static const int floats[] = {4, 8, 16, 4, 8, 16, 4, 4, 4, 4, 8, 16, 4, 8, 16, 8};
    unsigned encoding = get(code, OPCODE);
    if (encoding == ENCODING_FLOAT_ATOMIC || encoding == ENCODING_FLOAT_GLOBAL_ATOMIC ||
        encoding == ENCODING_FLOAT_REDUCTION) {
        return floats[get(code, FLOAT_ATOMIC_TYPE)];
    }
    return (architecture < HOPPER ? before_hopper : integers)[get(code, ACCESS_WIDTH)];
}

static void decode_atomic(machine_code code, int architecture, ww_instruction *out) {
    bool is_shared = out->space == WW_SPACE_SHARED;
    out->width_bytes = atomic_width(code, architecture);
    out->reads_uniform = get(code, HAS_UNIFORM) && (is_shared || architecture < AMPERE);
    out->offset =
        get_signed(code, is_shared || architecture < BLACKWELL ? ACCESS_OFFSET : ATOMIC_OFFSET);
    // This form only says in a predicate whether it swapped.
    if (get(code, OPCODE) == ENCODING_SHARED_SWAP && get(code, FORM) == FORM_C_IMMEDIATE) {
        out->destination = WW_NO_REGISTER;
    }
}

// A uniform register that only describes the memory is no part of the address. From Ampere on,
// that is what the uniform register of an atomic, a copy or a wide access to global memory does.
static void decode_access(machine_code code, int architecture, ww_instruction *out) {
    static const int widths[] = {1, 1, 2, 2, 4, 8, 16, 16};
    unsigned encoding = get(code, OPCODE);
    out->width_bytes = widths[get(code, ACCESS_WIDTH)];
    if (out->operation == WW_OP_ATOMIC || out->operation == WW_OP_COMPARE_AND_SWAP) {
        decode_atomic(code, architecture, out);
    } else if (out->operation == WW_OP_ASYNC_COPY) {
        out->width_bytes = architecture < BLACKWELL ? out->width_bytes : 4 << get(code, COPY_WIDTH);
        out->offset = get_signed(code, COPY_OFFSET);
    } else if (encoding == ENCODING_WIDE_LOAD || encoding == ENCODING_WIDE_STORE) {
        out->width_bytes = WIDE_ACCESS_BYTES;
        out->offset = get_signed(code, WIDE_OFFSET) * WIDE_ACCESS_BYTES;
    } else if ((encoding == ENCODING_GENERIC_LOAD || encoding == ENCODING_GENERIC_STORE) &&
               !get(code, HAS_UNIFORM)) {
        out->offset = get_signed(code, IMMEDIATE);
        out->sources[1] =
            out->operation == WW_OP_STORE ? (uint8_t)get(code, REGISTER_C) : WW_NO_REGISTER;
    } else {
        bool describes =
            architecture >= AMPERE && out->space != WW_SPACE_SHARED && get(code, HAS_DESCRIPTOR);
        out->reads_uniform = get(code, HAS_UNIFORM) && !describes;
        out->offset = get_signed(code, ACCESS_OFFSET);
    }
}

// From the next instruction. Hopper moved the low bits to the destination's field.
static int64_t branch_distance(machine_code code, int architecture) {
    int64_t distance = (int32_t)(get(code, IMMEDIATE) & ~3U);
    return architecture < HOPPER ? distance : distance * 256 + 4 * (int64_t)get(code, REGISTER_D);
}

// Besides its guard, a branch may test a second predicate, a uniform one, or for divergence.
static bool always_jumps(machine_code code, unsigned encoding) {
    bool is_plain_branch = encoding == ENCODING_BRANCH && get(code, FORM) == FORM_B_IMMEDIATE &&
                           get(code, BRANCH_ON_DIVERGENCE) == 0;
    return (is_plain_branch || encoding == ENCODING_EXIT) && get(code, GUARD) == GUARD_ALWAYS &&
           get(code, BRANCH_CONDITION) == GUARD_ALWAYS;
}

void ww_sass_decode(ww_slice bytes, int architecture, ww_instruction *instruction) {
    ww_cursor cursor = {.rest = bytes};
    machine_code code;
    code.words[0] = ww_cursor_integer(&cursor, 8);
    code.words[1] = ww_cursor_integer(&cursor, 8);
    unsigned encoding = encoding_of(code, architecture);
    const ww_opcode *opcode = ww_opcode_by_encoding(encoding);

    ww_opcode_apply(opcode, instruction);
    decode_registers(code, opcode, instruction);
    instruction->is_predicated = get(code, GUARD) != GUARD_ALWAYS;
    instruction->delay_cycles = (uint8_t)get(code, DELAY);
    instruction->awaits_scoreboards = (uint8_t)get(code, AWAITS);
    if (get(code, SETS_SCOREBOARD) < WW_SCOREBOARD_COUNT) {
        instruction->sets_scoreboards = (uint8_t)(1U << get(code, SETS_SCOREBOARD));
    }
    if (is_access(opcode->operation)) {
        decode_access(code, architecture, instruction);
    }
    instruction->kept_sources = get(code, STAYS_ON_WARP) ? (uint8_t)get(code, KEPT_SOURCES) : 0;
    instruction->always_jumps = always_jumps(code, encoding);
    instruction->arithmetic = ww_sass_arithmetic(code, encoding, architecture, instruction);
    if (opcode->operation == WW_OP_SPECIAL_FUNCTION && get(code, FUNCTION) < WW_FUNCTION_COUNT) {
        instruction->function = (ww_special_function)get(code, FUNCTION);
    }
    if (encoding == ENCODING_BRANCH || encoding == ENCODING_CALL_RELATIVE) {
        instruction->target =
            instruction->address + WW_SASS_BYTES + (uint64_t)branch_distance(code, architecture);
    }
    ww_slice mnemonic = ww_slice_of(opcode->mnemonic);
    if (ww_slice_equals(mnemonic, "I2F") && get(code, ROUNDING) == ROUND_UP) {
        instruction->operation = WW_OP_DIVISOR_TO_FLOAT;
    }
    if (ww_slice_equals(mnemonic, "LDSM") || ww_slice_equals(mnemonic, "STSM")) {
        instruction->width_bytes = WW_MATRIX_ROW_BYTES;
    }
}
