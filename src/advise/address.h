// Tells which of a kernel's accesses go to the same address, from its machine code alone.
#ifndef WW_ADVISE_ADDRESS_H
#define WW_ADVISE_ADDRESS_H

#include "advise/subject.h"

// Where one made-up thread's access goes, in the first round of every loop.
typedef struct {
    uint32_t fingerprint; // equal for the same address, and else almost surely not
    uint64_t buffer;      // equal for accesses through the same pointer; 0 if that is not known
    unsigned block_axes;  // as bits, those of the grid along which it may change
} ww_address;

// One for each site. They mean something for loads and stores. The thread's threadIdx.x is an
// arbitrary number plus `lane`.
ww_address *ww_address_trace(const ww_subject *subject, uint32_t lane);
// Whether each block of the grid may have a place of its own there.
bool ww_address_is_by_block(const ww_subject *subject, ww_address address);

#endif
