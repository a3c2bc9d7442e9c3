// The counters say how busy each resource was, but not with what. A table of issue rates says what
// each instruction asks of each resource, and the counted total is shared out in that proportion.
// So the table's errors move load between instructions and never change the total.
#include "advise/cost.h"

#include "advise/latency.h"
#include "advise/model/model.h"
#include "advise/model/predict.h"

#include <math.h>

static const double MAX_FIXED_SHARE = 0.9;

// A traced launch may take this many times what the model predicts. Beyond that, its time has a
// cause that the model does not see, and no fix is credited with it.
static const double MAX_MODEL_ERROR = 3;

static const double HOT_ADDRESS_RATIO = 5; // of the busiest L2 slice to the average one

// L2 delivers about this many sectors per cycle and SM.
static const double L2_SECTORS_PER_CYCLE = 0.8;
// A store passes through L2 more slowly than a load.
static const double L2_STORE_WEIGHT = 2;

// Where the input has only totals, instructions that we do not know of may load a resource too.
// Those that we know of are then blamed for at most this much more than the table says.
static const double MAX_TOTALS_SCALE = 1.5;

static const double SAME_READING = 0.015;

// Up to this DRAM utilization, L2's rises in proportion.
static const double FAST_STREAM = 0.65;

// Threads per cycle and SM, alike on all architectures since Volta.
static const double ALU_LANES = 64;
static const double XU_LANES = 16;
static const double ADU_CYCLES = 2;
// Data centre GPUs take an access every cycle, and others every second one.
static const double MAX_LSU_CYCLES = 2;

// Stand-ins that only set the scale where the input names no device.
static const double USUAL_CLOCK_HZ = 1.5e9;
static const double USUAL_SM_COUNT = 80;

double ww_cost_time(const ww_subject *subject, double cycles) {
    double clock_hz = isnan(subject->clock_hz) ? USUAL_CLOCK_HZ : subject->clock_hz;
    double sm_count = isnan(subject->sm_count) ? USUAL_SM_COUNT : subject->sm_count;
    return 1e9 * cycles / (sm_count * clock_hz);
}

double ww_cost_l2_time(const ww_subject *subject, double sectors) {
    return ww_cost_time(subject, sectors / L2_SECTORS_PER_CYCLE);
}

static void add_pipe_cycles(const ww_architecture *chip, ww_operation operation, double executed,
                            double cycles[WW_RESOURCE_COUNT]) {
    double threads = executed * WW_WARP_LANES;
    double fp64_lanes = fmax(1, chip->fp64_lanes);
    cycles[WW_ISSUE] = cycles[WW_SM_OTHER] = executed / chip->schedulers;
    switch (operation) {
    case WW_OP_MOVE:
    case WW_OP_INTEGER:
    case WW_OP_FP32_COMPARE:
        cycles[WW_ALU] = threads / ALU_LANES;
        break;
    case WW_OP_INTEGER_MULTIPLY:
        cycles[WW_FMA] = threads / ALU_LANES;
        break;
    case WW_OP_INTEGER_MULTIPLY_HIGH:
        cycles[WW_FMA] = 2 * threads / ALU_LANES;
        break;
    case WW_OP_FP32:
    case WW_OP_FP32_FMA:
        cycles[WW_FMA] = threads / chip->fp32_lanes;
        break;
    case WW_OP_FP16:
        cycles[WW_FMA] = cycles[WW_FP16] = threads / chip->fp32_lanes;
        break;
    case WW_OP_FP64:
        cycles[WW_FP64] = threads / fp64_lanes;
        break;
    case WW_OP_CONVERT_FP64:
    case WW_OP_CONVERT_WIDE:
        cycles[fp64_lanes < XU_LANES ? WW_FP64 : WW_XU] = threads / fmin(fp64_lanes, XU_LANES);
        break;
    case WW_OP_SPECIAL_FUNCTION:
    case WW_OP_CONVERT:
    case WW_OP_DIVISOR_TO_FLOAT:
    case WW_OP_BIT_COUNT:
    case WW_OP_FP32_DIVIDE_CHECK:
        cycles[WW_XU] = threads / XU_LANES;
        break;
    case WW_OP_BARRIER:
    case WW_OP_CONSTANT_LOAD:
    case WW_OP_SPECIAL_REGISTER:
        cycles[WW_ADU] = executed * ADU_CYCLES;
        break;
    case WW_OP_SHUFFLE:
    case WW_OP_TEXTURE:
        cycles[WW_LSU] = cycles[WW_L1] = executed;
        break;
    case WW_OP_MMA:
    case WW_OP_WARPGROUP_MMA:
        cycles[WW_TENSOR] = executed;
        break;
    default:
        break;
    }
}

static double miss_rate(const ww_subject *subject, ww_metric misses, ww_metric sectors) {
    double rate = ww_subject_metric(subject, misses) / ww_subject_metric(subject, sectors);
    return fmin(1, isnan(rate) ? 1 - ww_subject_metric(subject, WW_L1_HIT_RATE) : rate);
}

static void add_access_cycles(const ww_subject *subject, const ww_site *site,
                              double cycles[WW_RESOURCE_COUNT]) {
    const double *counts = site->counts;
    bool is_local = site->space == WW_SPACE_LOCAL;
    bool writes = site->operation == WW_OP_STORE || ww_site_is_atomic(site);
    double sectors = counts[WW_AT_SECTORS] + counts[WW_AT_LOCAL_SECTORS];
    double lines = fmax(counts[WW_AT_TAG_REQUESTS], sectors / WW_SECTORS_PER_LINE);
    cycles[WW_LSU] = site->executed;
    // L1 looks up one line a cycle, and passes one stored sector a cycle on to L2.
    cycles[WW_L1] = fmax(site->executed, counts[WW_AT_WAVEFRONTS] + (writes ? sectors : lines));
    double misses = is_local
                        ? miss_rate(subject, WW_LOCAL_LOAD_MISS_SECTORS, WW_LOCAL_LOAD_SECTORS)
                        : miss_rate(subject, WW_GLOBAL_LOAD_MISS_SECTORS, WW_GLOBAL_LOAD_SECTORS);
    misses = site->operation == WW_OP_ASYNC_COPY ? 1 : misses;
    cycles[WW_L2] = sectors * (writes ? L2_STORE_WEIGHT : misses) / L2_SECTORS_PER_CYCLE;
    cycles[WW_L2_ATOMIC] = ww_site_is_atomic(site) ? sectors : 0;
}

ww_cost ww_cost_of_operation(const ww_subject *subject, ww_operation operation) {
    double cycles[WW_RESOURCE_COUNT] = {0};
    add_pipe_cycles(subject->architecture, operation, 1, cycles);
    if (operation == WW_OP_LOAD || operation == WW_OP_STORE || operation == WW_OP_ATOMIC) {
        cycles[WW_LSU] = cycles[WW_L1] = 1;
    }
    cycles[WW_LSU] *= fmax(1, fmin(subject->lsu_cycles, MAX_LSU_CYCLES));
    ww_cost cost = {.latency_ns = ww_cost_time(subject, ww_latency_of_operation(operation))};
    for (int resource = 0; resource < WW_SM_OTHER; resource++) {
        cost.busy_ns[resource] = ww_cost_time(subject, cycles[resource]) / WW_SM_CEILING;
    }
    return cost;
}

double ww_cost_weight(const ww_subject *subject, const ww_cost *cost) {
    ww_load alone = subject->load;
    alone.cost = *cost;
    double busiest_ns;
    ww_load_busiest(&alone, &busiest_ns);
    return busiest_ns + ww_load_latency_time(&alone);
}

static const ww_metric METRICS[WW_RESOURCE_COUNT][2] = {
    [WW_DRAM] = {WW_DRAM_UTILIZATION, WW_DRAM_UTILIZATION},
    [WW_L2] = {WW_L2_UTILIZATION, WW_L2_UTILIZATION},
    [WW_L2_ATOMIC] = {WW_L2_ATOMIC_PEAK_UTILIZATION, WW_L2_ATOMIC_UTILIZATION},
    [WW_L1] = {WW_L1_UTILIZATION, WW_L1_UTILIZATION},
    [WW_LSU] = {WW_LSU_UTILIZATION, WW_LSU_UTILIZATION},
    [WW_ADU] = {WW_ADU_UTILIZATION, WW_CONSTANT_UTILIZATION},
    [WW_ISSUE] = {WW_ISSUE_UTILIZATION, WW_ISSUE_UTILIZATION},
    [WW_ALU] = {WW_ALU_UTILIZATION, WW_ALU_UTILIZATION},
    [WW_FMA] = {WW_FMA_UTILIZATION, WW_FMA_HEAVY_UTILIZATION},
    [WW_FP16] = {WW_FP16_UTILIZATION, WW_FP16_UTILIZATION},
    [WW_FP64] = {WW_FP64_UTILIZATION, WW_FP64_UTILIZATION},
    [WW_XU] = {WW_XU_UTILIZATION, WW_XU_UTILIZATION},
    [WW_TENSOR] = {WW_TENSOR_UTILIZATION, WW_TENSOR_UTILIZATION},
    [WW_SM_OTHER] = {WW_SM_UTILIZATION, WW_SM_UTILIZATION},
};

ww_metric ww_cost_metric(ww_resource resource) {
    return METRICS[resource][0];
}

static void read_utilizations(ww_subject *subject) {
    // Rounding and separate passes make two counts of one unit differ by this much.
    static const double same_unit = 0.93;
    double *utilizations = subject->utilizations;
    double named = 0;
    for (int resource = 0; resource < WW_RESOURCE_COUNT; resource++) {
        utilizations[resource] = fmax(ww_subject_metric(subject, METRICS[resource][0]),
                                      ww_subject_metric(subject, METRICS[resource][1]));
        if (resource > WW_L1 && resource < WW_SM_OTHER) {
            named = fmax(named, utilizations[resource]);
        }
    }
    if (named >= same_unit * utilizations[WW_SM_OTHER]) {
        utilizations[WW_SM_OTHER] = 0;
    } else if (isnan(utilizations[WW_LSU]) &&
               fabs(utilizations[WW_SM_OTHER] - utilizations[WW_L1]) <= SAME_READING) {
        // The load/store pipe counts towards both the SM and L1, and then makes them read the same.
        utilizations[WW_LSU] = utilizations[WW_SM_OTHER];
        utilizations[WW_SM_OTHER] = 0;
    }
}

static double ceiling_of(const ww_subject *subject, int resource) {
    if (resource == WW_L2_ATOMIC &&
        subject->utilizations[resource] >
            HOT_ADDRESS_RATIO * ww_subject_metric(subject, WW_L2_ATOMIC_UTILIZATION)) {
        return WW_HOT_ADDRESS_CEILING;
    }
    return resource == WW_DRAM ? WW_DRAM_CEILING : WW_SM_CEILING;
}

static double resident_warps(const ww_subject *subject) {
    double achieved =
        ww_subject_metric(subject, WW_ACHIEVED_OCCUPANCY) * subject->architecture->max_warps;
    double block_warps = subject->warps / subject->blocks;
    double possible =
        fmin(subject->theoretical_warps, block_warps * ceil(subject->blocks / subject->sm_count));
    return fmax(1, achieved > 0 ? achieved : possible);
}

static void measure_load(ww_subject *subject) {
    const double *utilizations = subject->utilizations;
    double duration_ns = subject->duration_ns;
    double sm = fmax(utilizations[WW_ISSUE], ww_subject_metric(subject, WW_SM_UTILIZATION));
    double caches = fmax(utilizations[WW_L1], ww_subject_metric(subject, WW_MEMORY_UTILIZATION));
    subject->can_estimate = !isnan(duration_ns + utilizations[WW_DRAM] + caches + sm);
    ww_load *load = &subject->load;
    *load = (ww_load){
        .resident_warps = resident_warps(subject), .active_share = 1, .overlap = WW_USUAL_OVERLAP};
    if (!subject->can_estimate) {
        return;
    }
    load->blocks = fmax(0, subject->blocks);
    load->fixed_ns = fmin(WW_FIXED_NS, MAX_FIXED_SHARE * duration_ns);
    if (subject->model && !subject->model->has_unknown_length) {
        load->fixed_ns =
            fmax(load->fixed_ns,
                 duration_ns - MAX_MODEL_ERROR * ww_subject_metric(subject, WW_PREDICTED_NS));
    }
    double work_ns = duration_ns - load->fixed_ns;
    double active = ww_subject_metric(subject, WW_SM_ACTIVE_CYCLES) /
                    ww_subject_metric(subject, WW_ELAPSED_CYCLES) * duration_ns / work_ns;
    double occupied = subject->blocks / subject->sm_count;
    load->active_share = fmin(fmin(1, occupied), active > 0 ? active : 1);
    for (int resource = 0; resource < WW_RESOURCE_COUNT; resource++) {
        double busy_ns =
            fmax(0, utilizations[resource]) * duration_ns / ceiling_of(subject, resource);
        load->cost.busy_ns[resource] =
            fmin(busy_ns, work_ns * (resource >= WW_L1 ? load->active_share : 1));
    }
    // For a fast stream, L2 reads 80% at 69% of DRAM and 92% at 90%: it is no limit of its own.
    if (utilizations[WW_DRAM] >= FAST_STREAM &&
        utilizations[WW_L2] <= WW_L2_OVER_DRAM * utilizations[WW_DRAM]) {
        load->cost.busy_ns[WW_L2] = fmin(load->cost.busy_ns[WW_L2], load->cost.busy_ns[WW_DRAM]);
    }
}

static void model_sites(ww_subject *subject, ww_cost *sum) {
    WW_EACH_SITE(site, subject) {
        double cycles[WW_RESOURCE_COUNT] = {0};
        add_pipe_cycles(subject->architecture, site->operation, site->executed, cycles);
        if (ww_site_is_memory(site)) {
            add_access_cycles(subject, site, cycles);
        } else if (!subject->has_opcodes) {
            // Any of these instructions may be what keeps a pipe busy.
            for (int pipe = WW_ALU; pipe < WW_TENSOR; pipe++) {
                cycles[pipe] = cycles[WW_ISSUE];
            }
        }
        for (int resource = 0; resource < WW_RESOURCE_COUNT; resource++) {
            site->cost.busy_ns[resource] = ww_cost_time(subject, cycles[resource]);
            sum->busy_ns[resource] += site->cost.busy_ns[resource];
        }
        sum->latency_ns += site->cost.latency_ns;
    }
}

static void share_out_resources(ww_subject *subject, const ww_cost *modelled) {
    for (int resource = 0; resource < WW_RESOURCE_COUNT; resource++) {
        double counted = subject->load.cost.busy_ns[resource];
        double scale = modelled->busy_ns[resource] > 0 ? counted / modelled->busy_ns[resource] : 0;
        if (!subject->has_instructions && (resource == WW_L1 || resource == WW_LSU)) {
            scale = fmin(scale, MAX_TOTALS_SCALE);
        }
        subject->lsu_cycles = resource == WW_LSU ? scale * WW_SM_CEILING : subject->lsu_cycles;
        WW_EACH_SITE(site, subject) {
            site->cost.busy_ns[resource] *= scale;
        }
    }
}

// Queueing goes to the instructions at which warps were seen for longer than an idle GPU needs.
static void share_out_waiting(ww_subject *subject, double modelled_latency_ns) {
    const ww_cost *total = &subject->load.cost;
    double samples = 0, surplus = 0;
    WW_EACH_SITE(site, subject) {
        site->cost.latency_ns *=
            modelled_latency_ns > 0 ? total->latency_ns / modelled_latency_ns : 0;
        samples += site->samples;
    }
    double lifetimes_ns = total->latency_ns + total->queue_ns;
    WW_EACH_SITE(site, subject) {
        site->cost.queue_ns =
            samples > 0 ? fmax(0, lifetimes_ns * site->samples / samples - site->cost.latency_ns)
                        : site->cost.latency_ns;
        surplus += site->cost.queue_ns;
    }
    WW_EACH_SITE(site, subject) {
        site->cost.queue_ns *= surplus > 0 ? total->queue_ns / surplus : 0;
    }
}

// The costs are worked out once to predict the counters, and again as if those were counted.
static void predict_counters(ww_subject *subject, const ww_code *code) {
    ww_cost work = {0};
    ww_predict_repeats(subject);
    ww_latency_assign(subject, code->has_schedule);
    model_sites(subject, &work);
    ww_predict_counters(subject, &work);
    WW_EACH_SITE(site, subject) {
        site->cost = (ww_cost){0};
    }
}

void ww_cost_assign(ww_subject *subject, const ww_code *code) {
    if (subject->model) {
        predict_counters(subject, code);
    }
    read_utilizations(subject);
    measure_load(subject);
    ww_latency_assign(subject, code->has_schedule);
    ww_cost modelled = {0};
    model_sites(subject, &modelled);
    if (!subject->can_estimate) {
        subject->load.cost = modelled;
        return;
    }
    subject->load.cost.latency_ns = modelled.latency_ns;
    ww_load_calibrate(&subject->load, subject->duration_ns);
    share_out_resources(subject, &modelled);
    share_out_waiting(subject, modelled.latency_ns);
}
