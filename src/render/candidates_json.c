#include "render/candidates.h"

#include "render/json_document.h"

#include <math.h>

static json_t *pack_strings(ww_strings list) {
    return ww_json_strings(list.items, list.count);
}

static json_t *pack_launches(const ww_candidate *candidate) {
    json_t *all = json_array();
    for (size_t i = 0; i < candidate->launches.count; i++) {
        const ww_checked_launch *launch = &candidate->launches.items[i];
        all = ww_json_append(all, json_pack("{ss so so so so so sb}", "kernel", launch->kernel,
                                            "grid", ww_json_axes(launch->grid), "block",
                                            ww_json_axes(launch->block), "candidate_grid",
                                            ww_json_axes(launch->candidate_grid), "candidate_block",
                                            ww_json_axes(launch->candidate_block), "data",
                                            pack_strings(launch->data), "timed", launch->is_timed));
    }
    return all;
}

static json_t *pack_candidate(const ww_candidate *candidate) {
    const ww_speedup *speedup = &candidate->speedup;
    bool is_timed = isfinite(speedup->expected);
    return json_pack(
        "{ss* ss* ss so* ss* so* so* so* ss* so* so* so* so so so so sb so*}", "name",
        candidate->name, "kernel", candidate->kernel, "verdict",
        ww_candidate_verdict_name(candidate->verdict), "speedup",
        is_timed
            ? json_pack("{so so so}", "low", ww_json_number(speedup->low), "expected",
                        ww_json_number(speedup->expected), "high", ww_json_number(speedup->high))
            : NULL,
        "reason", candidate->reason, "baseline_ns", ww_json_number(round(candidate->baseline_ns)),
        "median_ns", ww_json_number(round(candidate->median_ns)), "repeats",
        is_timed ? json_integer(candidate->repeats) : NULL, "cache", candidate->cache, "exact",
        is_timed ? json_boolean(candidate->is_exact) : NULL, "largest_error",
        ww_json_number(candidate->largest_error), "tolerance", ww_json_number(candidate->tolerance),
        "launches", pack_launches(candidate), "warnings", pack_strings(candidate->warnings),
        "rules", pack_strings(candidate->rules), "assumptions",
        pack_strings(candidate->assumptions), "changes_rounding", candidate->changes_rounding,
        "patch", json_string(candidate->patch));
}

json_t *ww_candidates_json(ww_candidates candidates) {
    json_t *all = json_array();
    for (size_t i = 0; i < candidates.count; i++) {
        all = ww_json_append(all, pack_candidate(candidates.items[i]));
    }
    return all;
}

void ww_render_attempt_json(const ww_attempt_report *report, ww_buffer *out) {
    ww_json_write(out, json_pack("{si ss* si so so}", "schema", 1, "device", report->device, "runs",
                                 report->run_count, "warnings", pack_strings(report->warnings),
                                 "candidates", ww_candidates_json(report->candidates)));
}
