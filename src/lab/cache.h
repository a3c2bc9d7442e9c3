// Runs nvcc only where something has changed. A product is named after all that went into its
// command, and keeps a list of the files that it read, with a hash of each one's contents.
#ifndef WW_LAB_CACHE_H
#define WW_LAB_CACHE_H

#include "lab/lab.h"

typedef struct {
    const char *text; // of the translation unit; NULL to link `inputs`
    ww_strings inputs;
    ww_strings flags;
    const char *ending; // ".so", ".o" or ""
    // The rest is set by the build.
    const char *product; // its path, or NULL if it failed
    const char *log;     // what nvcc printed; NULL if it did not run
} ww_lab_unit;

// Finds nvcc, and puts the built-in files into the cache.
bool ww_lab_cache_open(ww_lab *lab);
// An include folder whose lab.cuh and cuda/lab.cuh lead to `header`, whose own path must stand in
// no command line. NULL with the lab's error.
const char *ww_lab_cache_forward(ww_lab *lab, const char *header);
// Several at once. False only if nvcc cannot be run or the cache cannot be written.
bool ww_lab_cache_build(ww_lab *lab, ww_lab_unit *const *units, size_t count);

#endif
