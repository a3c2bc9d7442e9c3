// The parameters that cases.ini asks of a variant or a reference, and which of them one gets wrong.
#ifndef WW_LAB_SIGNATURE_H
#define WW_LAB_SIGNATURE_H

#include "lab/lab.h"

// "void run(const float *a, ...)"
const char *ww_lab_declaration(ww_arena *arena, const ww_lab_folder *folder,
                               const ww_lab_variant *variant);
// Assertions to follow runner/adapter.cuh, of which that of the first wrong parameter fails.
void ww_lab_write_assertions(const ww_lab_folder *folder, ww_buffer *unit);
// What the variant is to mend, from the log of a compiler that has failed in the adapter.
const char *ww_lab_signature_fault(ww_arena *arena, const ww_lab_folder *folder,
                                   const ww_lab_variant *variant, const char *log);

#endif
