// A folder's cases.ini, with every formula worked out for every case.
#ifndef WW_LAB_PROBLEM_H
#define WW_LAB_PROBLEM_H

#include "base/places.h"
#include "lab/formula.h"
#include "lab/ini.h"
#include "lab/types.h"
#include "model/roofline.h"

typedef struct {
    const ww_ini_entry *entry; // whose key is its name
    bool is_read, is_written;
    const ww_lab_type *type;
    ww_slices shape;
    const char *fill; // "uniform"
    ww_slices fill_arguments;
} ww_lab_buffer;

// A buffer in one case.
typedef struct {
    WW_LIST(double) shape;
    double fill[2];
} ww_lab_extent;

// What [problem] sets and a case may set anew.
typedef enum {
    WW_LAB_TOLERANCE,
    WW_LAB_SCALE,
    WW_LAB_FLOPS,
    WW_LAB_BYTES,
    WW_LAB_FIGURE_COUNT
} ww_lab_figure;

typedef struct {
    const char *name;
    ww_lab_size *sizes;                  // in the problem's order
    ww_lab_extent *extents;              // one for each buffer
    double figures[WW_LAB_FIGURE_COUNT]; // NaN where there is no formula
    bool is_timed, is_headline, is_profiled;
    uint64_t seed; // of its sizes and inputs, the same whichever other cases run
    bool is_random;
    const char *text; // as it is written
} ww_lab_case;

typedef struct {
    ww_strings size_names;
    WW_LIST(ww_lab_buffer) buffers;
    WW_LIST(ww_lab_case) cases;
    const char *formulas[WW_LAB_FIGURE_COUNT]; // or NULL
    ww_precision precision;
    bool allows_streams;
    ww_strings baselines, order, flags, includes;
    ww_strings warnings; // of what can be read, but is hardly meant
} ww_lab_problem;

// `seed` decides what `random` draws. `problem` must be zeroed.
bool ww_lab_problem_parse(ww_arena *arena, const char *path, ww_slice text, uint64_t seed,
                          ww_lab_problem *problem, ww_error *error);

#endif
