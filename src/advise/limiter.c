#include "advise/limiter.h"

#include "advise/model/model.h"
#include "advise/passes.h"
#include "advise/resources.h"
#include "advise/rule.h"
#include "base/quantity.h"

#include <math.h>
#include <string.h>

// Nsight Compute's marks: below the first no unit is the limit, above the second it is reached.
static const double BINDING_UTILIZATION = 0.6;
static const double REACHED_UTILIZATION = 0.8;
// L2 may pass that mark for DRAM. With DRAM itself under this one, tuning has still gained a fifth.
static const double NEAR_UTILIZATION = 0.75;

// A launch shorter than this is mostly the cost of launching.
static const double SHORT_LAUNCH_NS = 5000;

static const struct {
    ww_limiter limiter;
    const char *name;
    const char *way_on; // for a kernel that has reached this limit
} RESOURCES[WW_RESOURCE_COUNT] = {
    [WW_DRAM] = {WW_LIMITER_DRAM, "DRAM bandwidth",
                 "Only moving fewer bytes helps: reading nothing twice, smaller types, or fusing "
                 "it with its neighbours."},
    [WW_L2] = {WW_LIMITER_L2, "L2 traffic", "Only more reuse within each block helps."},
    [WW_L2_ATOMIC] = {WW_LIMITER_L2, "L2 atomics", "Only fewer atomics help."},
    [WW_L1] = {WW_LIMITER_L1, "L1 traffic",
               "Only fewer accesses help: let each thread compute several outputs from registers."},
    [WW_LSU] = {WW_LIMITER_L1, "load/store pipe",
                "Only fewer accesses help: wider ones, or several outputs per thread."},
    [WW_ADU] = {WW_LIMITER_PIPE, "constant/barrier unit",
                "Only fewer indexed constants and barriers help."},
    [WW_ISSUE] = {WW_LIMITER_ISSUE, "instruction issue", "Only fewer instructions help."},
    [WW_ALU] = {WW_LIMITER_PIPE, "integer pipe", "Only less integer and logic work helps."},
    [WW_FMA] = {WW_LIMITER_PIPE, "FMA pipe", "Only fewer multiplications and additions help."},
    [WW_FP16] = {WW_LIMITER_PIPE, "FP16 pipe", "Only less arithmetic, or tensor cores, help."},
    [WW_FP64] = {WW_LIMITER_PIPE, "FP64 pipe", "Only less work in double precision helps."},
    [WW_XU] = {WW_LIMITER_PIPE, "special functions",
               "Only fewer special functions and conversions help."},
    [WW_TENSOR] = {WW_LIMITER_PIPE, "tensor cores", "Only fewer or narrower products help."},
    [WW_SM_OTHER] = {WW_LIMITER_PIPE, "an SM pipe", "Only less work on that pipe helps."},
};

static const ww_limit LATENCY = {WW_LIMITER_LATENCY, "latency", NAN};
static const ww_limit BLOCK_RATE = {WW_LIMITER_LAUNCH, "block launch rate", NAN};
static const ww_limit OVERHEAD = {WW_LIMITER_LAUNCH, "launch overhead", NAN};
static const ww_limit IDLE_SMS = {WW_LIMITER_LAUNCH, "idle SMs", NAN};
static const ww_limit UNKNOWN = {WW_LIMITER_UNKNOWN, "unknown", NAN};

static bool is_mostly_shared(const ww_subject *subject) {
    double shared = 0, other = 0;
    WW_EACH_SITE(site, subject) {
        *(site->space == WW_SPACE_SHARED ? &shared : &other) += site->cost.busy_ns[WW_L1];
    }
    return shared > other && 2 * shared > subject->load.cost.busy_ns[WW_L1];
}

// The unit that the counters call busiest may only be passing on the work of another.
static ww_resource true_cause(ww_resource busiest, const double busy[WW_RESOURCE_COUNT]) {
    if (busiest == WW_L2 && busy[WW_DRAM] * WW_L2_OVER_DRAM >= busy[WW_L2]) {
        return WW_DRAM;
    }
    // Tensor cores that read their operands from shared memory keep that as busy as themselves.
    static const double as_busy = 0.95;
    if (busiest == WW_L1 && busy[WW_TENSOR] >= as_busy * busy[WW_L1]) {
        return WW_TENSOR;
    }
    // An instruction stream that is nearly all one pipe's fills the issue slots too.
    static const double nearly_all = 0.85;
    return busiest == WW_ISSUE && busy[WW_FMA] >= nearly_all * busy[WW_ISSUE] ? WW_FMA : busiest;
}

static ww_limit limit_of(const ww_subject *subject, ww_resource resource, double utilization) {
    if ((resource == WW_L1 || resource == WW_LSU) && is_mostly_shared(subject)) {
        return (ww_limit){WW_LIMITER_SHARED, "shared memory", utilization};
    }
    return (ww_limit){RESOURCES[resource].limiter, RESOURCES[resource].name, utilization};
}

ww_limit ww_limiter_next(const ww_subject *subject, const ww_load *load) {
    double busiest_ns;
    ww_resource busiest = true_cause(ww_load_busiest(load, &busiest_ns), load->cost.busy_ns);
    double latency_ns = ww_load_latency_time(load), launch_ns = ww_load_launch_time(load);
    if (load->fixed_ns > fmax(busiest_ns, fmax(latency_ns, launch_ns))) {
        return OVERHEAD;
    }
    if (busiest_ns >= fmax(latency_ns, launch_ns)) {
        return limit_of(subject, busiest, NAN);
    }
    return latency_ns >= launch_ns ? LATENCY : BLOCK_RATE;
}

static ww_resource busiest_counted(const ww_subject *subject) {
    int busiest = 0;
    for (int resource = 1; resource < WW_RESOURCE_COUNT; resource++) {
        if (subject->utilizations[resource] > fmax(0, subject->utilizations[busiest])) {
            busiest = resource;
        }
    }
    return (ww_resource)busiest;
}

// A wait for wgmma to finish is counted as a wait at a barrier, but is at no barrier instruction.
static bool waits_for_warpgroup(const ww_subject *subject) {
    double at_barriers = 0, elsewhere = 0;
    WW_EACH_SITE(site, subject) {
        bool follows_barrier = site > subject->sites.items && site[-1].operation == WW_OP_BARRIER;
        *(site->operation == WW_OP_BARRIER || follows_barrier ? &at_barriers : &elsewhere) +=
            site->counts[WW_AT_STALL + WW_STALL_BARRIER];
    }
    return ww_sites_executed(subject, WW_OP_WARPGROUP_MMA) > 0 && elsewhere > at_barriers;
}

static const char *describe_waiting(const ww_subject *subject, const char *opening) {
    int longest = -1;
    double share = 0;
    for (int stall = 0; stall < WW_STALL_COUNT; stall++) {
        if (stall != WW_STALL_SELECTED && stall != WW_STALL_NOT_SELECTED &&
            ww_subject_stall_share(subject, (ww_stall)stall) > share) {
            longest = stall;
            share = ww_subject_stall_share(subject, (ww_stall)stall);
        }
    }
    if (longest < 0 || subject->model) {
        return opening;
    }
    if (longest == WW_STALL_BARRIER && waits_for_warpgroup(subject)) {
        longest = WW_STALL_GMMA;
    }
    return ww_string_format(
        subject->arena, "%s Warps spend %s of their time waiting for %s (`warpwise explain %s`).",
        opening, ww_percent_text(subject->arena, share), ww_stall_waits_for((ww_stall)longest),
        ww_stall_name((ww_stall)longest));
}

static void judge_unsaturated(const ww_subject *subject, ww_kernel *kernel) {
    ww_arena *arena = subject->arena;
    const ww_load *load = &subject->load;
    if (subject->duration_ns < SHORT_LAUNCH_NS) {
        kernel->limit = OVERHEAD;
        kernel->verdict = "It is so short that starting it is most of its time. Only more work per "
                          "launch helps: fuse it with its neighbours, or batch its calls.";
    } else if (!subject->can_estimate && kernel->findings.count > 0 && kernel->launch->work &&
               strcmp(kernel->findings.items[0].rule, ww_rule_small_grid.id) == 0) {
        kernel->limit = IDLE_SMS;
        kernel->verdict = "Most SMs have no work.";
    } else if (!subject->can_estimate) {
        kernel->limit = UNKNOWN;
        kernel->verdict =
            kernel->launch->work && !kernel->launch->counted
                ? "A trace does not say what holds it back; that takes counters."
                : describe_waiting(subject, "The input does not say how busy each unit is.");
    } else if (load->active_share < BINDING_UTILIZATION) {
        kernel->limit = IDLE_SMS;
        kernel->verdict = ww_string_format(arena, "The SMs have no work for %s of its time.",
                                           ww_percent_text(arena, 1 - load->active_share));
    } else if (load->cost.busy_ns[WW_L2_ATOMIC] > BINDING_UTILIZATION * subject->duration_ns) {
        kernel->limit = limit_of(subject, WW_L2_ATOMIC, NAN);
        kernel->verdict = "Its atomics wait for each other in L2.";
    } else if (ww_load_launch_time(load) > REACHED_UTILIZATION * subject->duration_ns) {
        kernel->limit = BLOCK_RATE;
        kernel->verdict = "Its blocks end as fast as the GPU can start new ones.";
    } else {
        kernel->limit = LATENCY;
        kernel->verdict = describe_waiting(subject, "No unit is near its peak.");
    }
}

static const char *list_suspects(const ww_subject *subject, ww_resource busiest) {
    if (busiest == WW_FP64) {
        return "double data, or literals without an f in a kernel on floats (`warpwise explain "
               "fp64-in-fp32`)";
    }
    if (busiest == WW_SM_OTHER || busiest == WW_ADU) {
        return "too many loads, barriers or costly operations per result";
    }
    if (subject->build.frame_bytes > 0) {
        return ww_string_format(subject->arena,
                                "spills or a private array (each thread has %d bytes of local "
                                "memory), and uncoalesced accesses",
                                subject->build.frame_bytes);
    }
    return subject->shared_bytes > 0
               ? "bank conflicts, uncoalesced accesses, and too little reuse in registers"
               : "uncoalesced accesses, and data that is loaded again and again";
}

// `gain` is that of the first finding.
static const char *describe_reached(const ww_subject *subject, ww_resource cause, double gain) {
    ww_arena *arena = subject->arena;
    const ww_kernel *kernel = subject->kernel;
    const char *limit =
        ww_string_format(arena, "its limit: %s, at %s of the peak.", kernel->limit.name,
                         ww_percent_text(arena, kernel->limit.utilization));
    double repeated = ww_passes_dram_share(subject);
    if (kernel->lacks_counters) {
        return ww_string_format(
            arena, "At %s This input does not show whether all of that work is needed.", limit);
    }
    if (cause == WW_DRAM && kernel->findings.count == 0 && repeated >= WW_MIN_REPEATED_SHARE) {
        return ww_string_format(arena,
                                "At %s Later passes over the same data make %s of that traffic "
                                "(`warpwise explain repeated-pass`).",
                                limit, ww_percent_text(arena, repeated));
    }
    if (gain >= WW_MINOR_SPEEDUP || kernel->limit.utilization < NEAR_UTILIZATION) {
        return ww_string_format(arena, "Near %s", limit);
    }
    const char *way_on =
        subject->slight
            ? ww_string_format(arena, "It may gain a little if you %s (`warpwise explain %s`).",
                               subject->slight->action, subject->slight->rule)
            : RESOURCES[cause].way_on;
    return ww_string_format(arena, "%s %s %s", subject->model ? "At" : "Healthy, and at", limit,
                            way_on);
}

static void judge_counters(const ww_subject *subject) {
    ww_kernel *kernel = subject->kernel;
    ww_resource busiest = busiest_counted(subject);
    double peak = subject->utilizations[busiest];
    // Without the other side's counters, a unit is known to bind only if it is saturated.
    if (!(peak >= (subject->can_estimate ? BINDING_UTILIZATION : REACHED_UTILIZATION))) {
        judge_unsaturated(subject, kernel);
        return;
    }
    ww_resource cause = true_cause(busiest, subject->utilizations);
    kernel->limit = limit_of(subject, cause, subject->utilizations[cause]);
    double gain = kernel->findings.count > 0 ? kernel->findings.items[0].speedup.expected : 1;
    bool has_major = gain >= WW_MAJOR_SPEEDUP;
    // A busy cache or FP64 pipe is as often a fault as a limit, so it takes counts to call it one.
    bool is_suspect =
        kernel->lacks_counters && ((cause > WW_DRAM && cause <= WW_ADU) || cause == WW_FP64 ||
                                   (cause == WW_SM_OTHER && !subject->can_estimate));
    kernel->at_limit = peak >= REACHED_UTILIZATION && !has_major && !is_suspect &&
                       !subject->build.is_debug &&
                       !(subject->model && ww_model_is_assumed(subject->model));
    const char *percent = ww_percent_text(subject->arena, kernel->limit.utilization);
    if (is_suspect && !has_major) {
        kernel->verdict = ww_string_format(
            subject->arena, "Busiest: %s, at %s of the peak. The usual causes are %s.",
            kernel->limit.name, percent, list_suspects(subject, cause));
    } else if (kernel->at_limit) {
        kernel->verdict = describe_reached(subject, cause, gain);
    } else {
        kernel->verdict = ww_string_format(subject->arena, "Busiest: %s, at %s of the peak.",
                                           kernel->limit.name, percent);
        // With no finding to say where the rest of the time goes, the stalls are the best lead.
        if (kernel->findings.count == 0 && peak < REACHED_UTILIZATION) {
            kernel->verdict = describe_waiting(subject, kernel->verdict);
        }
    }
}

static void judge_model(const ww_subject *subject) {
    ww_kernel *kernel = subject->kernel;
    judge_counters(subject);
    double predicted_ns = ww_subject_metric(subject, WW_PREDICTED_NS);
    const ww_model *model = subject->model;
    if (model->does_nothing || model->has_thin_grid ||
        (kernel->limit.limiter == WW_LIMITER_LAUNCH && !ww_model_is_partial(model) &&
         (model->has_assumed_grid || model->has_assumed_block))) {
        kernel->limit = UNKNOWN;
        kernel->at_limit = false;
        kernel->verdict = "What holds it back depends on how it is launched.";
        return;
    }
    if (ww_model_is_partial(subject->model) ||
        subject->load.fixed_ns > fmax(SHORT_LAUNCH_NS, subject->duration_ns / 2)) {
        kernel->limit = UNKNOWN;
        kernel->at_limit = false;
        kernel->verdict =
            ww_model_is_partial(subject->model)
                ? "What holds it back depends on values that the model does not have, "
                  "so only counters can tell."
                : ww_string_format(subject->arena,
                                   "The model explains only %s of its time, so only "
                                   "counters can tell what holds it back.",
                                   ww_time_text(subject->arena, predicted_ns));
        return;
    }
    kernel->verdict = ww_string_format(subject->arena, "%s %s",
                                       kernel->findings.count > 0 ? "Predicted, not counted."
                                                                  : "The model finds no fault.",
                                       kernel->verdict);
}

void ww_limiter_judge(const ww_subject *subject) {
    if (subject->model) {
        judge_model(subject);
    } else if (subject->kernel->launch->count == 0) {
        subject->kernel->limit = UNKNOWN;
        subject->kernel->verdict = ww_resources_describe(subject);
    } else {
        judge_counters(subject);
    }
}
