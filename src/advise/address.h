// Tells which of a kernel's accesses go to the same address, from its machine code alone.
#ifndef WW_ADVISE_ADDRESS_H
#define WW_ADVISE_ADDRESS_H

#include "advise/subject.h"

// Where one made-up thread's access goes, in the first round of every loop.
typedef struct {
    uint32_t fingerprint; // equal for the same address, and else almost surely not
    uint64_t buffer;      // equal for accesses through the same pointer; 0 if that is not known
    bool varies_by_block; // if not, every block asks for the same bytes
} ww_address;

// One for each site. They mean something for loads and stores.
ww_address *ww_address_trace(const ww_subject *subject);

#endif
