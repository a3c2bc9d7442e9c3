// From Volta on, an instruction is 128 bits with its fields in fixed places: the opcode, a form
// that says which operand is a register and which a constant, a guard predicate, four registers,
// and at the top the compiler's schedule. Only the decoder's own files include this.
#ifndef WW_BINARY_SASS_BITS_H
#define WW_BINARY_SASS_BITS_H

#include "model/code.h"

typedef struct {
    uint64_t words[2];
} machine_code;

typedef struct {
    unsigned first, count; // never across the two words
} bit_field;

static const bit_field OPCODE = {0, 9}, FORM = {9, 3};
static const bit_field REGISTER_D = {16, 8}, REGISTER_A = {24, 8}, REGISTER_B = {32, 8};
static const bit_field REGISTER_C = {64, 8}, IMMEDIATE = {32, 32}, ACCESS_WIDTH = {73, 3};

enum {
    FORM_REGISTERS = 1,
    FORM_C_IMMEDIATE = 2,
    FORM_C_CONSTANT = 3,
    FORM_B_IMMEDIATE = 4,
    FORM_B_CONSTANT = 5,
    FORM_B_UNIFORM = 6,
    FORM_C_UNIFORM = 7,
    AMPERE = 80,
    HOPPER = 90,
    BLACKWELL = 100,
    CONSUMER_BLACKWELL = 120,
};

static inline uint32_t get(machine_code code, bit_field field) {
    uint64_t mask = ((uint64_t)1 << field.count) - 1;
    return (uint32_t)(code.words[field.first / 64] >> field.first % 64 & mask);
}

// Where the third operand is no register, the second moves to its field.
static inline bool moves_b(unsigned form) {
    return form == FORM_C_IMMEDIATE || form == FORM_C_CONSTANT || form == FORM_C_UNIFORM;
}

// `encoding` is the opcode as the table of opcodes numbers it, and `decoded` has all else.
ww_arithmetic ww_sass_arithmetic(machine_code code, unsigned encoding, int architecture,
                                 const ww_instruction *decoded);

#endif
