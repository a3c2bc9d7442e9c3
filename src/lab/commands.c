#include "lab/commands.h"

#include "lab/build.h"
#include "lab/diagnose.h"
#include "lab/folder.h"
#include "lab/python.h"
#include "lab/sanitize.h"
#include "lab/session.h"
#include "lab/store.h"

#include <string.h>

// A ratio means most beside a baseline of the same run, so those are timed whatever is selected.
static bool prepare_bench(ww_lab *lab) {
    bool has_timed_case = false;
    for (size_t i = 0; i < lab->folders.count; i++) {
        ww_lab_folder *folder = &lab->folders.items[i];
        bool has_variant = false;
        for (size_t k = 0; k < folder->variants.count; k++) {
            ww_lab_variant *variant = &folder->variants.items[k];
            has_variant |= variant->is_selected;
            variant->is_selected |= variant->is_baseline && has_variant; // which come last
        }
        for (size_t k = 0; k < folder->problem.cases.count; k++) {
            has_timed_case |=
                folder->is_case_selected[k] && folder->problem.cases.items[k].is_timed;
        }
    }
    return has_timed_case || ww_fail(lab->error, WW_ERROR_NO_MATCH,
                                     "no case%s is marked `bench` or `headline` in %s.",
                                     lab->options.cases ? " that --case selects" : "",
                                     ww_lab_path(lab->arena, lab->folders.items, "cases.ini"));
}

static void warn_of_variant(ww_lab *lab, const ww_lab_folder *folder,
                            const ww_lab_variant *variant) {
    if (variant->is_debug_build) {
        ww_lab_warn(lab, "%s is built with -G, so its time says nothing of a release build.",
                    ww_lab_path(lab->arena, folder, variant->file));
    }
    for (size_t i = 0; i < folder->problem.cases.count; i++) {
        const ww_lab_case *shape = &folder->problem.cases.items[i];
        const ww_lab_outcome *outcome = &variant->outcomes[i];
        if (shape->is_timed && outcome->verdict == WW_LAB_PASSED &&
            (outcome->samples_ns.count == 0 || outcome->samples_ns.items[0] == 0)) {
            ww_lab_warn(lab,
                        "%s of %s has no time on the case %s: no work was recorded on the GPU.",
                        variant->name, folder->name, shape->name);
        }
    }
}

static void warn_of_timings(ww_lab *lab) {
    if (lab->timer && strcmp(lab->timer, "cupti") != 0) {
        ww_lab_warn(lab, "CUPTI is missing or in use, so times are between events, which adds some "
                         "microseconds. `warpwise doctor` says more.");
    }
    for (size_t i = 0; i < lab->folders.count; i++) {
        for (size_t k = 0; k < lab->folders.items[i].variants.count; k++) {
            warn_of_variant(lab, &lab->folders.items[i], &lab->folders.items[i].variants.items[k]);
        }
    }
}

// Code for an older architecture runs through its PTX, unless it is specific to that one.
static bool check_target(ww_lab *lab) {
    const ww_device *gpu = &lab->gpu->device.facts;
    bool is_specific = ww_slice_ends_with(ww_slice_of(lab->target), "a");
    return lab->architecture == gpu->compute_capability ||
           (lab->architecture < gpu->compute_capability && !is_specific) ||
           ww_fail(lab->error, WW_ERROR_USAGE,
                   "the %s cannot run code for %s. `warpwise lab build` compiles it without "
                   "running it.",
                   gpu->name, lab->target);
}

static bool run_on_gpu(ww_lab *lab, const char *command, const char *sanitizer) {
    bool is_done =
        strcmp(command, "profile") == 0
            ? ww_lab_profile(lab)
            : ww_lab_run(lab, command) && (!sanitizer || ww_lab_sanitize(lab, sanitizer));
    if (strcmp(command, "bench") == 0) {
        warn_of_timings(lab);
    }
    for (size_t i = 0; is_done && lab->has_run && i < lab->folders.count; i++) {
        // What was measured is still shown.
        if (!ww_lab_store(lab, command, &lab->folders.items[i])) {
            ww_lab_warn(lab, "the results are not kept: %s", lab->error->message);
        }
    }
    return is_done;
}

json_t *ww_lab_perform(ww_lab *lab, const char *command, bool sanitizes) {
    bool runs = strcmp(command, "build") != 0;
    if (!ww_lab_check_selection(lab) || (strcmp(command, "bench") == 0 && !prepare_bench(lab)) ||
        !ww_lab_find_gpu(lab) || (runs && lab->gpu && !check_target(lab))) {
        return NULL;
    }
    const char *sanitizer = sanitizes && lab->gpu ? ww_lab_find_sanitizer(lab) : NULL;
    if ((sanitizes && lab->gpu && !sanitizer) || !ww_lab_find_python(lab) || !ww_lab_build(lab)) {
        return NULL;
    }
    ww_lab_check_python(lab);
    if (runs && !(lab->gpu ? run_on_gpu(lab, command, sanitizer) : ww_lab_diagnose_sources(lab))) {
        return NULL;
    }
    return ww_lab_results(lab, command, NULL);
}
