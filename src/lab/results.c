#include "lab/results.h"

#include "collect/timer.h"
#include "lab/provenance.h"
#include "render/json_document.h"

#include <math.h>
#include <string.h>

static void release(void *value) {
    json_decref(value);
}

json_t *ww_lab_keep(ww_arena *arena, json_t *value) {
    if (!value) {
        ww_arena_fail(arena);
    }
    ww_arena_defer(arena, release, value);
    return value;
}

json_t *ww_lab_first_folder(const json_t *document) {
    return json_array_get(json_object_get(document, "folders"), 0);
}

const json_t *ww_lab_find(const json_t *list, const char *name) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (ww_lab_is(json_array_get(list, i), "name", name)) {
            return json_array_get(list, i);
        }
    }
    return NULL;
}

const char *ww_lab_string(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

double ww_lab_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool ww_lab_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

bool ww_lab_is(const json_t *object, const char *key, const char *value) {
    const char *own = ww_lab_string(object, key);
    return own && value && strcmp(own, value) == 0;
}

static bool is_sound(const ww_lab_folder *folder, const ww_lab_variant *variant) {
    const ww_lab_case *where;
    return ww_lab_gravest(folder, variant, &where)->verdict < WW_LAB_WRONG;
}

bool ww_lab_has_passed(const ww_lab *lab) {
    bool has_passed = true;
    for (size_t i = 0; i < lab->folders.count; i++) {
        const ww_lab_folder *folder = &lab->folders.items[i];
        bool has_run = false, has_pass = false;
        for (size_t k = 0; k < folder->variants.count; k++) {
            const ww_lab_variant *variant = &folder->variants.items[k];
            const ww_lab_case *where;
            ww_lab_verdict verdict = ww_lab_gravest(folder, variant, &where)->verdict;
            has_passed &= verdict < WW_LAB_WRONG;
            has_run |= lab->timer && verdict != WW_LAB_NOT_RUN && variant->kind != WW_LAB_COPY;
            has_pass |= verdict == WW_LAB_PASSED && variant->kind != WW_LAB_COPY;
        }
        const ww_lab_case *where;
        ww_lab_verdict reference = ww_lab_gravest(folder, &folder->reference, &where)->verdict;
        has_passed &=
            reference < WW_LAB_WRONG && (has_pass || !(has_run || reference == WW_LAB_UNSUPPORTED));
    }
    return has_passed;
}

static void set_number(json_t *object, const char *key, double value) {
    (void)json_object_set_new(object, key, ww_json_number(value));
}

// To four digits, since a timing has no more.
static void set_ratio(json_t *object, const char *key, double value) {
    double unit = value > 0 ? pow(10, 3 - floor(log10(value))) : 1;
    set_number(object, key,
               unit < 1 ? round(value * unit) * round(1 / unit) : round(value * unit) / unit);
}

static void set_string(ww_arena *arena, json_t *object, const char *key, const char *text) {
    if (text) {
        (void)json_object_set_new(object, key,
                                  json_string(ww_string_from(arena, ww_slice_of(text))));
    }
}

// With NaNs unless it was timed there and has passed everywhere.
static ww_timing timing_of(const ww_lab_folder *folder, const ww_lab_variant *variant,
                           size_t index) {
    const ww_lab_outcome *outcome = &variant->outcomes[index];
    ww_timing none = {NAN, NAN, NAN, 0};
    if (outcome->samples_ns.count == 0 || outcome->verdict != WW_LAB_PASSED ||
        !is_sound(folder, variant)) {
        return none;
    }
    ww_timing timing = ww_timing_of(outcome->samples_ns.items, (int)outcome->samples_ns.count);
    return timing.median_ns > 0 ? timing : none;
}

static void add_comparisons(ww_arena *arena, json_t *row, const ww_lab_folder *folder, size_t index,
                            double median_ns) {
    const ww_lab_variant *naive = &folder->variants.items[0];
    json_t *ratios = json_object();
    for (size_t i = 0; i < folder->variants.count; i++) {
        const ww_lab_variant *other = &folder->variants.items[i];
        double ratio = timing_of(folder, other, index).median_ns / median_ns;
        naive = strcmp(other->name, "naive") == 0 ? other : naive;
        if (other->is_baseline && !isnan(ratio)) {
            if (json_object_size(ratios) == 0) {
                set_ratio(row, "baseline_ratio", ratio);
                set_string(arena, row, "baseline_name", other->name);
            }
            set_ratio(ratios, other->name, ratio);
        }
    }
    set_ratio(row, "speedup", timing_of(folder, naive, index).median_ns / median_ns);
    (void)json_object_set_new(row, "baseline_ratios", ratios);
}

typedef struct {
    ww_lab *lab;
    const ww_lab_folder *folder;
    bool is_bench;
    ww_roof memory, arithmetic;
} context;

static double floor_ns(const context *of, const ww_lab_case *shape, bool *is_memory_bound) {
    double memory_ns = 1e9 * shape->figures[WW_LAB_BYTES] / of->memory.per_s;
    double flops = shape->figures[WW_LAB_FLOPS];
    double arithmetic_ns = flops > 0 ? 1e9 * flops / of->arithmetic.per_s : 0;
    *is_memory_bound = memory_ns >= arithmetic_ns;
    // With a roof missing, the other one may be far from the limit.
    return isfinite(memory_ns + arithmetic_ns) ? fmax(memory_ns, arithmetic_ns) : NAN;
}

static json_t *start_row(const context *of, const ww_lab_variant *variant, size_t index) {
    const ww_lab_case *shape = &of->folder->problem.cases.items[index];
    return json_pack("{ss ss ss sb sb}", "folder", of->folder->name, "variant", variant->name,
                     "case", shape->name, "headline", shape->is_headline, "baseline",
                     variant->is_baseline);
}

static json_t *bench_row(const context *of, const ww_lab_variant *variant, size_t index) {
    const ww_lab_case *shape = &of->folder->problem.cases.items[index];
    ww_timing timing = timing_of(of->folder, variant, index);
    bool is_copy = variant->kind == WW_LAB_COPY, is_memory_bound;
    json_t *row = timing.repeats > 0 ? start_row(of, variant, index) : NULL;
    if (!row) {
        return NULL;
    }
    double flops =
        is_copy || shape->figures[WW_LAB_FLOPS] == 0 ? NAN : shape->figures[WW_LAB_FLOPS];
    set_number(row, "median_ns", round(timing.median_ns));
    set_number(row, "low_ns", timing.low_ns);
    set_number(row, "high_ns", timing.high_ns);
    set_number(row, "repeats", timing.repeats);
    int operations = variant->outcomes[index].operations;
    set_number(row, "operations", operations > 0 ? (double)operations : NAN);
    set_ratio(row, "bytes_per_s", 1e9 * shape->figures[WW_LAB_BYTES] / timing.median_ns);
    set_ratio(row, "flop_per_s", 1e9 * flops / timing.median_ns);
    double least_ns = floor_ns(of, shape, &is_memory_bound);
    set_ratio(row, "roofline_share",
              is_copy && !is_memory_bound ? NAN : least_ns / timing.median_ns);
    add_comparisons(of->lab->arena, row, of->folder, index, timing.median_ns);
    return row;
}

static json_t *test_row(const context *of, const ww_lab_variant *variant, size_t index) {
    const ww_lab_outcome *outcome = &variant->outcomes[index];
    json_t *row = outcome->verdict != WW_LAB_NOT_RUN ? start_row(of, variant, index) : NULL;
    if (row) {
        set_string(of->lab->arena, row, "verdict", ww_lab_verdict_name(outcome->verdict));
        set_string(of->lab->arena, row, "reason", outcome->reason);
        set_ratio(row, "error", outcome->verdict == WW_LAB_PASSED ? outcome->error : NAN);
    }
    return row;
}

static json_t *variant_entry(const context *of, const ww_lab_variant *variant) {
    ww_arena *arena = of->lab->arena;
    const ww_lab_case *where;
    const ww_lab_outcome *gravest = ww_lab_gravest(of->folder, variant, &where);
    json_t *entry = json_pack(
        "{ss sb ss sb}", "name", variant->name, "baseline", variant->is_baseline, "verdict",
        ww_lab_verdict_name(gravest->verdict), "compiled", variant->was_compiled);
    set_string(arena, entry, "file", variant->file);
    set_string(arena, entry, "source_hash", variant->hash);
    set_string(arena, entry, "reason", gravest->reason);
    set_string(arena, entry, "case", gravest->reason && where ? where->name : NULL);
    set_string(arena, entry, "sanitizer", variant->sanitizer);
    int counts[WW_LAB_FAILED + 1] = {0};
    double error = NAN;
    for (size_t i = 0; i < of->folder->problem.cases.count; i++) {
        const ww_lab_outcome *outcome = &variant->outcomes[i];
        if (counts[outcome->verdict]++ == 0 && outcome->verdict == WW_LAB_UNSUPPORTED) {
            set_string(arena, entry, "declined_reason", outcome->reason);
        }
        error = outcome->verdict == WW_LAB_PASSED ? fmax(error, outcome->error) : error;
    }
    set_number(entry, "passed_cases", counts[WW_LAB_PASSED]);
    set_number(entry, "declined_cases", counts[WW_LAB_UNSUPPORTED]);
    set_number(entry, "failed_cases", counts[WW_LAB_WRONG] + counts[WW_LAB_FAILED]);
    set_ratio(entry, "error", variant->kind == WW_LAB_COPY ? NAN : error);
    if (variant->is_debug_build) {
        (void)json_object_set_new(entry, "debug_build", json_true());
    }
    return entry;
}

static json_t *case_entry(const context *of, const ww_lab_case *shape) {
    static const char *const keys[WW_LAB_FIGURE_COUNT] = {"tolerance", "scale", "flops", "bytes"};
    json_t *sizes = json_object();
    for (size_t i = 0; i < of->folder->problem.size_names.count; i++) {
        set_number(sizes, shape->sizes[i].name, shape->sizes[i].value);
    }
    json_t *entry = json_pack("{ss so sb}", "name", shape->name, "sizes", sizes, "headline",
                              shape->is_headline);
    for (int i = 0; i < WW_LAB_FIGURE_COUNT; i++) {
        set_number(entry, keys[i], shape->figures[i]);
    }
    bool is_memory_bound;
    double least_ns = floor_ns(of, shape, &is_memory_bound);
    if (shape->is_timed && !isnan(least_ns)) {
        set_ratio(entry, "roofline_ns", least_ns);
        set_string(of->lab->arena, entry, "bound", is_memory_bound ? "memory" : "arithmetic");
    }
    return entry;
}

static json_t *roof_entry(ww_roof roof) {
    return isfinite(roof.per_s) ? json_pack("{so ss}", "value", ww_json_number(round(roof.per_s)),
                                            "origin", ww_origin_name(roof.origin))
                                : NULL;
}

static json_t *folder_entry(const context *of) {
    const ww_lab_folder *folder = of->folder;
    json_t *variants = json_array(), *cases = json_array();
    for (size_t i = 0; i < folder->variants.count; i++) {
        const ww_lab_variant *variant = &folder->variants.items[i];
        if (variant->is_selected && (variant->kind != WW_LAB_COPY || of->is_bench)) {
            variants = ww_json_append(variants, variant_entry(of, variant));
        }
    }
    for (size_t i = 0; i < folder->problem.cases.count; i++) {
        cases = ww_json_append(cases, case_entry(of, &folder->problem.cases.items[i]));
    }
    json_t *entry = json_pack("{ss so so so so* so*}", "name", folder->name, "reference",
                              variant_entry(of, &folder->reference), "variants", variants, "cases",
                              cases, "peak_bytes_per_s", roof_entry(of->memory), "peak_flop_per_s",
                              roof_entry(of->arithmetic));
    set_string(of->lab->arena, entry, "cases_hash", folder->cases_hash);
    set_string(of->lab->arena, entry, "header_hash", folder->header_hash);
    return entry;
}

static void add_rows(const context *of, const char *command, json_t *rows) {
    const ww_lab_folder *folder = of->folder;
    for (size_t i = 0; i < folder->problem.cases.count; i++) {
        for (size_t k = 0; k < folder->variants.count; k++) {
            const ww_lab_variant *variant = &folder->variants.items[k];
            // Appending no row does nothing.
            (void)json_array_append_new(rows,
                                        strcmp(command, "bench") == 0  ? bench_row(of, variant, i)
                                        : strcmp(command, "test") == 0 ? test_row(of, variant, i)
                                                                       : NULL);
        }
    }
}

json_t *ww_lab_results(ww_lab *lab, const char *command, const ww_lab_folder *folder) {
    json_t *document = json_pack("{si ss sb so s[] s[] s[] so}", "schema", WW_LAB_SCHEMA, "command",
                                 command, "ran", lab->has_run, "run",
                                 ww_lab_provenance(lab, folder ? folder : lab->folders.items),
                                 "folders", "results", "diagnoses", "warnings",
                                 ww_json_strings(lab->warnings.items, lab->warnings.count));
    ww_lab_keep(lab->arena, document);
    for (size_t i = 0; i < lab->folders.count; i++) {
        context of = {
            lab, &lab->folders.items[i], strcmp(command, "bench") == 0, {NAN, 0}, {NAN, 0}};
        if (folder && folder != of.folder) {
            continue;
        }
        if (lab->gpu) {
            ww_roofline roofs = ww_roofline_of_device(lab->arena, &lab->gpu->device);
            of.memory = roofs.slopes[WW_LEVEL_DRAM];
            of.arithmetic = roofs.ceilings[of.folder->problem.precision];
        }
        if (json_array_append_new(json_object_get(document, "folders"), folder_entry(&of)) != 0) {
            ww_arena_fail(lab->arena);
        }
        add_rows(&of, command, json_object_get(document, "results"));
        (void)json_array_extend(json_object_get(document, "diagnoses"), of.folder->diagnoses);
    }
    return document;
}
