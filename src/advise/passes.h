// Finds data that a thread goes over more than once: first for its sum or maximum, say, and then to
// scale it.
#ifndef WW_ADVISE_PASSES_H
#define WW_ADVISE_PASSES_H

#include "advise/subject.h"

// Below this share of DRAM's traffic, the repeats are not what to mend.
#define WW_MIN_REPEATED_SHARE 0.12

// Fills in the subject's `passes` and each site's `pass` and `repeated_share`. It needs the loops
// of `ww_flow_trace`, and finds nothing without machine code.
void ww_passes_find(ww_subject *subject);

// The share of the repeated accesses that L2 is too small to serve, by the sizes alone. The
// subject's DRAM bytes must still be the warp model's distinct ones.
double ww_passes_expected_misses(const ww_subject *subject);
// The bytes that DRAM moves only because the accesses are repeated.
double ww_passes_dram_bytes(const ww_subject *subject);
// Their share of all that it moves.
double ww_passes_dram_share(const ww_subject *subject);

#endif
