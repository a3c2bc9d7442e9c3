#include "binary/opcodes.h"

enum {
    D = WW_WRITES,
    A = WW_READS_A,
    B = WW_READS_B,
    C = WW_READS_C,
    ENCODINGS = 512,
    UNIFORM_MOVE = 0x82,
    TENSOR_MEMORY_MMA = 0x1ea,
};

// NVIDIA publishes no encodings. Each of these was checked with nvdisasm, and
// tests/e2e/test_cubin_oracle.py repeats that on sm_75 to sm_120 for all but a dozen rare ones.
static const ww_opcode OPCODES[ENCODINGS] = {
    [0x002] = {"MOV", WW_OP_MOVE, D | B, WW_SPACE_NONE},
    [0x003] = {"P2R", WW_OP_INTEGER, D | A, WW_SPACE_NONE},
    [0x004] = {"R2P", WW_OP_INTEGER, A, WW_SPACE_NONE},
    [0x005] = {"CS2R", WW_OP_MOVE, D, WW_SPACE_NONE},
    [0x006] = {"VOTE", WW_OP_INTEGER, D, WW_SPACE_NONE},
    [0x007] = {"SEL", WW_OP_INTEGER, D | A | B, WW_SPACE_NONE},
    [0x008] = {"FSEL", WW_OP_FP32_COMPARE, D | A | B, WW_SPACE_NONE},
    [0x009] = {"FMNMX", WW_OP_FP32_COMPARE, D | A | B, WW_SPACE_NONE},
    [0x00a] = {"FSET", WW_OP_FP32_COMPARE, D | A | B, WW_SPACE_NONE},
    [0x00b] = {"FSETP", WW_OP_FP32_COMPARE, A | B, WW_SPACE_NONE},
    [0x00c] = {"ISETP", WW_OP_INTEGER, A | B, WW_SPACE_NONE},
    [0x010] = {"IADD3", WW_OP_INTEGER, D | A | B | C, WW_SPACE_NONE},
    [0x011] = {"LEA", WW_OP_INTEGER, D | A | B | C, WW_SPACE_NONE},
    [0x012] = {"LOP3", WW_OP_INTEGER, D | A | B | C, WW_SPACE_NONE},
    [0x013] = {"IABS", WW_OP_INTEGER, D | B, WW_SPACE_NONE},
    [0x014] = {"VABSDIFF", WW_OP_INTEGER, D | A | B | C, WW_SPACE_NONE},
    [0x015] = {"VABSDIFF4", WW_OP_INTEGER, D | A | B | C, WW_SPACE_NONE},
    [0x016] = {"PRMT", WW_OP_INTEGER, D | A | B | C | WW_PICKS_BYTES, WW_SPACE_NONE},
    [0x017] = {"IMNMX", WW_OP_INTEGER, D | A | B, WW_SPACE_NONE},
    [0x019] = {"SHF", WW_OP_INTEGER, D | A | B | C, WW_SPACE_NONE},
    [0x01a] = {"SGXT", WW_OP_INTEGER, D | A | B, WW_SPACE_NONE},
    [0x01b] = {"BMSK", WW_OP_INTEGER, D | A | B, WW_SPACE_NONE},
    [0x01c] = {"PLOP3", WW_OP_INTEGER, 0, WW_SPACE_NONE},
    [0x020] = {"FMUL", WW_OP_FP32, D | A | B, WW_SPACE_NONE},
    [0x021] = {"FADD", WW_OP_FP32, D | A | B, WW_SPACE_NONE},
    [0x023] = {"FFMA", WW_OP_FP32_FMA, D | A | B | C, WW_SPACE_NONE},
    [0x024] = {"IMAD", WW_OP_INTEGER_MULTIPLY, D | A | B | C, WW_SPACE_NONE},
    [0x025] = {"IMAD", WW_OP_INTEGER_MULTIPLY, D | A | B | C, WW_SPACE_NONE},
    [0x026] = {"IDP", WW_OP_INTEGER_MULTIPLY, D | A | B | C | WW_READS_PACKED, WW_SPACE_NONE},
    [0x027] = {"IMAD", WW_OP_INTEGER_MULTIPLY_HIGH, D | A | B | C, WW_SPACE_NONE},
    [0x028] = {"DMUL", WW_OP_FP64, D | A | B, WW_SPACE_NONE},
    [0x029] = {"DADD", WW_OP_FP64, D | A | C, WW_SPACE_NONE},
    [0x02a] = {"DSETP", WW_OP_FP64, A | B, WW_SPACE_NONE},
    [0x02b] = {"DFMA", WW_OP_FP64, D | A | B | C, WW_SPACE_NONE},
    [0x030] = {"HADD2", WW_OP_FP16, D | A | B, WW_SPACE_NONE},
    [0x031] = {"HFMA2", WW_OP_FP16, D | A | B | C, WW_SPACE_NONE},
    [0x032] = {"HMUL2", WW_OP_FP16, D | A | B, WW_SPACE_NONE},
    [0x033] = {"HSET2", WW_OP_FP16, D | A | B, WW_SPACE_NONE},
    [0x034] = {"HSETP2", WW_OP_FP16, A | B, WW_SPACE_NONE},
    [0x035] = {"IADD", WW_OP_INTEGER, D | A | B, WW_SPACE_NONE},
    [0x036] = {"VIADD", WW_OP_INTEGER, D | A | B, WW_SPACE_NONE},
    [0x037] = {"IMMA", WW_OP_MMA, D | A | B | C, WW_SPACE_NONE},
    [0x03a] = {"MOVM", WW_OP_SHUFFLE, D | A, WW_SPACE_NONE},
    [0x03b] = {"LDSM", WW_OP_LOAD, D | A, WW_SPACE_SHARED},
    [0x03c] = {"HMMA", WW_OP_MMA, D | A | B | C, WW_SPACE_NONE},
    [0x03d] = {"BMMA", WW_OP_MMA, D | A | B | C, WW_SPACE_NONE},
    [0x03e] = {"F2FP", WW_OP_INTEGER, D | A | B, WW_SPACE_NONE},
    [0x03f] = {"DMMA", WW_OP_MMA, D | A | B | C, WW_SPACE_NONE},
    [0x040] = {"HMNMX2", WW_OP_FP16, D | A | B, WW_SPACE_NONE},
    [0x043] = {"F2IP", WW_OP_INTEGER, D | A | B, WW_SPACE_NONE},
    [0x044] = {"STSM", WW_OP_STORE, A | B, WW_SPACE_SHARED},
    [0x045] = {"I2FP", WW_OP_INTEGER, D | B, WW_SPACE_NONE},
    [0x046] = {"VIADDMNMX", WW_OP_INTEGER, D | A | B | C, WW_SPACE_NONE},
    [0x048] = {"VIMNMX", WW_OP_INTEGER, D | A | B, WW_SPACE_NONE},
    [0x049] = {"FFMA2", WW_OP_FP32_FMA, D | A | B | C, WW_SPACE_NONE},
    [0x04a] = {"FMUL2", WW_OP_FP32, D | A | B, WW_SPACE_NONE},
    [0x04b] = {"FADD2", WW_OP_FP32, D | A | B, WW_SPACE_NONE},
    [0x076] = {"FMNMX3", WW_OP_FP32_COMPARE, D | A | B | C, WW_SPACE_NONE},
    [0x07a] = {"QMMA", WW_OP_MMA, D | A | B | C, WW_SPACE_NONE},
    [0x07f] = {"OMMA", WW_OP_MMA, D | A | B | C, WW_SPACE_NONE},
    [0x082] = {"UMOV", WW_OP_UNIFORM, 0, WW_SPACE_NONE},
    [0x086] = {"VOTEU", WW_OP_UNIFORM, 0, WW_SPACE_NONE},
    [0x0ca] = {"R2UR", WW_OP_UNIFORM, 0, WW_SPACE_NONE},
    [0x0cb] = {"CS2UR", WW_OP_UNIFORM, 0, WW_SPACE_NONE},
    [0x100] = {"FLO", WW_OP_BIT_COUNT, D | B, WW_SPACE_NONE},
    [0x101] = {"BREV", WW_OP_BIT_COUNT, D | B, WW_SPACE_NONE},
    [0x102] = {"FCHK", WW_OP_FP32_DIVIDE_CHECK, A | B, WW_SPACE_NONE},
    [0x104] = {"F2F", WW_OP_CONVERT, D | B, WW_SPACE_NONE},
    [0x105] = {"F2I", WW_OP_CONVERT, D | B, WW_SPACE_NONE},
    [0x106] = {"I2F", WW_OP_CONVERT, D | B, WW_SPACE_NONE},
    [0x107] = {"FRND", WW_OP_CONVERT, D | B, WW_SPACE_NONE},
    [0x108] = {"MUFU", WW_OP_SPECIAL_FUNCTION, D | B, WW_SPACE_NONE},
    [0x109] = {"POPC", WW_OP_BIT_COUNT, D | B, WW_SPACE_NONE},
    [0x110] = {"F2F", WW_OP_CONVERT_FP64, D | B, WW_SPACE_NONE},
    [0x111] = {"F2I", WW_OP_CONVERT_WIDE, D | B, WW_SPACE_NONE},
    [0x112] = {"I2F", WW_OP_CONVERT_WIDE, D | B, WW_SPACE_NONE},
    [0x113] = {"FRND", WW_OP_CONVERT_WIDE, D | B, WW_SPACE_NONE},
    [0x119] = {"S2R", WW_OP_SPECIAL_REGISTER, D, WW_SPACE_NONE},
    [0x11d] = {"BAR", WW_OP_BARRIER, 0, WW_SPACE_NONE},
    [0x141] = {"BSYNC", WW_OP_RECONVERGE, 0, WW_SPACE_NONE},
    [0x143] = {"CALL", WW_OP_CALL, 0, WW_SPACE_NONE},
    [0x144] = {"CALL", WW_OP_CALL, 0, WW_SPACE_NONE},
    [0x147] = {"BRA", WW_OP_BRANCH, 0, WW_SPACE_NONE},
    [0x148] = {"WARPSYNC", WW_OP_RECONVERGE, 0, WW_SPACE_NONE},
    [0x149] = {"BRX", WW_OP_BRANCH, A, WW_SPACE_NONE},
    [0x14d] = {"EXIT", WW_OP_EXIT, 0, WW_SPACE_NONE},
    [0x150] = {"RET", WW_OP_BRANCH, A, WW_SPACE_NONE},
    [0x160] = {"TEX", WW_OP_TEXTURE, D | A, WW_SPACE_NONE},
    [0x161] = {"TEX", WW_OP_TEXTURE, D | A, WW_SPACE_NONE},
    [0x163] = {"TLD4", WW_OP_TEXTURE, D | A, WW_SPACE_NONE},
    [0x164] = {"TLD4", WW_OP_TEXTURE, D | A, WW_SPACE_NONE},
    [0x166] = {"TLD", WW_OP_TEXTURE, D | A, WW_SPACE_NONE},
    [0x167] = {"TLD", WW_OP_TEXTURE, D | A, WW_SPACE_NONE},
    [0x16c] = {"TXD", WW_OP_TEXTURE, D | A, WW_SPACE_NONE},
    [0x16d] = {"TXD", WW_OP_TEXTURE, D | A, WW_SPACE_NONE},
    [0x17e] = {"LDG", WW_OP_LOAD, D | A, WW_SPACE_GLOBAL},
    [0x17f] = {"STG", WW_OP_STORE, A | B, WW_SPACE_GLOBAL},
    [0x180] = {"LD", WW_OP_LOAD, D | A, WW_SPACE_NONE},
    [0x181] = {"LDG", WW_OP_LOAD, D | A, WW_SPACE_GLOBAL},
    [0x182] = {"LDC", WW_OP_CONSTANT_LOAD, D | A, WW_SPACE_NONE},
    [0x183] = {"LDL", WW_OP_LOAD, D | A, WW_SPACE_LOCAL},
    [0x184] = {"LDS", WW_OP_LOAD, D | A, WW_SPACE_SHARED},
    [0x185] = {"ST", WW_OP_STORE, A | B, WW_SPACE_NONE},
    [0x186] = {"STG", WW_OP_STORE, A | B, WW_SPACE_GLOBAL},
    [0x187] = {"STL", WW_OP_STORE, A | B, WW_SPACE_LOCAL},
    [0x188] = {"STS", WW_OP_STORE, A | B, WW_SPACE_SHARED},
    [0x189] = {"SHFL", WW_OP_SHUFFLE, D | A, WW_SPACE_NONE},
    [0x18a] = {"ATOM", WW_OP_ATOMIC, D | A | B, WW_SPACE_NONE},
    [0x18b] = {"ATOM", WW_OP_COMPARE_AND_SWAP, D | A | B | C, WW_SPACE_NONE},
    [0x18c] = {"ATOMS", WW_OP_ATOMIC, D | A | B, WW_SPACE_SHARED},
    [0x18d] = {"ATOMS", WW_OP_COMPARE_AND_SWAP, D | A | B | C, WW_SPACE_SHARED},
    [0x18e] = {"RED", WW_OP_ATOMIC, A | B, WW_SPACE_GLOBAL},
    [0x1a1] = {"MATCH", WW_OP_SHUFFLE, D | A, WW_SPACE_NONE},
    [0x1a2] = {"ATOM", WW_OP_ATOMIC, D | A | B, WW_SPACE_NONE},
    [0x1a3] = {"ATOMG", WW_OP_ATOMIC, D | A | B, WW_SPACE_GLOBAL},
    [0x1a6] = {"REDG", WW_OP_ATOMIC, A | B, WW_SPACE_GLOBAL},
    [0x1a8] = {"ATOMG", WW_OP_ATOMIC, D | A | B, WW_SPACE_GLOBAL},
    [0x1a9] = {"ATOMG", WW_OP_COMPARE_AND_SWAP, D | A | B | C, WW_SPACE_GLOBAL},
    [0x1ac] = {"LDCU", WW_OP_UNIFORM, 0, WW_SPACE_NONE},
    [0x1ae] = {"LDGSTS", WW_OP_ASYNC_COPY, A, WW_SPACE_GLOBAL},
    [0x1b4] = {"UTMALDG", WW_OP_BULK_COPY, 0, WW_SPACE_NONE},
    [0x1b5] = {"UTMASTG", WW_OP_BULK_COPY, 0, WW_SPACE_NONE},
    [0x1b6] = {"UTMAREDG", WW_OP_BULK_COPY, 0, WW_SPACE_NONE},
    [0x1ba] = {"UBLKCP", WW_OP_BULK_COPY, 0, WW_SPACE_NONE},
    [0x1bb] = {"UBLKRED", WW_OP_BULK_COPY, 0, WW_SPACE_NONE},
    [0x1c2] = {"R2UR", WW_OP_UNIFORM, 0, WW_SPACE_NONE},
    [0x1ea] = {"UTCHMMA", WW_OP_WARPGROUP_MMA, 0, WW_SPACE_NONE},
    [0x1f0] = {"HGMMA", WW_OP_WARPGROUP_MMA, 0, WW_SPACE_NONE},
    [0x1f1] = {"IGMMA", WW_OP_WARPGROUP_MMA, 0, WW_SPACE_NONE},
    [0x1f2] = {"BGMMA", WW_OP_WARPGROUP_MMA, 0, WW_SPACE_NONE},
    [0x1f3] = {"QGMMA", WW_OP_WARPGROUP_MMA, 0, WW_SPACE_NONE},
};

static const ww_opcode OTHER = {"", WW_OP_OTHER, 0, WW_SPACE_NONE};

const ww_opcode *ww_opcode_by_encoding(unsigned encoding) {
    encoding %= ENCODINGS;
    if (OPCODES[encoding].mnemonic) {
        return &OPCODES[encoding];
    }
    bool is_uniform = encoding >= WW_UNIFORM_BIT && encoding < 2 * WW_UNIFORM_BIT;
    return is_uniform ? &OPCODES[UNIFORM_MOVE] : &OTHER;
}

const ww_opcode *ww_opcode_by_mnemonic(ww_slice mnemonic) {
    for (unsigned encoding = 0; encoding < ENCODINGS; encoding++) {
        if (OPCODES[encoding].mnemonic && ww_slice_equals(mnemonic, OPCODES[encoding].mnemonic)) {
            return &OPCODES[encoding];
        }
    }
    // One encoding has a mnemonic for each input type: UTCHMMA, UTCIMMA, UTCQMMA, UTCOMMA.
    if (ww_slice_starts_with(mnemonic, "UTC") && ww_slice_ends_with(mnemonic, "MMA")) {
        return &OPCODES[TENSOR_MEMORY_MMA];
    }
    return ww_slice_starts_with(mnemonic, "U") ? &OPCODES[UNIFORM_MOVE] : &OTHER;
}

void ww_opcode_apply(const ww_opcode *opcode, ww_instruction *instruction) {
    instruction->operation = opcode->operation;
    instruction->space = opcode->space;
    instruction->is_dot_product = opcode->operands & WW_READS_PACKED;
    instruction->is_permutation = opcode->operands & WW_PICKS_BYTES;
    instruction->destination = WW_NO_REGISTER;
    for (int i = 0; i < WW_SOURCE_COUNT; i++) {
        instruction->sources[i] = WW_NO_REGISTER;
    }
}
