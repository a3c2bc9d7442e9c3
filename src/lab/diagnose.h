// Hands each variant to the analysis of `warpwise analyze`, and adds what that says to its folder's
// diagnoses.
#ifndef WW_LAB_DIAGNOSE_H
#define WW_LAB_DIAGNOSE_H

#include "lab/results.h"

// From the source alone, at the sizes of the first case that is marked for profiling.
bool ww_lab_diagnose_sources(ww_lab *lab);
// From ncu's counters on the marked cases, whose reports are kept in results/. Where there are no
// counters to be had, it warns and takes the source.
bool ww_lab_profile(ww_lab *lab);
// Renews those of a stored run's diagnoses whose reports are still in results/, since the rules
// may have learnt more.
void ww_lab_diagnose_again(ww_lab *lab, ww_lab_folder *folder, json_t *document);

#endif
