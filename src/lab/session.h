// Runs the variants on the GPU, all folders in one process for as long as that lives.
#ifndef WW_LAB_SESSION_H
#define WW_LAB_SESSION_H

#include "lab/plan.h"

// Fills in the outcomes. `mode` is "test" or "bench".
bool ww_lab_run(ww_lab *lab, const char *mode);
// The last result in the log of a plan that has run, or else why there is none.
ww_lab_outcome ww_lab_last_outcome(ww_lab *lab, const ww_lab_plan *plan);

#endif
