// Adds the counts up to the totals that a profiler would give, and predicts what the caches let
// through. L2 starts empty, as it does under Nsight Compute.
#include "advise/model/tally.h"

#include "advise/cost.h"

#include <math.h>

// Beyond these shares, the data decides the time.
static const double MAX_UNSURE_SHARE = 0.5, MAX_UNKNOWN_SHARE = 0.15;
// Where accesses are rarer than this, arithmetic hides them.
static const double INSTRUCTIONS_PER_ACCESS = 5;
// Up to this share of a total may be unknown before the total is.
static const double NEGLIGIBLE_SHARE = 0.01;
// L1 and shared memory are one array, of this much more than the largest carve-out.
static const double LEAST_L1_BYTES = 28 * 1024;
// About this many neighbouring words share a slice of L2, and its one atomic unit.
static const double WORDS_PER_SLICE = 128;
// Of a tensor core's rate with 16-bit inputs.
static const struct {
    const char *type;
    double rate;
} TENSOR_RATES[] = {{".f64", 1 / 16.0}, {".tf32", 0.5}, {"8.", 2}, {".e4m3", 2}, {".e5m2", 2}};

typedef struct {
    double requests, sectors, ideal, unknown;
} traffic;

typedef struct {
    traffic loads, stores, atomics, shared;
    double local_loads, local_stores, spills, executed, threads, unsure;
    double accesses, unknown_accesses;
    bool has_unseen_traffic; // of textures and bulk copies
} sums;

static void offer(ww_model *model, ww_metric metric, double value) {
    ww_metrics_offer(&model->metrics, metric, value, WW_ORIGIN_MODEL);
}

static void add_traffic(traffic *to, const ww_instruction *instruction, ww_counter used,
                        ww_counter ideal) {
    const double *counts = instruction->counts;
    to->requests += counts[used] > 0 ? counts[WW_AT_EXECUTED] : 0;
    to->sectors += counts[used];
    to->ideal += counts[ideal];
    to->unknown += instruction->has_unknown_address ? counts[used] : 0;
}

// The math library tests for special cases, all on the line of its call, and takes about as long
// whichever it finds.
static void trust_expressions(ww_code *code) {
    ww_place test = {0};
    for (size_t i = 0; i < code->instructions.count; i++) {
        ww_instruction *instruction = &code->instructions.items[i];
        bool is_library = instruction->subroutine &&
                          ww_slice_starts_with(ww_slice_of(instruction->subroutine), "__internal");
        test = instruction->operation == WW_OP_BRANCH && !instruction->is_unsure
                   ? instruction->place
                   : test;
        if (instruction->space == WW_SPACE_NONE &&
            (is_library || (test.file && ww_place_equals(instruction->place, test)))) {
            instruction->is_unsure = false;
        }
    }
}

static sums add_up(const ww_code *code) {
    sums all = {0};
    for (size_t i = 0; i < code->instructions.count; i++) {
        const ww_instruction *instruction = &code->instructions.items[i];
        const double *counts = instruction->counts;
        ww_operation operation = instruction->operation;
        bool loads = operation == WW_OP_LOAD || operation == WW_OP_ASYNC_COPY;
        add_traffic(loads                      ? &all.loads
                    : operation == WW_OP_STORE ? &all.stores
                                               : &all.atomics,
                    instruction, WW_AT_SECTORS, WW_AT_IDEAL_SECTORS);
        add_traffic(&all.shared, instruction, WW_AT_WAVEFRONTS, WW_AT_IDEAL_WAVEFRONTS);
        *(loads ? &all.local_loads : &all.local_stores) += counts[WW_AT_LOCAL_SECTORS];
        all.spills += instruction->is_spill ? counts[WW_AT_EXECUTED] : 0;
        bool is_access = instruction->space != WW_SPACE_NONE || instruction->has_unknown_address;
        all.accesses += is_access ? counts[WW_AT_EXECUTED] : 0;
        all.unknown_accesses += instruction->has_unknown_address ? counts[WW_AT_EXECUTED] : 0;
        all.has_unseen_traffic |= counts[WW_AT_EXECUTED] > 0 &&
                                  (operation == WW_OP_TEXTURE || operation == WW_OP_BULK_COPY);
        all.executed += counts[WW_AT_EXECUTED];
        all.threads += counts[WW_AT_THREADS];
        all.unsure += instruction->is_unsure ? counts[WW_AT_EXECUTED] : 0;
    }
    return all;
}

static void offer_totals(ww_model *model, const sums *all) {
    double sectors = all->loads.sectors + all->stores.sectors + all->atomics.sectors;
    offer(model, WW_GLOBAL_LOAD_REQUESTS, all->loads.requests);
    offer(model, WW_GLOBAL_LOAD_SECTORS, all->loads.sectors);
    offer(model, WW_GLOBAL_STORE_REQUESTS, all->stores.requests);
    offer(model, WW_GLOBAL_STORE_SECTORS, all->stores.sectors);
    offer(model, WW_GLOBAL_ATOMIC_SECTORS, all->atomics.sectors);
    offer(model, WW_GLOBAL_SECTORS, sectors);
    offer(model, WW_GLOBAL_EXCESS_SECTORS,
          fmax(0, sectors - all->loads.ideal - all->stores.ideal - all->atomics.ideal));
    offer(model, WW_SHARED_WAVEFRONTS, all->shared.sectors);
    offer(model, WW_SHARED_EXCESS_WAVEFRONTS, fmax(0, all->shared.sectors - all->shared.ideal));
    offer(model, WW_LOCAL_LOAD_SECTORS, all->local_loads);
    offer(model, WW_LOCAL_STORE_SECTORS, all->local_stores);
    offer(model, WW_INSTRUCTIONS, all->executed);
    offer(model, WW_THREADS_PER_INSTRUCTION, all->threads / all->executed);
    if (model->code->has_schedule) {
        bool has_spills = ww_metrics_get(&model->metrics, WW_SPILL_STORE_BYTES) != 0;
        offer(model, WW_SPILL_INSTRUCTIONS, has_spills ? all->spills : 0);
    }
    double unknown_stores = all->stores.unknown + all->atomics.unknown;
    model->has_unknown_loads = all->loads.unknown > NEGLIGIBLE_SHARE * all->loads.sectors;
    model->has_unknown_stores = unknown_stores > NEGLIGIBLE_SHARE * (sectors - all->loads.sectors);
    model->has_unknown_shared = all->shared.unknown > NEGLIGIBLE_SHARE * all->shared.sectors;
    model->unknown_share = all->unknown_accesses /
                           fmax(1, fmax(all->accesses, all->executed / INSTRUCTIONS_PER_ACCESS));
    if (all->has_unseen_traffic) {
        model->has_unknown_loads = model->has_unknown_stores = true;
        model->unknown_share = 1;
    }
    model->unsure_share = all->unsure / fmax(1, all->executed);
}

static double tensor_rate(ww_slice name) {
    const char *types = ww_slice_find(name, "k");
    ww_slice rest = types ? ww_slice_skip(name, (size_t)(types - name.data) + 3) : name;
    for (size_t i = 0; i < WW_COUNT(TENSOR_RATES); i++) {
        if (ww_slice_find(rest, TENSOR_RATES[i].type)) {
            return TENSOR_RATES[i].rate;
        }
    }
    return 1;
}

static void add_operations(ww_model *model, const ww_tallies *tallies) {
    double totals[WW_WARP_COUNT] = {0};
    for (size_t i = 0; i < tallies->all.count; i++) {
        const ww_warp_site *site = tallies->all.items[i]->site;
        const double *counts = tallies->all.items[i]->counts;
        for (int counter = 0; counter < WW_WARP_COUNT; counter++) {
            totals[counter] += counts[counter];
        }
        if (counts[WW_WARP_TENSOR_OPERATIONS] > 0) {
            model->tensor_fp16_operations +=
                counts[WW_WARP_TENSOR_OPERATIONS] / tensor_rate(site->instruction->name);
        }
        if (site->operation == WW_OP_CONSTANT_LOAD) {
            model->constant_addresses += fmax(0, counts[WW_WARP_ADDRESSES] - counts[WW_WARP_KNOWN]);
        }
    }
    offer(model, WW_FLOP_FP16, totals[WW_WARP_FP16_OPERATIONS]);
    offer(model, WW_FLOP_FP32, totals[WW_WARP_FP32_OPERATIONS]);
    offer(model, WW_FLOP_FP64, totals[WW_WARP_FP64_OPERATIONS]);
    offer(model, WW_FLOP_TENSOR, totals[WW_WARP_TENSOR_OPERATIONS]);
}

// L2 takes a warp's operations on one address in turn, unless ptxas has combined them.
static void find_hottest_atomics(ww_model *model, const ww_tallies *tallies) {
    double operations = 0, threads = 0, addresses = 0;
    for (size_t i = 0; i < tallies->all.count; i++) {
        const ww_tally *tally = tallies->all.items[i];
        if (tally->site->launch_addresses > 0 && tally->counts[WW_WARP_KNOWN] > 0) {
            addresses = fmax(addresses, tally->site->launch_addresses);
        }
    }
    for (size_t i = 0; i < model->code->instructions.count; i++) {
        const ww_instruction *atomic = &model->code->instructions.items[i];
        if (atomic->counts[WW_AT_SECTORS] > 0 && !atomic->has_unknown_address &&
            (atomic->operation == WW_OP_ATOMIC || atomic->operation == WW_OP_COMPARE_AND_SWAP)) {
            operations += atomic->counts[WW_AT_SECTORS];
            threads += atomic->counts[WW_AT_THREADS_ON];
        }
    }
    double on_slice = operations * WW_HOT_ADDRESS_CEILING / fmax(1, addresses / WORDS_PER_SLICE);
    model->hottest_atomics = addresses > 0 ? fmax(threads / addresses, on_slice) : 0;
}

// The share of its reuse that a cache loses when `needed` bytes are in use at once.
static double overflow(double needed, double capacity) {
    return needed > capacity ? 1 - capacity / needed : 0;
}

// What one SM holds at a time.
typedef struct {
    double blocks, threads, l1_bytes;
} residents;

static residents residents_of(const ww_model *model, const ww_launch *launch,
                              const ww_result_device *device) {
    double shared_bytes = fmax(0, ww_metrics_get(&model->metrics, WW_SHARED_STATIC_BYTES)) +
                          fmax(0, ww_metrics_get(&model->metrics, WW_SHARED_DYNAMIC_BYTES));
    ww_block_needs needs = {(int)ww_dimensions_size(launch->block),
                            (int)fmax(0, ww_metrics_get(&model->metrics, WW_REGISTERS)),
                            .shared_bytes = (int)fmin(shared_bytes, INT32_MAX)};
    double blocks = fmax(1, fmin(ww_occupancy_compute(device->architecture, needs).blocks,
                                 ceil(ww_dimensions_size(launch->grid) / device->facts.sm_count)));
    return (residents){blocks, blocks * needs.threads,
                       LEAST_L1_BYTES +
                           fmax(0, device->architecture->shared_bytes - blocks * shared_bytes)};
}

// The bytes of loads at known addresses that L1 does not hold.
static double l1_missed_bytes(const traffic *loads, const ww_warp_traffic *seen, residents sm,
                              double blocks, double sm_count) {
    // Data that all blocks share stays in L1 from one block to the next.
    double least =
        seen->distinct_bytes < sm.l1_bytes / 2
            ? fmin(seen->block_distinct_bytes, seen->distinct_bytes * fmin(blocks, sm_count))
            : seen->block_distinct_bytes;
    // Each lane of a strided load holds a line of its own until it comes back for the next word.
    double held = ceil(sm.threads / WW_WARP_LANES) * loads->sectors / fmax(1, loads->requests) *
                  WW_LINE_BYTES;
    held = fmin(held, sm.blocks * least / blocks * WW_SECTORS_PER_LINE);
    double excess =
        fmax(0, loads->sectors * WW_SECTOR_BYTES - fmax(least, loads->ideal * WW_SECTOR_BYTES));
    return least + excess * overflow(held, sm.l1_bytes / 2);
}

static void offer_caches(ww_model *model, const sums *all, const ww_warp_result *run,
                         const ww_launch *launch, const ww_result_device *device) {
    residents sm = residents_of(model, launch, device);
    double blocks = ww_dimensions_size(launch->grid), sm_count = device->facts.sm_count;
    // A few loads at unknown addresses are of a table. Many may each go to DRAM, and are taken to,
    // so that no fix is promised what they would take back.
    double gathered =
        model->unknown_share > MAX_UNKNOWN_SHARE ? all->loads.unknown * WW_SECTOR_BYTES : 0;
    double asked = all->loads.sectors * WW_SECTOR_BYTES;
    double missed =
        fmin(asked, gathered + l1_missed_bytes(&all->loads, &run->loads, sm, blocks, sm_count));
    double frames = sm.threads * fmax(0, ww_metrics_get(&model->metrics, WW_STACK_BYTES));
    double local_missed = all->local_loads * overflow(frames, sm.l1_bytes);
    offer(model, WW_GLOBAL_LOAD_MISS_SECTORS, missed / WW_SECTOR_BYTES);
    offer(model, WW_LOCAL_LOAD_MISS_SECTORS, local_missed);
    offer(model, WW_L1_HIT_RATE, asked > 0 ? 1 - missed / asked : 0);

    double l2_bytes = ww_l2_bytes_of(device);
    double spilled =
        overflow(frames * fmin(blocks / sm.blocks, sm_count), l2_bytes / 2) * WW_SECTOR_BYTES;
    double read = run->loads.distinct_bytes + gathered + spilled * local_missed;
    double written = run->stores.distinct_bytes + spilled * all->local_stores;
    offer(model, WW_DRAM_READ_BYTES, read);
    offer(model, WW_DRAM_WRITE_BYTES, written);
    offer(model, WW_DRAM_BYTES, read + written);
}

ww_model *ww_model_build(ww_arena *arena, const ww_kernel *kernel, const ww_result_device *device,
                         const ww_warp_result *run, ww_code *machine_code, ww_line_rows ptx_lines) {
    ww_model *model = WW_NEW(arena, ww_model);
    *model = (ww_model){.code = machine_code,
                        .metrics = kernel->launch->metrics,
                        .block_imbalance = fmax(1, run->block_imbalance),
                        .warp_imbalance = fmax(1, run->warp_imbalance)};
    ww_tallies tallies = ww_tallies_build(arena, run);
    model->has_unknown_length = tallies.has_unknown_trips || run->is_cut_short;
    if (!machine_code ||
        !ww_carry_counts(arena, &tallies, ptx_lines, run->warp_count, machine_code)) {
        model->code = ww_ptx_as_code(arena, &tallies);
        model->code->build = machine_code ? machine_code->build : (ww_build){0};
    }
    for (int counter = WW_AT_EXECUTED; counter <= WW_AT_SAMPLES; counter++) {
        model->code->counted[counter] = true;
    }
    offer(model, WW_SHARED_STATIC_BYTES, (double)run->shared_bytes);
    offer(model, WW_STACK_BYTES, (double)run->local_bytes);
    trust_expressions(model->code);
    sums all = add_up(model->code);
    offer_totals(model, &all);
    add_operations(model, &tallies);
    find_hottest_atomics(model, &tallies);
    offer_caches(model, &all, run, kernel->launch, device);
    return model;
}

bool ww_model_is_assumed(const ww_model *model) {
    return model->has_assumed_grid || model->has_assumed_block || model->has_assumed_values;
}

bool ww_model_is_partial(const ww_model *model) {
    return model->has_thin_grid || model->does_nothing || model->has_unknown_length ||
           model->unsure_share > MAX_UNSURE_SHARE || model->unknown_share > MAX_UNKNOWN_SHARE;
}

void ww_model_publish(const ww_model *model, ww_launch *launch) {
    bool has_length = !model->has_unknown_length;
    bool has_loads = has_length && !model->has_unknown_loads;
    bool has_stores = has_length && !model->has_unknown_stores;
    bool has_work = has_length && model->unsure_share <= MAX_UNSURE_SHARE;
    bool has_time = !ww_model_is_partial(model);
    const struct {
        ww_metric first, last;
        bool is_known;
    } groups[] = {
        {WW_SHARED_STATIC_BYTES, WW_SHARED_STATIC_BYTES, true},
        {WW_WAVES, WW_THEORETICAL_OCCUPANCY, true},
        {WW_PREDICTED_NS, WW_PREDICTED_NS, has_time},
        {WW_DRAM_UTILIZATION, WW_DRAM_UTILIZATION, has_time && has_loads && has_stores},
        {WW_DRAM_BYTES, WW_DRAM_BYTES, has_loads && has_stores},
        {WW_DRAM_READ_BYTES, WW_DRAM_READ_BYTES, has_loads},
        {WW_DRAM_WRITE_BYTES, WW_DRAM_WRITE_BYTES, has_stores},
        {WW_GLOBAL_LOAD_REQUESTS, WW_GLOBAL_LOAD_SECTORS, has_loads},
        {WW_GLOBAL_STORE_REQUESTS, WW_GLOBAL_STORE_SECTORS, has_stores},
        {WW_GLOBAL_SECTORS, WW_GLOBAL_ATOMIC_SECTORS, has_loads && has_stores},
        {WW_SHARED_WAVEFRONTS, WW_SHARED_EXCESS_WAVEFRONTS,
         has_length && !model->has_unknown_shared},
        {WW_SPILL_INSTRUCTIONS, WW_SPILL_INSTRUCTIONS, has_work},
        {WW_INSTRUCTIONS, WW_THREADS_PER_INSTRUCTION, has_work && model->code->has_schedule},
        {WW_FLOP_FP32, WW_FLOP_TENSOR, has_work},
    };
    for (size_t i = 0; i < WW_COUNT(groups); i++) {
        for (ww_metric metric = groups[i].first; groups[i].is_known && metric <= groups[i].last;
             metric++) {
            double value = ww_metrics_get(&model->metrics, metric);
            ww_metrics_offer(&launch->metrics, metric, value > WW_LINE_BYTES ? round(value) : value,
                             WW_ORIGIN_MODEL);
        }
    }
}
