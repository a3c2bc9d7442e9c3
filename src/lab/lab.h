// The state of one `warpwise lab` command, which its stages fill in one after the other: folder.c
// opens the folders, build.c compiles them, session.c runs them, and results.c draws conclusions.
#ifndef WW_LAB_LAB_H
#define WW_LAB_LAB_H

#include "base/process.h"
#include "compile/options.h"
#include "lab/problem.h"
#include "model/gpu_report.h"

// From the mildest to the gravest.
typedef enum {
    WW_LAB_NOT_RUN,
    WW_LAB_UNSUPPORTED,
    WW_LAB_PASSED,
    WW_LAB_WRONG,
    WW_LAB_FAILED, // to build, to launch, or to end
} ww_lab_verdict;

// How one variant fared on one case.
typedef struct {
    ww_lab_verdict verdict;
    const char *reason;
    double error;   // the largest, in the terms of the tolerance
    int operations; // kernels, copies and fills in one run; 0 if not known
    WW_LIST(double) samples_ns;
} ww_lab_outcome;

typedef enum {
    WW_LAB_CUDA,
    WW_LAB_HOST, // a reference in C++
    WW_LAB_PYTHON,
    WW_LAB_EXTENSION, // a function that ext.cpp binds
    WW_LAB_COPY,      // the built-in baseline
} ww_lab_kind;

// A variant or a reference.
typedef struct {
    const char *name;
    const char *file; // within the folder; NULL for the copy
    const char *hash; // of its code when the folder was opened; likewise
    ww_lab_kind kind;
    bool is_selected, is_baseline;
    const char *loaded; // the path that the runner is given
    bool was_compiled;  // in this run
    bool is_debug_build;
    const char *sanitizer; // "clean" or the tool that found a fault; NULL if it has not run
    // What bears on all its cases: a build that failed, or what the sanitizer found.
    ww_lab_outcome overall;
    const char *log;          // the compiler's or the sanitizer's words, or NULL
    ww_lab_outcome *outcomes; // one for each case
} ww_lab_variant;

typedef struct {
    const char *path; // as the user gave it
    const char *root; // absolute
    const char *name;
    const char *cases_hash;
    const char *header_hash; // of its own lab.cuh, or NULL
    ww_lab_problem problem;
    bool *is_case_selected;
    ww_lab_variant reference;
    WW_LIST(ww_lab_variant) variants; // in the order of the tables
    ww_strings bound_sources;         // the files that go into the extension with ext.cpp
    struct json_t *diagnoses;         // of its variants, or NULL
} ww_lab_folder;

typedef struct {
    const char *variants, *cases; // regular expressions, or NULL for all
    const char *gpu;              // to compile and diagnose for, where there is none
    ww_compile_options compile;
    uint64_t seed;
    int timeout_s;    // for one variant on one case
    double budget_ns; // of timed runs, likewise
    void (*progress)(const char *line);
    // Between these two, a signal is only noted. The second then lets it end the process.
    const ww_interruption *(*defer_signals)(void);
    void (*resume_signals)(const ww_interruption *interruption);
} ww_lab_options;

typedef struct {
    ww_arena *arena;
    ww_lab_options options;
    WW_LIST(ww_lab_folder) folders;
    ww_strings warnings;

    const ww_reported_gpu *gpu; // or NULL, and then `absence` says why
    const char *absence;
    const char *driver_version;
    const char *target; // "sm_90a"
    int architecture;   // 90

    const char *nvcc, *nvcc_version, *python;
    const char *lack; // a sentence on a missing tool that leaves a folder with no variant, or NULL
    const char *support; // the folder of the built-in files
    const char *launcher, *runner;
    bool has_run;        // anything on the GPU
    const char *timer;   // "cupti" or "events", once something has run
    const char *printed; // the end of what the variants have printed, or NULL
    ww_error *error;
} ww_lab;

void ww_lab_warn(ww_lab *lab, const char *format, ...) __attribute__((format(printf, 2, 3)));
void ww_lab_tell(ww_lab *lab, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Looks for the GPU, and settles what to compile for.
bool ww_lab_find_gpu(ww_lab *lab);
// As ww_child_capture, once no other warpwise has work on the GPU.
bool ww_lab_capture_in_turn(ww_lab *lab, ww_child child, ww_slice *output, ww_ending *ending);

const char *ww_lab_verdict_name(ww_lab_verdict verdict);
// The gravest of its outcomes. `*where` is then that case, or NULL if it bears on all.
const ww_lab_outcome *ww_lab_gravest(const ww_lab_folder *folder, const ww_lab_variant *variant,
                                     const ww_lab_case **where);

#endif
