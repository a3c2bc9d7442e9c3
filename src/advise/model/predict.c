#include "advise/model/predict.h"

#include "advise/model/model.h"
#include "advise/passes.h"
#include "advise/rule.h"

#include <math.h>

// Fitted to the launches in faults/tuning, on an H200.
static const double STRAY_STORE_CYCLES = 1.2; // that L2 adds for a sector that comes on its own
static const double ONE_ADDRESS_NS = 1.75;    // from one atomic on an address to the next
static const double ATOMIC_SECTORS_PER_CYCLE = 0.6; // and SM, where they are spread over L2
static const double WARP_MMA_RATE = 0.65;           // of the peak of Hopper's tensor cores
static const double SLOWEST_LOAD_SHARE =
    0.3; // of a wait for memory, spent again at the next barrier
static const int TURING = 75, HOPPER = 90;

static void offer(const ww_subject *subject, ww_metric metric, double value) {
    ww_metrics_offer(subject->metrics, metric, value, WW_ORIGIN_MODEL);
}

// How many warps of a block run a site between two barriers. In a loop, those that enter it.
static double warps_at(const ww_subject *subject, const ww_site *site, const ww_site *barrier) {
    double block_warps = subject->warps / subject->blocks;
    while (site->loop && site->loop != barrier->loop && site->loop->first > 0) {
        site = &subject->sites.items[site->loop->first - 1];
    }
    return fmax(1, block_warps * fmin(1, site->executed / barrier->executed));
}

// Warps stand at a barrier for as long as others work that they have no part in.
static double predict_barrier_waits(ww_subject *subject) {
    double block_warps = subject->warps / subject->blocks, total_ns = 0;
    const ww_site *first = subject->sites.items;
    WW_EACH_SITE(barrier, subject) {
        if (barrier->operation != WW_OP_BARRIER) {
            continue;
        }
        for (const ww_site *site = first; site < barrier && block_warps > 1; site++) {
            double warps = site->lanes < 2 ? 1 : warps_at(subject, site, barrier);
            barrier->cost.queue_ns +=
                site->cost.latency_ns *
                (block_warps / warps - 1 + (ww_site_is_global_load(site) ? SLOWEST_LOAD_SHARE : 0));
        }
        total_ns += barrier->cost.queue_ns;
        first = barrier + 1;
    }
    return total_ns;
}

// Blocks run in waves, and the launch lasts until the busiest SM, or the longest block, is done.
static void predict_spread(const ww_subject *subject, ww_load *load) {
    double block_warps = subject->warps / subject->blocks;
    double room = fmax(
        1, floor(fmin(subject->theoretical_warps, subject->architecture->max_warps) / block_warps));
    double per_sm = subject->blocks / subject->sm_count, waves = per_sm / room;
    double longest = subject->model->block_imbalance * fmin(room, ceil(per_sm));
    load->active_share = per_sm / fmax(ceil(per_sm), longest);
    load->resident_warps =
        block_warps * (waves <= 1
                           ? fmax(1, per_sm)
                           : room * fmin(waves / ceil(waves) / load->active_share,
                                         WW_ACHIEVED_SHARE + (1 - WW_ACHIEVED_SHARE) / waves));
    // Without barriers, a block's short warps end early and leave their slots empty.
    if (ww_sites_executed(subject, WW_OP_BARRIER) == 0) {
        load->resident_warps *=
            fmin(1, subject->model->block_imbalance / subject->model->warp_imbalance);
    }
    load->resident_warps = fmax(1, load->resident_warps);
    offer(subject, WW_WAVES, subject->theoretical_warps > 0 ? waves : NAN);
    offer(subject, WW_ACHIEVED_OCCUPANCY, load->resident_warps / subject->architecture->max_warps);
}

static ww_cost at_peak_rates(const ww_subject *subject, const ww_cost *work) {
    const ww_model *model = subject->model;
    const ww_architecture *chip = subject->architecture;
    ww_cost cost = *work;
    double *busy_ns = cost.busy_ns;
    busy_ns[WW_DRAM] =
        fmax(0, 1e9 * ww_subject_metric(subject, WW_DRAM_BYTES) / subject->dram_bytes_per_s);
    busy_ns[WW_L2_ATOMIC] /= ATOMIC_SECTORS_PER_CYCLE;
    busy_ns[WW_L1] *= chip->compute_capability == TURING ? 2 : 1; // it moves 64 bytes a cycle
    // Data centre GPUs, which are those with fast doubles, take an access every cycle.
    busy_ns[WW_LSU] *= chip->fp64_lanes >= WW_WARP_LANES ? 1 : 2;
    WW_EACH_SITE(site, subject) {
        double stray = site->operation == WW_OP_STORE
                           ? site->counts[WW_AT_SECTORS] - site->counts[WW_AT_IDEAL_SECTORS]
                           : 0;
        busy_ns[WW_L2] += ww_cost_time(subject, STRAY_STORE_CYCLES * stray);
    }
    busy_ns[WW_ADU] += ww_cost_time(subject, WW_CONSTANT_CYCLES * model->constant_addresses);
    busy_ns[WW_TENSOR] = ww_cost_time(subject, model->tensor_fp16_operations / 2 /
                                                   fmax(chip->fp32_lanes, chip->tensor_fp16_lanes));
    if (chip->compute_capability == HOPPER && ww_sites_executed(subject, WW_OP_MMA) > 0) {
        busy_ns[WW_TENSOR] /= WARP_MMA_RATE;
    }
    busy_ns[WW_SM_OTHER] = 0;
    return cost;
}

static void offer_utilizations(const ww_subject *subject, const ww_cost *peak) {
    double duration_ns = subject->duration_ns, sm = 0, memory = 0;
    double hottest_ns = subject->model->hottest_atomics * ONE_ADDRESS_NS * WW_HOT_ADDRESS_CEILING;
    offer(subject, WW_L2_ATOMIC_UTILIZATION, fmin(1, peak->busy_ns[WW_L2_ATOMIC] / duration_ns));
    offer(subject, WW_L2_ATOMIC_PEAK_UTILIZATION,
          fmin(1, fmax(hottest_ns, peak->busy_ns[WW_L2_ATOMIC]) / duration_ns));
    for (int resource = 0; resource < WW_SM_OTHER; resource++) {
        double utilization = fmin(1, peak->busy_ns[resource] / duration_ns);
        offer(subject, ww_cost_metric((ww_resource)resource), utilization);
        *(resource <= WW_L1 ? &memory : &sm) = fmax(resource <= WW_L1 ? memory : sm, utilization);
    }
    offer(subject, WW_SM_UTILIZATION, sm);
    offer(subject, WW_MEMORY_UTILIZATION, memory);
    double loads =
        ww_sites_executed(subject, WW_OP_CONSTANT_LOAD) + subject->model->constant_addresses;
    offer(subject, WW_CONSTANT_UTILIZATION,
          fmin(1, ww_cost_time(subject, WW_CONSTANT_CYCLES * loads) / duration_ns));
}

// What a warp's life has beyond its latency is spent in the queue of the busiest unit.
static void predict_stalls(ww_subject *subject, const ww_load *load, const ww_cost *work) {
    double busiest_ns;
    ww_resource busiest = ww_load_busiest(load, &busiest_ns);
    busiest = busiest == WW_DRAM ? WW_L2 : busiest;
    double lifetimes_ns =
        fmax(0, subject->duration_ns - load->fixed_ns) * load->resident_warps * load->active_share;
    double queue_ns = fmax(0, lifetimes_ns - load->cost.latency_ns - load->cost.queue_ns);
    double stalls[WW_STALL_COUNT] = {0}, total = 0;
    WW_EACH_SITE(site, subject) {
        double share =
            work->busy_ns[busiest] > 0 ? site->cost.busy_ns[busiest] / work->busy_ns[busiest] : 0;
        double samples = site->cost.latency_ns + site->cost.queue_ns + share * queue_ns;
        subject->model->code->instructions
            .items[site->instruction - subject->model->code->instructions.items]
            .counts[WW_AT_SAMPLES] = samples;
        stalls[site->operation == WW_OP_BARRIER ? WW_STALL_BARRIER
               : site->space == WW_SPACE_SHARED ? WW_STALL_SHORT_SCOREBOARD
               : ww_site_is_memory(site)        ? WW_STALL_LONG_SCOREBOARD
                                                : WW_STALL_WAIT] += samples;
        total += samples;
    }
    double instruction_ns = ww_cost_time(subject, subject->executed);
    offer(subject, WW_CYCLES_PER_INSTRUCTION, total / instruction_ns);
    for (int stall = 0; stall < WW_STALL_COUNT; stall++) {
        offer(subject, (ww_metric)(WW_STALL_CYCLES + stall), stalls[stall] / instruction_ns);
    }
    subject->has_samples = true;
}

// The warp model counts each byte once, as if the caches kept it for every later pass.
void ww_predict_repeats(const ww_subject *subject) {
    double misses = ww_passes_expected_misses(subject), *values = subject->metrics->values;
    double read = misses * subject->passes.loaded_bytes;
    double written = misses * subject->passes.stored_bytes;
    values[WW_DRAM_READ_BYTES] += read;
    values[WW_DRAM_WRITE_BYTES] += written;
    values[WW_DRAM_BYTES] += read + written;
    values[WW_GLOBAL_LOAD_MISS_SECTORS] += read / WW_SECTOR_BYTES;
    values[WW_L1_HIT_RATE] -= read / WW_SECTOR_BYTES / fmax(1, values[WW_GLOBAL_LOAD_SECTORS]);
}

void ww_predict_counters(ww_subject *subject, const ww_cost *work) {
    ww_cost peak = at_peak_rates(subject, work);
    ww_load load = {.cost = peak,
                    .blocks = subject->blocks,
                    .fixed_ns = WW_FIXED_NS,
                    .overlap = WW_USUAL_OVERLAP};
    for (int resource = 0; resource < WW_RESOURCE_COUNT; resource++) {
        load.cost.busy_ns[resource] /= resource == WW_DRAM ? WW_DRAM_CEILING : WW_SM_CEILING;
    }
    load.cost.busy_ns[WW_L2_ATOMIC] =
        fmax(load.cost.busy_ns[WW_L2_ATOMIC], subject->model->hottest_atomics * ONE_ADDRESS_NS);
    // These take the scheduler's time, but no counter calls it busy.
    WW_EACH_SITE(site, subject) {
        double cycles = subject->model->code->has_schedule ? ww_site_bank_cycles(subject, site) : 0;
        load.cost.busy_ns[WW_ISSUE] +=
            ww_cost_time(subject, cycles / subject->architecture->schedulers);
    }
    load.cost.queue_ns = predict_barrier_waits(subject);
    predict_spread(subject, &load);
    offer(subject, WW_PREDICTED_NS, ww_load_time(&load));
    subject->duration_ns = subject->duration_ns > 0 ? subject->duration_ns : ww_load_time(&load);
    offer(subject, WW_ELAPSED_CYCLES, subject->duration_ns * subject->clock_hz / 1e9);
    offer(subject, WW_SM_ACTIVE_CYCLES,
          load.active_share * (subject->duration_ns - WW_FIXED_NS) * subject->clock_hz / 1e9);
    offer_utilizations(subject, &peak);
    predict_stalls(subject, &load, work);
}
