#include "lab/diagnose.h"

#include "base/file.h"
#include "base/quantity.h"
#include "collect/ncu.h"
#include "collect/turn.h"
#include "compile/scratch.h"
#include "job/analysis.h"
#include "lab/build.h"
#include "lab/folder.h"
#include "lab/hash.h"
#include "lab/session.h"
#include "render/json_document.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

// ncu takes seconds for each. More than these are a loop, whose first rounds show it.
static const int MAX_LAUNCHES = 8;
// ncu runs a kernel some dozens of times.
static const int SLOWDOWN = 10;

typedef struct {
    ww_lab *lab;
    ww_lab_folder *folder;
    ww_lab_variant *variant;
    const ww_lab_case *shape; // or NULL
} subject;

static void destroy(void *analysis) {
    ww_analysis_destroy(*(ww_analysis **)analysis);
    *(ww_analysis **)analysis = NULL;
}

// The longest end of `path` that the folder has, or else its last part. So results read the same
// wherever the folder is now, and name no path of the machine that they are from.
static const char *within_folder(const subject *of, const char *path) {
    for (const char *end = path; (end = strchr(end, '/'));) {
        if (ww_path_is_file(ww_lab_path(of->lab->arena, of->folder, ++end))) {
            return end;
        }
    }
    return ww_path_base_name(path);
}

static json_t *rounded(double speedup) {
    return ww_json_number(round(100 * speedup) / 100);
}

static json_t *finding_entry(const subject *of, const ww_finding *finding) {
    const char *file = finding->place.file ? within_folder(of, finding->place.file->path) : NULL;
    return json_pack("{ss ss ss ss* so* ss* s{so* so* so*}}", "rule", finding->rule, "severity",
                     ww_severity_name(finding->severity), "title", finding->title, "file",
                     file ? ww_string_from(of->lab->arena, ww_slice_of(file)) : NULL, "line",
                     file ? json_integer(finding->place.line) : NULL, "advice", finding->advice,
                     "speedup", "low", rounded(finding->speedup.low), "expected",
                     rounded(finding->speedup.expected), "high", rounded(finding->speedup.high));
}

static json_t *kernel_entry(const subject *of, const ww_kernel *kernel) {
    ww_arena *arena = of->lab->arena;
    json_t *findings = json_array();
    for (size_t i = 0; i < kernel->findings.count; i++) {
        findings = ww_json_append(findings, finding_entry(of, &kernel->findings.items[i]));
    }
    const char *limit = kernel->limit.name;
    if (limit && !isnan(kernel->limit.utilization)) {
        limit = ww_string_format(arena, "%s, %s", limit,
                                 ww_percent_text(arena, kernel->limit.utilization));
    }
    return json_pack("{ss so* so* ss ss* sb so}", "name", kernel->name, "launches",
                     kernel->total_ns > 0 ? json_integer(kernel->launches) : NULL, "total_ns",
                     kernel->total_ns > 0 ? ww_json_number(kernel->total_ns) : NULL, "limiter",
                     ww_limiter_name(kernel->limit.limiter), "limit", limit, "at_limit",
                     kernel->at_limit, "findings", findings);
}

static json_t *add_row(const subject *of, const char *origin, const char *reason) {
    ww_lab_folder *folder = of->folder;
    if (!folder->diagnoses) {
        folder->diagnoses = ww_lab_keep(of->lab->arena, json_array());
    }
    json_t *row =
        json_pack("{ss ss ss* ss ss* s[]}", "folder", folder->name, "variant", of->variant->name,
                  "case", of->shape ? of->shape->name : NULL, "origin", origin, "reason",
                  reason ? ww_string_from(of->lab->arena, ww_slice_of(reason)) : NULL, "kernels");
    if (json_array_append_new(folder->diagnoses, row) != 0) {
        ww_arena_fail(of->lab->arena);
    }
    return row;
}

// A run that has just as many launches as are profiled cannot be told from a longer one.
static void set_traffic(const ww_profile *profile, json_t *row) {
    double bytes = 0;
    int64_t launches = 0;
    for (size_t i = 0; i < profile->launches.count; i++) {
        const ww_launch *launch = profile->launches.items[i];
        bool is_counted = launch->metrics.origins[WW_DRAM_BYTES] == WW_ORIGIN_COUNTER;
        bytes += is_counted
                     ? (double)launch->count * ww_metrics_get(&launch->metrics, WW_DRAM_BYTES)
                     : NAN;
        launches += launch->count;
    }
    (void)json_object_set_new(row, "dram_bytes", ww_json_number(round(bytes)));
    (void)json_object_set_new(row, "cut_off", json_boolean(launches >= MAX_LAUNCHES));
}

// Sets the row's kernels, or its reason for having none. `settings` are names and values for
// ww_analysis_set, in turn.
static void analyze(const subject *of, const char *path, ww_strings settings, json_t *row) {
    ww_analysis **analysis = WW_NEW(of->lab->arena, ww_analysis *);
    ww_arena_defer(of->lab->arena, destroy, analysis);
    *analysis = ww_analysis_create();
    if (!*analysis) {
        ww_arena_fail(of->lab->arena);
    }
    bool is_done = true;
    for (size_t i = 0; is_done && i + 1 < settings.count; i += 2) {
        is_done = ww_analysis_set(*analysis, settings.items[i], settings.items[i + 1]);
    }
    is_done = is_done && ww_analysis_add_file(*analysis, path) && ww_analysis_run(*analysis);
    bool is_empty = !is_done && strcmp(ww_analysis_error_code(*analysis),
                                       ww_error_code_name(WW_ERROR_NO_KERNELS)) == 0;
    if (!is_done) {
        const char *reason =
            is_empty ? "it has no kernel of its own" : ww_analysis_error_message(*analysis);
        (void)json_object_set_new(row, "reason", json_string(reason));
    }
    const ww_result *result = is_done ? ww_analysis_result(*analysis) : NULL;
    json_t *kernels = json_array();
    for (size_t i = 0; result && i < result->kernels.count; i++) {
        kernels = ww_json_append(kernels, kernel_entry(of, &result->kernels.items[i]));
    }
    (void)json_object_set_new(row, "kernels", kernels);
    if (result && ww_lab_is(row, "origin", "counter")) {
        set_traffic(result->profile, row);
    } else if (result && result->kernels.count > 0) {
        const ww_gpu *gpu = result->devices.items[result->kernels.items[0].device].product;
        (void)json_object_set_new(row, "gpu", gpu ? json_string(gpu->name) : NULL);
    }
    destroy(analysis);
}

// The cases marked `profile`, or else the headlines, or else those that are timed, or else the
// last. With --case, all that it selects.
static bool is_profiled(const ww_lab *lab, const ww_lab_folder *folder, size_t index) {
    int best = 0, own = 0;
    for (size_t i = 0; i < folder->problem.cases.count; i++) {
        const ww_lab_case *shape = &folder->problem.cases.items[i];
        int rank = shape->is_profiled   ? 4
                   : shape->is_headline ? 3
                   : shape->is_timed    ? 2
                                        : i + 1 == folder->problem.cases.count;
        best = rank > best ? rank : best;
        own = i == index ? rank : own;
    }
    return lab->options.cases ? folder->is_case_selected[index] : own == best;
}

static bool is_ready(const ww_lab_folder *folder, const ww_lab_variant *variant) {
    return variant->is_selected && variant->kind != WW_LAB_COPY &&
           variant->overall.verdict == WW_LAB_NOT_RUN &&
           folder->reference.overall.verdict == WW_LAB_NOT_RUN;
}

static bool diagnose_source(subject of) {
    ww_lab *lab = of.lab;
    ww_arena *arena = lab->arena;
    const ww_lab_problem *problem = &of.folder->problem;
    ww_strings flags = {0}, settings = {0};
    if (!ww_lab_source_flags(lab, of.folder, of.variant->file, &flags)) {
        return false;
    }
    ww_strings_add(arena, &settings, "nvcc-flags", ww_command_text(arena, flags), "arch",
                   lab->target, NULL);
    const char *gpu = lab->options.gpu || !lab->gpu || !lab->gpu->device.product
                          ? lab->options.gpu
                          : lab->gpu->device.product->name;
    if (gpu) {
        ww_strings_add(arena, &settings, "gpu", gpu, NULL);
    }
    for (size_t i = problem->cases.count; i-- > 0;) {
        of.shape = is_profiled(lab, of.folder, i) ? &problem->cases.items[i] : of.shape;
    }
    for (size_t i = 0; of.shape && i < problem->size_names.count; i++) {
        const ww_lab_size *size = &of.shape->sizes[i];
        ww_strings_add(arena, &settings, "variable",
                       ww_string_format(arena, "%s=%.15g", size->name, size->value), NULL);
    }
    analyze(&of, ww_string_format(arena, "%s/%s", of.folder->root, of.variant->file), settings,
            add_row(&of, "model", NULL));
    return true;
}

bool ww_lab_diagnose_sources(ww_lab *lab) {
    ww_lab_tell(lab, "Diagnosing the source");
    for (size_t i = 0; i < lab->folders.count; i++) {
        ww_lab_folder *folder = &lab->folders.items[i];
        for (size_t k = 0; k < folder->variants.count; k++) {
            ww_lab_variant *variant = &folder->variants.items[k];
            if (is_ready(folder, variant) && variant->kind == WW_LAB_CUDA &&
                !variant->is_baseline && !diagnose_source((subject){lab, folder, variant, NULL})) {
                return false;
            }
        }
    }
    return true;
}

static const char *report_name(const subject *of) {
    char *name = ww_string_format(of->lab->arena, "%s-%s", of->variant->name, of->shape->name);
    for (char *c = name; *c; c++) {
        *c = isalnum((unsigned char)*c) || strchr("-_.", *c) || *c & 0x80 ? *c : '_';
    }
    return ww_string_format(of->lab->arena, "results/%s.ncu-rep", name);
}

static void ignore_progress(void *context, size_t launches) {
    (void)context;
    (void)launches;
}

static const char *hash_of(ww_arena *arena, const char *path) {
    return ww_hash_text(arena, ww_hash_add(WW_HASH_START, ww_lab_read(arena, path)));
}

void ww_lab_diagnose_again(ww_lab *lab, ww_lab_folder *folder, json_t *document) {
    const json_t *rows = json_object_get(document, "diagnoses");
    const json_t *cases = json_object_get(ww_lab_first_folder(document), "cases");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *report = ww_lab_string(row, "report");
        const char *path = report ? ww_string_format(lab->arena, "%s/results/%s", folder->root,
                                                     ww_path_base_name(report))
                                  : NULL;
        if (path && ww_lab_is(row, "report_hash", hash_of(lab->arena, path))) {
            // The case as it was then, since cases.ini or a random size may have changed.
            const json_t *shape = ww_lab_find(cases, ww_lab_string(row, "case"));
            if (!json_object_get(row, "least_bytes")) {
                (void)json_object_set(row, "least_bytes", json_object_get(shape, "bytes"));
            }
            analyze(&(subject){lab, folder, NULL, NULL}, path, (ww_strings){0}, row);
        }
    }
}

static bool keep_report(const subject *of, const char *made) {
    ww_arena *arena = of->lab->arena;
    const char *path = ww_lab_path(arena, of->folder, report_name(of));
    if (!ww_folder_create(arena, ww_path_folder(arena, path), of->lab->error) ||
        !ww_file_write(arena, path, ww_lab_read(arena, made), of->lab->error)) {
        return false;
    }
    json_t *row = add_row(of, "counter", NULL);
    (void)json_object_set_new(row, "least_bytes", ww_json_number(of->shape->figures[WW_LAB_BYTES]));
    analyze(of, made, (ww_strings){0}, row);
    (void)json_object_set_new(row, "report_hash", json_string(hash_of(arena, made)));
    (void)json_object_set_new(row, "report",
                              json_string(ww_string_from(arena, ww_slice_of(report_name(of)))));
    return true;
}

// `*refusal` is set if this machine turns out to give no counters.
static bool profile_case(subject of, size_t index, const ww_ncu *ncu, const char **refusal) {
    ww_lab *lab = of.lab;
    ww_arena *arena = lab->arena;
    ww_lab_plan plan = {"profile", .only = of.variant,
                        .folder = ww_scratch_folder(arena, lab->error)};
    WW_PUSH(arena, plan.steps, ((ww_lab_step){of.folder, index, false}));
    ww_child runner;
    if (!plan.folder || !ww_lab_plan_write(lab, &plan, &runner)) {
        return false;
    }
    of.shape = &of.folder->problem.cases.items[index];
    ww_lab_tell(lab, "Profiling %s of %s on the case %s", of.variant->name, of.folder->name,
                of.shape->name);
    ww_ncu_request request = {.report = ww_string_format(arena, "%s/run.ncu-rep", plan.folder),
                              .progress = ignore_progress};
    ww_strings_add(arena, &request.filter.options, "--profile-from-start", "off", "--launch-count",
                   ww_string_format(arena, "%d", MAX_LAUNCHES), NULL);
    int turn = ww_turn_take_telling(lab->gpu->uuid, lab->options.progress);
    ww_ncu_outcome counters = ww_ncu_run(arena, ncu, &request, runner);
    ww_turn_end(turn);
    if (strcmp(counters.status, "refused") == 0) {
        *refusal = counters.message;
        return true;
    }
    ww_lab_outcome outcome = ww_lab_last_outcome(lab, &plan);
    lab->has_run = true;
    if (outcome.verdict == WW_LAB_PASSED && ww_path_is_file(request.report)) {
        return keep_report(&of, request.report);
    }
    bool is_ncu_at_fault = counters.log && strstr(counters.log, "==ERROR==") &&
                           !ww_path_is_file(ww_lab_plan_log(arena, &plan));
    *refusal = is_ncu_at_fault ? counters.message : NULL;
    if (outcome.verdict == WW_LAB_PASSED) {
        add_row(&of, "counter", "it launches no kernel that ncu could profile");
    } else if (!is_ncu_at_fault) {
        of.variant->outcomes[index] = outcome;
    }
    return true;
}

static bool profile_folder(ww_lab *lab, ww_lab_folder *folder, const ww_ncu *ncu,
                           const char **refusal) {
    bool is_done = true;
    for (size_t i = 0; i < folder->problem.cases.count; i++) {
        for (size_t k = 0; is_done && !*refusal && k < folder->variants.count; k++) {
            ww_lab_variant *variant = &folder->variants.items[k];
            if (is_profiled(lab, folder, i) && is_ready(folder, variant)) {
                is_done = profile_case((subject){lab, folder, variant, NULL}, i, ncu, refusal);
            }
        }
    }
    return is_done;
}

bool ww_lab_profile(ww_lab *lab) {
    ww_ncu ncu;
    ww_ncu_outcome outcome;
    const char *refusal =
        ww_ncu_prepare(lab->arena, false, &ncu, &outcome) ? NULL : outcome.message;
    bool is_done = true;
    lab->options.timeout_s *= SLOWDOWN;
    for (size_t i = 0; is_done && i < lab->folders.count; i++) {
        is_done = profile_folder(lab, &lab->folders.items[i], &ncu, &refusal);
    }
    if (is_done && refusal) {
        ww_lab_warn(lab, "there are no counters, so the diagnosis is from the source. %s", refusal);
        return ww_lab_diagnose_sources(lab);
    }
    return is_done;
}
