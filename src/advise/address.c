// Two polynomials that agree at a random point are almost surely the same. So every parameter and
// index gets an arbitrary value, and the executed instructions are run once, in the order of their
// addresses. A result that is no sum or product gets an arbitrary value of its own, which can hide
// that two addresses are equal but never makes them so.
#include "advise/address.h"

enum {
    REGISTER_COUNT = WW_NO_REGISTER + 1,
    POINTER_BYTES = 8,
    ALL_AXES = 7,
};

typedef struct {
    ww_address registers[REGISTER_COUNT], uniform[REGISTER_COUNT];
    uint32_t lane;
} thread_state;

static uint32_t scramble(uint32_t first, uint32_t second) {
    uint64_t mixed = ((uint64_t)first << 32 | second) + 0x9e3779b97f4a7c15;
    for (int round = 0; round < 2; round++) {
        mixed = (mixed ^ mixed >> 29) * 0xd6e8feb86659fd93;
    }
    return (uint32_t)(mixed >> 32);
}

// A word that may be a pointer marks the sums that it goes into.
static ww_address as_pointer(ww_address word) {
    word.buffer = (uint64_t)scramble(word.fingerprint, 1) << 32 | word.fingerprint;
    return word;
}

static ww_address value_of(const thread_state *thread, ww_operand term, int word) {
    ww_address value = {.fingerprint = term.value};
    if (term.kind == WW_OPERAND_REGISTER || term.kind == WW_OPERAND_UNIFORM) {
        const ww_address *file =
            term.kind == WW_OPERAND_UNIFORM ? thread->uniform : thread->registers;
        value = file[(term.value + (uint32_t)word) % REGISTER_COUNT];
    } else if (term.kind != WW_OPERAND_NUMBER) {
        uint32_t place = term.value + 4 * (uint32_t)word;
        value = (ww_address){.fingerprint = scramble(term.kind, place)};
        if (term.kind == WW_OPERAND_BLOCK) {
            uint32_t axis = place - WW_SASS_BLOCK_X;
            value.block_axes = axis < 3 ? 1U << axis : ALL_AXES;
        } else if (term.kind == WW_OPERAND_THREAD && place == WW_SASS_THREAD_X) {
            value.fingerprint += thread->lane;
        }
        if (term.kind == WW_OPERAND_PARAMETER && place % POINTER_BYTES == 0) {
            value = as_pointer(value);
        }
    }
    if (term.is_negated) {
        value.fingerprint = -value.fingerprint;
        value.buffer = -value.buffer;
    }
    return value;
}

static ww_address evaluate(const thread_state *thread, const ww_site *site) {
    const ww_arithmetic *arithmetic = &site->instruction->arithmetic;
    ww_address a = value_of(thread, arithmetic->terms[0], 0);
    ww_address b = value_of(thread, arithmetic->terms[1], 0);
    ww_address c = value_of(thread, arithmetic->terms[2], 0);
    ww_address result = {.block_axes = a.block_axes | b.block_axes | c.block_axes};
    switch (arithmetic->kind) {
    case WW_ARITHMETIC_COPY:
    case WW_ARITHMETIC_SUM:
    case WW_ARITHMETIC_ACCESS:
        result.fingerprint = a.fingerprint + b.fingerprint + c.fingerprint;
        result.buffer = a.buffer + b.buffer + c.buffer;
        break;
    case WW_ARITHMETIC_PRODUCT:
        result.fingerprint = a.fingerprint * b.fingerprint + c.fingerprint;
        result.buffer = c.buffer + (b.fingerprint == 1 ? a.buffer : 0);
        break;
    case WW_ARITHMETIC_FUNCTION:
        result.fingerprint = scramble(scramble(arithmetic->function, a.fingerprint),
                                      scramble(b.fingerprint, c.fingerprint));
        break;
    case WW_ARITHMETIC_UNKNOWN:
        result.fingerprint = scramble(UINT32_MAX, (uint32_t)site->instruction->address);
        result.block_axes |= ww_site_is_atomic(site) ? ALL_AXES : 0;
        break;
    }
    return result;
}

// Global memory that gives an address is taken to stay as it is, and other memory is not.
static ww_address loaded_from(const ww_site *site, ww_address address, int word) {
    bool is_global = site->space == WW_SPACE_GLOBAL;
    ww_address value = {is_global ? scramble(0, address.fingerprint + 4 * (uint32_t)word)
                                  : scramble((uint32_t)site->instruction->address, (uint32_t)word),
                        .block_axes = is_global ? address.block_axes : ALL_AXES};
    return site->instruction->width_bytes >= POINTER_BYTES ? as_pointer(value) : value;
}

static void write_result(thread_state *thread, const ww_site *site, ww_address result) {
    const ww_arithmetic *arithmetic = &site->instruction->arithmetic;
    ww_address *file =
        arithmetic->result.kind == WW_OPERAND_UNIFORM ? thread->uniform : thread->registers;
    for (int word = 0; word < arithmetic->words; word++) {
        ww_address value = result;
        if (arithmetic->kind == WW_ARITHMETIC_ACCESS) {
            value = loaded_from(site, result, word);
        } else if (arithmetic->kind == WW_ARITHMETIC_COPY) {
            value = value_of(thread, arithmetic->terms[0], word);
        } else if (word > 0) {
            value = (ww_address){scramble(result.fingerprint, (uint32_t)word),
                                 .block_axes = result.block_axes};
        }
        file[(arithmetic->result.value + (uint32_t)word) % REGISTER_COUNT] = value;
    }
}

ww_address *ww_address_trace(const ww_subject *subject, uint32_t lane) {
    ww_address *addresses = WW_NEW_ARRAY(subject->arena, ww_address, subject->sites.count);
    thread_state *thread = WW_NEW(subject->arena, thread_state);
    thread->lane = lane;
    WW_EACH_SITE(site, subject) {
        ww_address result = evaluate(thread, site);
        addresses[site - subject->sites.items] = result;
        write_result(thread, site, result);
    }
    return addresses;
}

bool ww_address_is_by_block(const ww_subject *subject, ww_address address) {
    for (int axis = 0; axis < 3; axis++) {
        if (subject->kernel->launch->grid[axis] > 1 && !(address.block_axes >> axis & 1)) {
            return false;
        }
    }
    return true;
}
