#include "advise/subject.h"

#include "advise/cost.h"
#include "advise/flow.h"
#include "advise/model/model.h"
#include "advise/passes.h"
#include "advise/totals.h"

#include <math.h>

// Stands in where the input names no compute capability: the most common of recent years.
static const int USUAL_ARCHITECTURE = 86;
static const double USUAL_L2_BYTES = 6 << 20;

// Far above any launch, and small enough for an int.
static const double MAX_BLOCK_NEED = 1e7;

static const double MIN_TENSOR_UTILIZATION = 0.01;

// An SM with this many lanes starts a multiply-add every cycle on each scheduler, and then has no
// cycle to spare for a second read of a bank.
static const int FULL_RATE_LANES = 128;

double ww_l2_bytes_of(const ww_result_device *device) {
    return device->facts.l2_bytes > 0 ? device->facts.l2_bytes : USUAL_L2_BYTES;
}

double ww_subject_metric(const ww_subject *subject, ww_metric metric) {
    return ww_metrics_get(subject->metrics, metric);
}

double ww_subject_stall_share(const ww_subject *subject, ww_stall stall) {
    double share = ww_subject_metric(subject, (ww_metric)(WW_STALL_CYCLES + stall)) /
                   ww_subject_metric(subject, WW_CYCLES_PER_INSTRUCTION);
    return share > 1 ? 1 : share; // the two are counted in different passes
}

static int block_need(double value) {
    return value < MAX_BLOCK_NEED ? (int)value : 0;
}

ww_block_needs ww_subject_block_needs(const ww_subject *subject) {
    return (ww_block_needs){.threads = block_need(subject->block_threads),
                            .registers = block_need(subject->registers),
                            .shared_bytes = block_need(subject->shared_bytes)};
}

double ww_subject_warps_with(const ww_subject *subject, ww_block_needs needs) {
    return WW_ACHIEVED_SHARE * ww_occupancy_compute(subject->architecture, needs).warps;
}

bool ww_subject_uses_tensor_cores(const ww_subject *subject) {
    WW_EACH_SITE(site, subject) {
        if (site->operation == WW_OP_MMA || site->operation == WW_OP_WARPGROUP_MMA) {
            return true;
        }
    }
    return subject->utilizations[WW_TENSOR] >= MIN_TENSOR_UTILIZATION;
}

bool ww_site_is_atomic(const ww_site *site) {
    return site->operation == WW_OP_ATOMIC || site->operation == WW_OP_COMPARE_AND_SWAP;
}

bool ww_site_is_global(const ww_site *site) {
    return site->space == WW_SPACE_GLOBAL && !ww_site_is_atomic(site);
}

bool ww_site_is_global_load(const ww_site *site) {
    return ww_site_is_global(site) && site->operation != WW_OP_STORE;
}

bool ww_site_is_memory(const ww_site *site) {
    return site->space != WW_SPACE_NONE;
}

bool ww_site_is_shared_load(const ww_site *site) {
    return site && site->operation == WW_OP_LOAD && site->space == WW_SPACE_SHARED;
}

bool ww_site_is_staged_product(const ww_site *site) {
    bool multiplies = site->operation == WW_OP_FP32_FMA || site->operation == WW_OP_FP16 ||
                      site->operation == WW_OP_FP64 || site->operation == WW_OP_INTEGER_MULTIPLY;
    return multiplies && site->producers[0] != site->producers[1] &&
           ww_site_is_shared_load(site->producers[0]) && ww_site_is_shared_load(site->producers[1]);
}

// Registers lie in two banks by their parity, each of which gives one a cycle. An operand that the
// last instruction has kept in the same place needs no read.
double ww_site_bank_cycles(const ww_subject *subject, const ww_site *product) {
    if (product->operation != WW_OP_FP32_FMA || !ww_site_is_staged_product(product) ||
        subject->architecture->fp32_lanes < FULL_RATE_LANES) {
        return 0;
    }
    const ww_instruction *now = product->instruction, *before = product[-1].instruction;
    int reads[2] = {0};
    for (int i = 0; i < WW_SOURCE_COUNT; i++) {
        bool is_kept = before->kept_sources >> i & 1 && before->sources[i] == now->sources[i];
        reads[now->sources[i] % 2] += !is_kept && now->sources[i] != WW_NO_REGISTER;
    }
    return product->executed * fmax(0, fmax(reads[0], reads[1]) - 1);
}

static double positive_or_unknown(double value) {
    return value > 0 ? value : NAN;
}

// A details page without "# SMs" still gives them away: waves = blocks / (SMs x blocks per SM).
static double infer_sm_count(const ww_subject *subject) {
    static const double min_waves = 0.5; // below it, two printed decimals are too coarse
    double waves = ww_subject_metric(subject, WW_WAVES);
    return waves >= min_waves ? round(subject->warps / subject->theoretical_warps / waves) : NAN;
}

static void read_shape(ww_subject *subject, const ww_result_device *device) {
    ww_launch *launch = subject->kernel->launch;
    subject->blocks = ww_dimensions_size(launch->grid);
    subject->block_threads = ww_dimensions_size(launch->block);
    double block_warps = ceil(subject->block_threads / WW_WARP_LANES);
    subject->warps = subject->blocks * block_warps;
    subject->block_lanes = fmin(WW_WARP_LANES, subject->block_threads / block_warps);
    subject->registers = ww_subject_metric(subject, WW_REGISTERS);
    subject->shared_bytes = ww_subject_metric(subject, WW_SHARED_STATIC_BYTES) +
                            ww_subject_metric(subject, WW_SHARED_DYNAMIC_BYTES);
    if (subject->knows_architecture &&
        !isnan(subject->block_threads + subject->registers + subject->shared_bytes)) {
        ww_occupancy occupancy =
            ww_occupancy_compute(subject->architecture, ww_subject_block_needs(subject));
        ww_metrics_offer(subject->metrics, WW_THEORETICAL_OCCUPANCY, occupancy.fraction,
                         WW_ORIGIN_MODEL);
    }
    subject->theoretical_warps = positive_or_unknown(round(
        ww_subject_metric(subject, WW_THEORETICAL_OCCUPANCY) * subject->architecture->max_warps));
    subject->l2_bytes = ww_l2_bytes_of(device);
    subject->sm_count = positive_or_unknown(device->facts.sm_count);
    if (isnan(subject->sm_count) && subject->knows_architecture) {
        subject->sm_count = positive_or_unknown(infer_sm_count(subject));
    }
}

static void read_clocks(ww_subject *subject, const ww_result_device *device) {
    subject->duration_ns = ww_subject_metric(subject, WW_DURATION_NS);
    const double clocks_hz[] = {1e9 * ww_subject_metric(subject, WW_ELAPSED_CYCLES) /
                                    subject->duration_ns,
                                ww_subject_metric(subject, WW_CLOCK_HZ), device->facts.clock_hz};
    subject->clock_hz = NAN;
    for (size_t i = 0; i < WW_COUNT(clocks_hz) && isnan(subject->clock_hz); i++) {
        subject->clock_hz = positive_or_unknown(clocks_hz[i]);
    }
    double bytes_per_s = 1e9 * ww_subject_metric(subject, WW_DRAM_BYTES) / subject->duration_ns;
    subject->dram_bytes_per_s = positive_or_unknown(device->facts.dram_bytes_per_s);
    ww_metrics_offer(subject->metrics, WW_DRAM_UTILIZATION,
                     subject->model ? NAN : bytes_per_s / subject->dram_bytes_per_s,
                     WW_ORIGIN_MODEL);
}

static ww_space space_of(const ww_instruction *instruction) {
    const double *counts = instruction->counts;
    if (instruction->space != WW_SPACE_NONE) {
        return instruction->space;
    }
    return counts[WW_AT_LOCAL_SECTORS] > 0 ? WW_SPACE_LOCAL
           : counts[WW_AT_SECTORS] > 0     ? WW_SPACE_GLOBAL
           : counts[WW_AT_WAVEFRONTS] > 0 && instruction->operation != WW_OP_SHUFFLE
               ? WW_SPACE_SHARED
               : WW_SPACE_NONE;
}

static void list_sites(ww_subject *subject, const ww_code *code) {
    size_t count = 0;
    for (size_t i = 0; i < code->instructions.count; i++) {
        count += code->instructions.items[i].counts[WW_AT_EXECUTED] > 0;
    }
    subject->sites.items = WW_NEW_ARRAY(subject->arena, ww_site, count);
    subject->sites.capacity = count;
    ww_counter threads = code->counted[WW_AT_THREADS] ? WW_AT_THREADS : WW_AT_THREADS_ON;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const ww_instruction *instruction = &code->instructions.items[i];
        double executed = instruction->counts[WW_AT_EXECUTED];
        if (executed <= 0) {
            continue;
        }
        ww_site site = {
            .instruction = instruction,
            .counts = instruction->counts,
            .operation = instruction->operation,
            .space = space_of(instruction),
            .executed = executed,
            .lanes = code->counted[threads] ? instruction->counts[threads] / executed
                                            : subject->block_lanes,
            .place = instruction->place,
        };
        WW_PUSH(subject->arena, subject->sites, site);
        subject->executed += executed;
        subject->has_opcodes |= subject->has_instructions && site.operation != WW_OP_UNKNOWN &&
                                (!subject->model || code->has_schedule);
        subject->has_samples |= instruction->counts[WW_AT_SAMPLES] > 0;
    }
}

ww_subject *ww_subject_build(ww_arena *arena, ww_kernel *kernel, const ww_result_device *device) {
    ww_launch *launch = kernel->launch;
    if (!launch->code && launch->load_code) {
        launch->load_code(arena, launch);
    }
    ww_subject *subject = WW_NEW(arena, ww_subject);
    *subject = (ww_subject){.arena = arena, .kernel = kernel, .model = kernel->model};
    subject->metrics = kernel->model ? &kernel->model->metrics : &launch->metrics;
    launch->code = kernel->model ? kernel->model->code : launch->code;
    subject->knows_architecture = device->architecture != NULL;
    subject->architecture = device->architecture ? device->architecture
                                                 : ww_architecture_find(arena, USUAL_ARCHITECTURE);
    subject->build = launch->code ? launch->code->build : (ww_build){0};
    read_shape(subject, device);
    read_clocks(subject, device);
    subject->counts_origin = kernel->model ? WW_ORIGIN_MODEL : WW_ORIGIN_COUNTER;

    subject->has_instructions = launch->code && launch->code->counted[WW_AT_EXECUTED];
    const ww_code *code = subject->has_instructions ? launch->code : ww_totals_as_code(subject);
    list_sites(subject, code);
    if (subject->has_opcodes) {
        ww_flow_trace(subject, code);
        ww_passes_find(subject);
    }
    ww_cost_assign(subject, code);
    return subject;
}
