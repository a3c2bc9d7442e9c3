// The SASS opcodes that we tell apart, shared by the decoder and the parser.
#ifndef WW_BINARY_OPCODES_H
#define WW_BINARY_OPCODES_H

#include "model/code.h"

// Which register fields an opcode uses, and how.
enum {
    WW_WRITES = 1,
    WW_READS_A = 2,
    WW_READS_B = 4,
    WW_READS_C = 8,
    WW_READS_PACKED = 16, // A and B as vectors of narrow integers
    WW_PICKS_BYTES = 32,  // of its operands, and leaves them as they are
};

// The uniform datapath's twin of an opcode has this bit set.
enum {
    WW_UNIFORM_BIT = 0x80
};

// What each thread of a matrix load or store addresses.
enum {
    WW_MATRIX_ROW_BYTES = 16
};

typedef struct {
    const char *mnemonic;
    ww_operation operation;
    uint8_t operands;
    ww_space space;
} ww_opcode;

// By the low nine bits of an instruction. One that we do not know is WW_OP_OTHER.
const ww_opcode *ww_opcode_by_encoding(unsigned encoding);
// By its mnemonic without modifiers.
const ww_opcode *ww_opcode_by_mnemonic(ww_slice mnemonic);
// Gives an instruction the opcode's operation and space, and no registers.
void ww_opcode_apply(const ww_opcode *opcode, ww_instruction *instruction);

#endif
