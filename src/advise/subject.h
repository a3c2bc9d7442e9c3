// One launch as the rules see it: its shape, its load on the GPU, and its executed instructions
// ("sites"), each with its share of that load and its place in the flow of data.
#ifndef WW_ADVISE_SUBJECT_H
#define WW_ADVISE_SUBJECT_H

#include "advise/load.h"
#include "model/occupancy.h"

enum {

    WW_WARP_LANES = 32,
    WW_SECTOR_BYTES = 32,
    WW_LINE_BYTES = 128,
    WW_SECTORS_PER_LINE = WW_LINE_BYTES / WW_SECTOR_BYTES,
    WW_VECTOR_BYTES = 16,         // the widest access that every GPU has
    WW_USUAL_BLOCK_THREADS = 256, // a block size that fills an SM of any architecture
};

// Blocks of a well-filled launch reach this share of their theoretical occupancy; the rest is lost
// while one block drains and the next starts. Half of those in faults/ reach 0.81 to 0.95.
#define WW_ACHIEVED_SHARE 0.87

typedef struct ww_loop {
    size_t first, last; // sites
    bool writes[WW_NO_REGISTER + 1];
    bool changes_uniform;
    bool stores; // to global memory
} ww_loop;

typedef struct ww_site {
    const ww_instruction *instruction;
    const double *counts; // the instruction's
    ww_operation operation;
    ww_space space;  // also for a generic pointer, by what was counted
    double executed; // by warps
    double lanes;    // active in the average execution
    ww_place place;  // for a compiler's subroutine, that of its call

    // The last earlier site to write each source register, or NULL.
    const struct ww_site *producers[WW_SOURCE_COUNT];
    const ww_loop *loop;   // the innermost, or NULL
    bool carries_data;     // computed from what was loaded, unlike an index
    bool feeds_shared;     // a load whose value is stored to shared memory as it is
    bool feeds_mma;        // a load whose value is an operand of a matrix instruction
    int pass;              // over its buffer, from 0
    double repeated_share; // of its bytes, those that an earlier pass has moved too

    ww_cost cost;
    double samples;  // of warps waiting at this instruction or for its result
    bool is_claimed; // by a finding, so that no other reports the same cause
} ww_site;

// The data that threads go over more than once. Bytes are those that the accesses ask for.
typedef struct {
    int count;          // the most passes over one buffer; 0 if none has two
    double block_bytes; // that a block passes over before it comes back
    bool is_by_block;   // a barrier lies between the passes; else each warp is on its own
    double loaded_bytes, stored_bytes;             // by the repeats
    double first_loaded_bytes;                     // by the passes that they repeat
    double other_loaded_bytes, other_stored_bytes; // the most that all else needs of DRAM
} ww_passes;

// Unknown numbers are NaN.
typedef struct {
    ww_arena *arena;
    ww_kernel *kernel;
    ww_metrics *metrics;
    struct ww_model *model; // NULL unless the counts are the warp model's
    ww_build build;
    const ww_architecture *architecture; // a stand-in unless `knows_architecture`
    bool knows_architecture;
    double sm_count, clock_hz, dram_bytes_per_s;
    double l2_bytes;    // never NaN
    double duration_ns; // predicted, where there is a model and no trace

    double blocks, block_threads, warps;
    double block_lanes; // the average warp's threads: under 32 unless blocks are whole warps
    double registers, shared_bytes;
    double theoretical_warps; // per SM

    // With no counts per instruction, a few stand-in sites carry the launch's totals.
    WW_LIST(ww_site) sites;
    bool has_instructions, has_opcodes, has_samples;
    ww_origin counts_origin; // the model, where even the totals are inferred
    double executed;         // by all sites
    ww_passes passes;

    double utilizations[WW_RESOURCE_COUNT]; // of the peak, as counted
    double lsu_cycles;                      // that one access takes, as counted
    bool can_estimate;                      // whether `load` means anything
    ww_load load;
    const ww_finding *slight; // a change that would gain too little to be reported, or NULL
} ww_subject;

ww_subject *ww_subject_build(ww_arena *arena, ww_kernel *kernel, const ww_result_device *device);

// The size of its L2 cache, or a usual one where that is not known.
double ww_l2_bytes_of(const ww_result_device *device);

double ww_subject_metric(const ww_subject *subject, ww_metric metric);
// The share of its time that a warp spends in this stall.
double ww_subject_stall_share(const ww_subject *subject, ww_stall stall);
// The launch's own needs; zero for what is not known.
ww_block_needs ww_subject_block_needs(const ww_subject *subject);
// The warps per SM that blocks with these needs reach in practice.
double ww_subject_warps_with(const ww_subject *subject, ww_block_needs needs);
// Whether warps spend their time on matrix instructions.
bool ww_subject_uses_tensor_cores(const ww_subject *subject);

bool ww_site_is_global(const ww_site *site); // a plain load or store, or an asynchronous copy
bool ww_site_is_global_load(const ww_site *site);
bool ww_site_is_atomic(const ww_site *site);
bool ww_site_is_memory(const ww_site *site);
bool ww_site_is_shared_load(const ww_site *site); // false for NULL
// Whether it multiplies two values that come straight from shared memory.
bool ww_site_is_staged_product(const ww_site *site);
// The scheduler's cycles that such an FP32 multiply-add loses to conflicts between register banks,
// over all its executions. Zero for any other site.
double ww_site_bank_cycles(const ww_subject *subject, const ww_site *product);

#define WW_EACH_SITE(site, subject)                                                                \
    for (ww_site * (site) = (subject)->sites.items;                                                \
         (site) && (site) < (subject)->sites.items + (subject)->sites.count; (site)++)

#endif
