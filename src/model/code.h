// A kernel's machine instructions, with what the profiler counted at each and where in the source
// it came from.
#ifndef WW_MODEL_CODE_H
#define WW_MODEL_CODE_H

#include "base/text.h"
#include "model/metric.h"

typedef struct {
    const char *path;
    ww_slice content; // empty unless the input embeds the source or it is found on this machine
} ww_source_file;

typedef struct {
    const ww_source_file *file; // NULL if not known
    int line;
} ww_place;

// What is counted per instruction, summed over the launch.
typedef enum {
    WW_AT_EXECUTED,      // by warps
    WW_AT_THREADS,       // active threads
    WW_AT_THREADS_ON,    // active threads whose predicate was true
    WW_AT_TAG_REQUESTS,  // L1 look-ups of 128-byte lines by a global access
    WW_AT_SECTORS,       // 32-byte sectors that a global access asks for
    WW_AT_IDEAL_SECTORS, // the fewest that would hold the same bytes
    WW_AT_LOCAL_SECTORS, // sectors that a local access asks for
    WW_AT_WAVEFRONTS,    // passes through shared memory
    WW_AT_IDEAL_WAVEFRONTS,
    WW_AT_SAMPLES, // warps found waiting here
    WW_AT_STALL,   // those samples by reason: WW_AT_STALL + ww_stall
    WW_AT_COUNT = WW_AT_STALL + WW_STALL_COUNT
} ww_counter;

// Opcodes, as finely as the rules tell them apart.
typedef enum {
    WW_OP_UNKNOWN,
    WW_OP_OTHER,
    WW_OP_MOVE,
    WW_OP_INTEGER, // add, shift, logic, compare, select
    WW_OP_INTEGER_MULTIPLY,
    WW_OP_INTEGER_MULTIPLY_HIGH,
    WW_OP_BIT_COUNT,
    WW_OP_UNIFORM, // any work of the datapath that a whole warp shares
    WW_OP_FP32,
    WW_OP_FP32_FMA,
    WW_OP_FP32_COMPARE,
    WW_OP_FP32_DIVIDE_CHECK,
    WW_OP_FP16,
    WW_OP_FP64,
    WW_OP_SPECIAL_FUNCTION,
    WW_OP_CONVERT,          // between 32-bit or narrower types
    WW_OP_CONVERT_WIDE,     // between an integer and a float, one of them 64 bits
    WW_OP_CONVERT_FP64,     // between double and float
    WW_OP_DIVISOR_TO_FLOAT, // rounding up, which compilers use only to begin an integer division
    WW_OP_SPECIAL_REGISTER,
    WW_OP_LOAD,
    WW_OP_STORE,
    WW_OP_ATOMIC,
    WW_OP_COMPARE_AND_SWAP,
    WW_OP_ASYNC_COPY,
    WW_OP_BULK_COPY,
    WW_OP_CONSTANT_LOAD,
    WW_OP_TEXTURE,
    WW_OP_SHUFFLE,
    WW_OP_MMA,
    WW_OP_WARPGROUP_MMA, // or any later asynchronous matrix instruction
    WW_OP_BARRIER,
    WW_OP_BRANCH,
    WW_OP_RECONVERGE,
    WW_OP_CALL,
    WW_OP_EXIT,
    WW_OP_COUNT
} ww_operation;

typedef enum {
    WW_SPACE_NONE, // no access, or one through a generic pointer
    WW_SPACE_GLOBAL,
    WW_SPACE_SHARED,
    WW_SPACE_LOCAL,
} ww_space;

// In the order of their encoding.
typedef enum {
    WW_FUNCTION_COS,
    WW_FUNCTION_SIN,
    WW_FUNCTION_EXP2,
    WW_FUNCTION_LOG2,
    WW_FUNCTION_RECIPROCAL,
    WW_FUNCTION_RSQRT,
    WW_FUNCTION_RECIPROCAL_FP64,
    WW_FUNCTION_RSQRT_FP64,
    WW_FUNCTION_SQRT,
    WW_FUNCTION_TANH,
    WW_FUNCTION_COUNT
} ww_special_function;

enum {
    WW_NO_REGISTER = 255, // also RZ, which reads as zero
    WW_STACK_POINTER = 1,
    WW_SOURCE_COUNT = 3,
    WW_SCOREBOARD_COUNT = 6,
};

typedef enum {
    WW_OPERAND_NUMBER,
    WW_OPERAND_REGISTER,
    WW_OPERAND_UNIFORM,
    WW_OPERAND_PARAMETER, // a word of the kernel's parameters or of a constant bank, by its address
    WW_OPERAND_LAUNCH, // likewise, of what the driver puts before the parameters: the grid's size
    WW_OPERAND_THREAD, // a special register that is the same in every block, by its number
    WW_OPERAND_BLOCK,  // any other
} ww_operand_kind;

// The numbers of special registers. Those of y and z follow.
enum {
    WW_SASS_LANE = 0x00,
    WW_SASS_THREAD_X = 0x21,
    WW_SASS_BLOCK_X = 0x25,
};

typedef struct {
    ww_operand_kind kind;
    bool is_negated;
    uint32_t value;
} ww_operand;

typedef enum {
    WW_ARITHMETIC_UNKNOWN,  // it is only known to depend on its terms
    WW_ARITHMETIC_COPY,     // of the first term, and of the words after it
    WW_ARITHMETIC_SUM,      // of all three
    WW_ARITHMETIC_PRODUCT,  // of the first two, plus the third
    WW_ARITHMETIC_FUNCTION, // of the terms alone: the same for the same `function`
    WW_ARITHMETIC_ACCESS,   // at the address that is their sum
} ww_arithmetic_kind;

// The low 32 bits of what an instruction computes, which is enough to tell addresses apart.
typedef struct {
    ww_arithmetic_kind kind;
    uint32_t function;
    ww_operand terms[WW_SOURCE_COUNT];
    ww_operand result; // a register or a uniform one
    int words;         // that it writes from there on; 0 for none
} ww_arithmetic;

typedef struct ww_instruction {
    uint64_t address; // only differences mean anything
    ww_place place;   // in the user's code, where the toolkit's headers were inlined into it
    double counts[WW_AT_COUNT];

    // The rest is set where the operation is not WW_OP_UNKNOWN.
    ww_operation operation;
    ww_space space;
    ww_special_function function;
    int width_bytes;    // of an access, per thread
    int32_t offset;     // added to an access's address register
    uint32_t immediate; // the bits of a constant operand
    uint8_t destination;
    uint8_t sources[WW_SOURCE_COUNT]; // an access has its address first, then its data
    bool reads_uniform;               // a uniform register too, which `sources` leaves out
    bool is_predicated;
    bool is_dot_product;    // an integer multiply that is dp4a or dp2a
    bool is_permutation;    // of its operands' bytes
    uint64_t target;        // of a branch or call, or 0
    const char *subroutine; // the called function that this is part of, or NULL in the kernel

    // What the warp model says of its counts.
    bool is_unsure;           // it is under a condition that depends on data, and counts as run
    bool has_unknown_address; // which counts as the best case
    bool is_spill;

    // What only machine code has: its arithmetic, and the compiler's schedule.
    ww_arithmetic arithmetic;
    bool always_jumps;    // a branch or an exit with no condition of any kind
    uint8_t kept_sources; // those that stay in the operand cache for the next instruction, as bits
    uint8_t delay_cycles;
    uint8_t sets_scoreboards, awaits_scoreboards; // bit masks
} ww_instruction;

// How a kernel was compiled. Zero and false mean not known.
typedef struct {
    bool is_debug;
    int compiled_for; // the virtual architecture: 75 for compute_75
    int register_limit;
    int max_threads; // from __launch_bounds__
    int frame_bytes;
} ww_build;

typedef struct {
    WW_LIST(ww_instruction) instructions; // by address
    bool counted[WW_AT_COUNT];            // which of `counts` the input has
    bool has_schedule;
    ww_build build;
} ww_code;

// The instruction at `address`, or NULL.
ww_instruction *ww_code_find(const ww_code *code, uint64_t address);
// The text of a place's line without its indentation; empty if the source is not at hand.
ww_slice ww_place_text(ww_place place);
bool ww_place_equals(ww_place a, ww_place b);

#endif
