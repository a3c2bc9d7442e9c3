#include "advise/rule.h"

#include "advise/model/model.h"
#include "base/map.h"
#include "guide/guide.h"

// Even a perfectly balanced launch loses this much of the SMs' time at its start and end.
static const double BALANCED_ACTIVE_SHARE = 0.97;

// L2's counter reads up to this much above DRAM's for a stream at any speed.
static const double SLOW_L2_OVER_DRAM = 1.35;

// Unrolling can move the parts of one operation this many instructions apart.
static const size_t MAX_REACH = 512;

const char *ww_needs_instructions(const ww_subject *subject) {
    if (subject->has_opcodes) {
        return NULL;
    }
    if (subject->model) {
        return "machine code, which ptxas of the CUDA toolkit makes";
    }
    return subject->has_instructions ? "machine code for Volta or later"
                                     : "counts per instruction (a report made with --set full)";
}

const char *ww_needs_launch(const ww_subject *subject) {
    if (!subject->can_estimate) {
        return "the time and utilizations (section SpeedOfLight)";
    }
    if (subject->model && subject->model->has_assumed_block) {
        return "the launch's shape (--grid and --block)";
    }
    if (isnan(subject->warps + subject->theoretical_warps)) {
        return "the launch's shape and occupancy (sections LaunchStats and Occupancy)";
    }
    if (isnan(subject->sm_count) || !subject->knows_architecture) {
        return "the GPU's name (--gpu NAME)";
    }
    return NULL;
}

const char *ww_needs_machine_code(const ww_subject *subject) {
    const char *needs = ww_needs_instructions(subject);
    if (!needs && !subject->kernel->launch->code->has_schedule) {
        return "the machine code, which a .ncu-rep file has";
    }
    return needs ? needs : ww_needs_launch(subject);
}

void ww_draft_blame_site(ww_draft *draft, ww_site *site) {
    const ww_subject *subject = draft->subject;
    if (!draft->is_culprit) {
        draft->is_culprit = WW_NEW_ARRAY(subject->arena, bool, subject->sites.count);
    }
    draft->is_culprit[site - subject->sites.items] = true;
    WW_PUSH(subject->arena, draft->culprits, site);
}

double ww_draft_blame(ww_draft *draft, bool (*test)(const ww_site *)) {
    WW_EACH_SITE(site, draft->subject) {
        if (!site->is_claimed && test(site)) {
            ww_draft_blame_site(draft, site);
        }
    }
    return ww_draft_count(draft, WW_AT_EXECUTED);
}

double ww_draft_count(const ww_draft *draft, ww_counter counter) {
    double sum = 0;
    WW_EACH_CULPRIT(site, draft) {
        sum += site->counts[counter];
    }
    return sum;
}

typedef struct {
    double weight, top_weight;
    const ww_site *top;
} line_total;

const ww_site *ww_draft_locate(ww_draft *draft) {
    ww_arena *arena = draft->subject->arena;
    ww_map lines = {.arena = arena};
    line_total best = {.weight = -1, .top = draft->culprits.items[0]};
    WW_EACH_CULPRIT(site, draft) {
        uintptr_t key[] = {(uintptr_t)site->place.file, (uintptr_t)site->place.line};
        ww_slice key_bytes = {(const char *)key, sizeof key};
        line_total *line = ww_map_get(&lines, key_bytes);
        if (!line) {
            line = WW_NEW(arena, line_total);
            ww_map_put(&lines, key_bytes, line);
        }
        double weight = fmax(0, ww_cost_weight(draft->subject, &site->cost));
        line->weight += weight;
        if (!line->top || weight > line->top_weight) {
            line->top = site;
            line->top_weight = weight;
        }
        best = line->weight > best.weight ? *line : best;
    }
    draft->finding.place = best.top->place;
    return best.top;
}

void ww_draft_reduce(ww_draft *draft, double keep) {
    WW_EACH_CULPRIT(site, draft) {
        ww_load_reduce(&draft->after, &site->cost, keep);
    }
}

static bool is_overhead(const ww_site *site) {
    bool computes = site->operation >= WW_OP_FP32 && site->operation <= WW_OP_DIVISOR_TO_FLOAT;
    return !ww_site_is_memory(site) && !site->carries_data && !computes;
}

void ww_draft_reduce_overhead(ww_draft *draft, double executed, double keep) {
    double share = fmin(1, executed / ww_sites_count(draft->subject, is_overhead, WW_AT_EXECUTED));
    WW_EACH_SITE(site, draft->subject) {
        if (is_overhead(site)) {
            ww_load_reduce(&draft->after, &site->cost, 1 - share + share * keep);
        }
    }
}

void ww_draft_reduce_launch(ww_draft *draft, double keep) {
    ww_cost on_chip = draft->subject->load.cost;
    on_chip.busy_ns[WW_DRAM] = 0;
    ww_load_reduce(&draft->after, &on_chip, keep);
}

void ww_draft_reduce_waiting(ww_draft *draft, const ww_site *site, double keep) {
    ww_cost waiting = {.latency_ns = site->cost.latency_ns, .queue_ns = site->cost.queue_ns};
    ww_load_reduce(&draft->after, &waiting, keep);
}

void ww_draft_drop_stall(ww_draft *draft, ww_resource resource, double stall_ns) {
    const ww_subject *subject = draft->subject;
    double work_ns = subject->duration_ns - subject->load.fixed_ns;
    double counted_ns = subject->utilizations[resource] * subject->duration_ns / WW_SM_CEILING;
    double keep = fmin(1, fmax(counted_ns, work_ns - stall_ns) / work_ns);
    ww_load otherwise = draft->after;
    draft->after = subject->load;
    ww_draft_reduce_launch(draft, keep);
    if (ww_load_time(&otherwise) < ww_load_time(&draft->after)) {
        draft->after = otherwise;
    }
}

void ww_draft_add(ww_draft *draft, ww_operation operation, double executed) {
    ww_cost cost = ww_cost_of_operation(draft->subject, operation);
    ww_load_add(&draft->after, &cost, executed);
}

// Outwards from the anchor, in both directions by turns.
static double remove_near(ww_draft *draft, const ww_site *anchor, double wanted, bool keeps_to_line,
                          bool (*may_belong)(const ww_site *)) {
    const ww_subject *subject = draft->subject;
    size_t middle = (size_t)(anchor - subject->sites.items);
    double taken = 0;
    for (size_t step = 0; step < 2 * MAX_REACH && taken < wanted; step++) {
        size_t index = step % 2 ? middle + (step + 1) / 2 : middle - step / 2;
        if (index >= subject->sites.count || (draft->is_culprit && draft->is_culprit[index])) {
            continue;
        }
        ww_site *site = &subject->sites.items[index];
        if (!site->is_claimed && may_belong(site) && site->loop == anchor->loop &&
            (!keeps_to_line || ww_place_equals(site->place, anchor->place))) {
            taken += site->executed;
            ww_load_reduce(&draft->after, &site->cost, 0);
            ww_draft_blame_site(draft, site);
        }
    }
    return taken;
}

double ww_draft_remove_around(ww_draft *draft, const ww_site *anchor, double size,
                              bool (*may_belong)(const ww_site *)) {
    double wanted = size * anchor->executed;
    double taken = remove_near(draft, anchor, wanted, true, may_belong);
    // A line that holds well under the usual size has lost part of its code to its neighbours.
    return 2 * taken >= wanted
               ? taken
               : taken + remove_near(draft, anchor, wanted - taken, false, may_belong);
}

void ww_draft_drop_wasted_dram(ww_draft *draft, double useful_sectors) {
    double useful =
        useful_sectors * WW_SECTOR_BYTES / ww_subject_metric(draft->subject, WW_DRAM_BYTES);
    draft->after.cost.busy_ns[WW_DRAM] *= fmin(1, useful);
}

void ww_draft_cap_stream(ww_draft *draft, double dram_ns) {
    const double *utilizations = draft->subject->utilizations;
    double *busy_ns = draft->after.cost.busy_ns;
    busy_ns[WW_DRAM] = fmin(busy_ns[WW_DRAM], dram_ns);
    if (utilizations[WW_L2] <= SLOW_L2_OVER_DRAM * utilizations[WW_DRAM]) {
        busy_ns[WW_L2] = fmin(busy_ns[WW_L2], dram_ns);
    }
}

void ww_draft_spread(ww_draft *draft, double warps, double warps_per_sm) {
    ww_load *after = &draft->after;
    double sm_count = draft->subject->sm_count;
    double active = fmax(after->active_share, fmin(BALANCED_ACTIVE_SHARE, warps / sm_count));
    double resident = fmax(1, fmin(warps_per_sm, warps / (sm_count * active)));
    if (active * resident >= after->active_share * after->resident_warps ||
        active > after->active_share) {
        after->resident_warps =
            fmax(resident, after->resident_warps * after->active_share / active);
        after->active_share = active;
    }
}

void ww_draft_title(ww_draft *draft, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    draft->finding.title = ww_string_vformat(draft->subject->arena, format, arguments);
    va_end(arguments);
}

void ww_draft_evidence(ww_draft *draft, const char *metric, double value, ww_origin origin,
                       const char *format, ...) {
    if (!isfinite(value)) {
        return;
    }
    const ww_launch *launch = draft->subject->kernel->launch;
    if (origin == WW_ORIGIN_COUNTER) {
        origin = draft->subject->model || launch->count == 0 ? WW_ORIGIN_MODEL
                 : launch->work && !launch->counted          ? WW_ORIGIN_TRACE
                                                             : origin;
    }
    va_list arguments;
    va_start(arguments, format);
    ww_evidence evidence = {metric, value, origin,
                            ww_string_vformat(draft->subject->arena, format, arguments)};
    va_end(arguments);
    WW_PUSH(draft->subject->arena, draft->finding.evidence, evidence);
}

void ww_draft_advise(ww_draft *draft, const char *action, const char *snippet, const char *format,
                     ...) {
    ww_arena *arena = draft->subject->arena;
    va_list arguments;
    va_start(arguments, format);
    draft->finding.advice = ww_string_vformat(arena, format, arguments);
    va_end(arguments);
    draft->finding.action = action;
    draft->finding.snippet = snippet ? ww_guide_snippet(arena, draft->finding.rule, snippet) : NULL;
}

double ww_sites_count(const ww_subject *subject, bool (*test)(const ww_site *),
                      ww_counter counter) {
    double sum = 0;
    WW_EACH_SITE(site, subject) {
        sum += test(site) ? site->counts[counter] : 0;
    }
    return sum;
}

double ww_sites_executed(const ww_subject *subject, ww_operation operation) {
    double sum = 0;
    WW_EACH_SITE(site, subject) {
        sum += site->operation == operation ? site->executed : 0;
    }
    return sum;
}
