// Needs no GPU and no compiler, and gives the same text each time: what `random` draws is left out.
#include "lab/report.h"

#include "base/file.h"
#include "base/quantity.h"
#include "lab/changes.h"
#include "lab/diagnose.h"
#include "lab/folder.h"
#include "lab/readme.h"
#include "lab/show.h"
#include "lab/store.h"
#include "lab/table.h"
#include "render/json_document.h"
#include "render/markup.h"

#include <math.h>
#include <string.h>

typedef struct {
    ww_arena *arena;
    const ww_lab_folder *folder;
    const json_t *test, *bench, *profile; // or NULL
} write_up;

// The first sentence of a header that begins "Idea:".
static const char *idea_of(ww_arena *arena, ww_slice source) {
    const char *start = ww_slice_find(ww_slice_head(source, 200), "Idea: ");
    ww_slice rest = ww_slice_skip(source, start ? (size_t)(start - source.data) + strlen("Idea:")
                                                : source.size);
    ww_buffer idea = {.arena = arena};
    for (ww_slice line; ww_slice_split(&rest, '\n', &line) && idea.size < 300;) {
        line = ww_slice_skip(line, ww_slice_starts_with(line, "//")  ? 2
                                   : ww_slice_starts_with(line, "#") ? 1
                                                                     : 0);
        const char *close = ww_slice_find(line, "\"\"\"");
        close = close ? close : ww_slice_find(line, "*/");
        line = ww_slice_trim(close ? ww_slice_head(line, (size_t)(close - line.data)) : line);
        ww_buffer_printf(&idea, "%s ", ww_string_from(arena, line));
        if (close || line.size == 0 || strstr(idea.data, ". ")) {
            break;
        }
    }
    const char *end = idea.data ? strstr(idea.data, ". ") : NULL;
    return end ? ww_string_from(arena, (ww_slice){idea.data, (size_t)(end - idea.data)})
               : idea.data;
}

// From the later of the last test and the last bench that has seen the files as they are.
static const json_t *last_check(const write_up *of, const ww_lab_variant *variant) {
    const json_t *tested = ww_lab_current_variant(of->arena, of->folder, of->test, variant);
    const json_t *timed = ww_lab_current_variant(of->arena, of->folder, of->bench, variant);
    const char *test_date = ww_lab_string(json_object_get(of->test, "run"), "date");
    const char *bench_date = ww_lab_string(json_object_get(of->bench, "run"), "date");
    return tested && (!timed || (test_date && bench_date && strcmp(test_date, bench_date) >= 0))
               ? tested
               : timed;
}

static void write_variants(const write_up *of, ww_buffer *out) {
    ww_lab_table table = {of->arena, "cllr", {0}};
    WW_LAB_ROW(&table, "variant", "idea", "test", "largest error");
    for (size_t i = 0; i < of->folder->variants.count; i++) {
        const ww_lab_variant *variant = &of->folder->variants.items[i];
        const json_t *check = last_check(of, variant);
        // That of a wrong variant is only of the cases that it passes.
        double error = ww_lab_is(check, "verdict", "passed") ? ww_lab_number(check, "error") : NAN;
        if (variant->file) {
            WW_LAB_ROW(&table, variant->name,
                       variant->is_baseline
                           ? "the baseline"
                           : idea_of(of->arena, ww_lab_read(of->arena, variant->loaded)),
                       check ? ww_lab_string(check, "verdict") : "not run",
                       isnan(error) ? NULL : ww_string_format(of->arena, "%.2g", error));
        }
    }
    ww_lab_table_write(&table, true, out);
}

static const char *formula_of(const write_up *of, ww_lab_figure figure) {
    const char *formula = of->folder->problem.formulas[figure];
    return formula ? ww_markup_code(of->arena, formula, false) : NULL;
}

static void write_tolerance(const write_up *of, ww_buffer *out) {
    const char *tolerance = formula_of(of, WW_LAB_TOLERANCE), *scale = formula_of(of, WW_LAB_SCALE);
    bool is_exact = true;
    for (size_t i = 0; i < of->folder->problem.cases.count; i++) {
        is_exact &= of->folder->problem.cases.items[i].figures[WW_LAB_TOLERANCE] == 0;
    }
    if (is_exact) {
        ww_buffer_printf(out, "Every element must equal the reference's.");
        return;
    }
    ww_buffer_printf(
        out,
        "An element may differ from the reference's by `tolerance * max(abs(reference), "
        "scale)`.\nThe tolerance is %s, and the scale %s.",
        tolerance ? tolerance : "each case's own",
        scale ? scale : "the root mean square of the reference's output");
}

static void write_shapes(const write_up *of, ww_buffer *out) {
    ww_lab_table table = {of->arena, "cc", {0}};
    WW_LAB_ROW(&table, "case", "sizes and marks");
    for (size_t i = 0; i < of->folder->problem.cases.count; i++) {
        WW_LAB_ROW(&table, of->folder->problem.cases.items[i].name,
                   of->folder->problem.cases.items[i].text);
    }
    ww_lab_table_write(&table, true, out);
}

// "; 4 million in `small`, 67 million in `large`" for a figure over another, or over none.
static void write_values(const write_up *of, ww_lab_figure figure, int divisor, ww_buffer *out) {
    const char *separator = ": ";
    for (size_t i = 0; i < of->folder->problem.cases.count; i++) {
        const ww_lab_case *shape = &of->folder->problem.cases.items[i];
        double value = shape->figures[figure] / (divisor < 0 ? 1 : shape->figures[divisor]);
        if (shape->is_timed && !shape->is_random && isfinite(value)) {
            ww_buffer_printf(out, "%s%s in %s", separator,
                             divisor < 0 ? ww_count_text(of->arena, value)
                                         : ww_lab_show_figure(of->arena, value),
                             ww_markup_code(of->arena, shape->name, false));
            separator = ", ";
        }
    }
    ww_buffer_printf(out, ".");
}

static void write_count(const write_up *of, ww_lab_figure figure, ww_buffer *out) {
    ww_buffer_printf(out, "%s",
                     formula_of(of, figure) ? formula_of(of, figure)
                                            : "`cases.ini` has no formula for all cases");
    write_values(of, figure, -1, out);
}

static void write_flops(const write_up *of, ww_buffer *out) {
    write_count(of, WW_LAB_FLOPS, out);
}

static void write_bytes(const write_up *of, ww_buffer *out) {
    write_count(of, WW_LAB_BYTES, out);
}

static void write_intensity(const write_up *of, ww_buffer *out) {
    ww_buffer_printf(out, "FLOPs for each byte");
    write_values(of, WW_LAB_FLOPS, WW_LAB_BYTES, out);
}

static const char *stored_text(ww_arena *arena, const json_t *object, const char *key) {
    const char *text = ww_lab_string(object, key);
    return ww_markup_prose(arena, ww_string_from(arena, ww_slice_of(text ? text : "unknown")),
                           false);
}

static const char *stored_code(ww_arena *arena, const json_t *object, const char *key,
                               size_t most) {
    const char *text = ww_lab_string(object, key);
    return ww_markup_code(
        arena, ww_string_from(arena, ww_slice_head(ww_slice_of(text ? text : "unknown"), most)),
        false);
}

static void write_roofline(const write_up *of, ww_buffer *out) {
    const json_t *entry = ww_lab_first_folder(of->bench), *cases = json_object_get(entry, "cases");
    const json_t *memory = json_object_get(entry, "peak_bytes_per_s");
    const json_t *arithmetic = json_object_get(entry, "peak_flop_per_s");
    double bytes = ww_lab_number(memory, "value"), flops = ww_lab_number(arithmetic, "value");
    if (!(bytes > 0 && flops > 0)) {
        ww_buffer_printf(
            out, of->bench ? "The GPU's peaks are not known. `warpwise gpu --measure` finds them."
                           : "Not measured. `warpwise lab bench` names the GPU.");
        return;
    }
    ww_buffer_printf(
        out,
        "The %s has %s GB/s (%s) and %s TFLOP/s in %s (%s).\nMemory binds below %s FLOPs for each "
        "byte.\n\n",
        stored_text(of->arena, json_object_get(of->bench, "run"), "gpu"),
        ww_lab_show_figure(of->arena, bytes / 1e9), stored_text(of->arena, memory, "origin"),
        ww_lab_show_figure(of->arena, flops / 1e12),
        ww_precision_label(of->folder->problem.precision),
        stored_text(of->arena, arithmetic, "origin"), ww_lab_show_figure(of->arena, flops / bytes));
    ww_lab_table table = {of->arena, "clr", {0}};
    WW_LAB_ROW(&table, "case", "bound by", "least time");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *shape = json_array_get(cases, i);
        if (ww_lab_number(shape, "roofline_ns") > 0) {
            WW_LAB_ROW(&table, ww_lab_string(shape, "name"), ww_lab_string(shape, "bound"),
                       ww_time_text(of->arena, ww_lab_number(shape, "roofline_ns")));
        }
    }
    ww_lab_table_write(&table, true, out);
}

static void write_names(const char *label, ww_strings names, ww_buffer *out) {
    for (size_t i = 0; i < names.count; i++) {
        ww_buffer_printf(out, "%s%s", i > 0 ? ", " : label,
                         ww_markup_code(out->arena, names.items[i], false));
    }
}

// Returns whether there is such a run.
static bool write_origin(const write_up *of, const char *command, const json_t *document,
                         ww_buffer *out) {
    const json_t *run = json_object_get(document, "run");
    if (!document) {
        ww_buffer_printf(out, "Not measured. Run `warpwise lab %s`.", command);
        return false;
    }
    ww_buffer_printf(out, "`warpwise lab %s` on the %s, with nvcc %s for %s, on %s", command,
                     stored_text(of->arena, run, "gpu"), stored_text(of->arena, run, "nvcc"),
                     stored_code(of->arena, run, "arch", SIZE_MAX),
                     stored_code(of->arena, run, "date", strlen("2000-01-01")));
    if (ww_lab_string(run, "commit")) {
        ww_buffer_printf(out, ", at commit %s", stored_code(of->arena, run, "commit", SIZE_MAX));
    }
    ww_strings removed = {0};
    ww_lab_add_removed(of->arena, of->folder, document, &removed);
    write_names(".\nChanged or new since then: ", ww_lab_stale(of->arena, of->folder, document),
                out);
    write_names(".\nRemoved since then: ", removed, out);
    ww_buffer_printf(out, ".\n");
    return true;
}

static void write_benchmark(const write_up *of, ww_buffer *out) {
    if (write_origin(of, "bench", of->bench, out)) {
        ww_buffer_printf(
            out, "Times are from %s, with a cold L2 cache. The spread is between the quartiles.\n",
            ww_lab_is(json_object_get(of->bench, "run"), "timer", "cupti") ? "CUPTI" : "events");
        for (size_t i = 0; i < of->folder->variants.count; i++) {
            const ww_lab_variant *variant = &of->folder->variants.items[i];
            if (ww_lab_flag(ww_lab_stored_variant(of->bench, variant), "debug_build")) {
                ww_buffer_printf(out, "%s was a debug build.\n",
                                 ww_markup_code(of->arena, variant->name, false));
            }
        }
        ww_lab_show_timings(out, of->bench, ww_lab_first_folder(of->bench), true);
    }
}

static void write_evidence(const write_up *of, ww_buffer *out) {
    if (write_origin(of, "profile", of->profile, out)) {
        ww_lab_show_diagnoses(out, of->profile, ww_lab_first_folder(of->profile), true);
    }
}

static const struct {
    const char *title, *words, *key;
    void (*write)(const write_up *of, ww_buffer *out);
} SECTIONS[] = {
    {"Problem", " problem ", NULL, NULL},
    {"Baseline", " baseline baselines ", NULL, NULL},
    {"Variants", " variants ", "variants", write_variants},
    {"Expected bottleneck", " bottleneck bottlenecks ", NULL, NULL},
    {"Tolerance", " tolerance tolerances ", "tolerance", write_tolerance},
    {"Shapes", " shapes cases ", "shapes", write_shapes},
    {"FLOPs", " flop flops ", "flops", write_flops},
    {"Bytes", " bytes ", "bytes", write_bytes},
    {"Arithmetic intensity", " intensity ", "intensity", write_intensity},
    {"Roofline expectation", " roofline ", "roofline", write_roofline},
    {"Benchmark table", " benchmark benchmarks ", "benchmark", write_benchmark},
    {"Profiler evidence", " profiler evidence ", "profile", write_evidence},
    {"What failed", " failed failures ", NULL, NULL},
    {"Next version", " next ", NULL, NULL},
};

static bool read_readme(ww_lab *lab, const ww_lab_folder *folder, const char *path,
                        ww_slice *text) {
    if (ww_path_resolve(lab->arena, path)) {
        return ww_file_read(lab->arena, path, text, lab->error);
    }
    ww_buffer headings = {.arena = lab->arena};
    ww_buffer_printf(&headings, "# %s\n", ww_markup_prose(lab->arena, folder->name, false));
    for (size_t i = 0; i < WW_COUNT(SECTIONS); i++) {
        ww_buffer_printf(&headings, "\n## %s\n", SECTIONS[i].title);
    }
    *text = (ww_slice){headings.data, headings.size};
    return true;
}

static bool load_profile(ww_lab *lab, ww_lab_folder *folder, const json_t **profile) {
    const json_t *stored;
    if (!ww_lab_load(lab, "profile", folder, &stored)) {
        return false;
    }
    json_t *renewed = stored ? ww_lab_keep(lab->arena, json_deep_copy(stored)) : NULL;
    ww_lab_diagnose_again(lab, folder, renewed);
    *profile = renewed;
    return !stored || json_equal(stored, renewed) || ww_lab_save(lab, "profile", folder, renewed);
}

static json_t *report_folder(ww_lab *lab, ww_lab_folder *folder) {
    ww_arena *arena = lab->arena;
    write_up of = {arena, folder, NULL, NULL, NULL};
    const char *path = ww_lab_path(arena, folder, "README.md");
    ww_slice text;
    if (!ww_lab_load(lab, "test", folder, &of.test) ||
        !ww_lab_load(lab, "bench", folder, &of.bench) || !load_profile(lab, folder, &of.profile) ||
        !read_readme(lab, folder, path, &text)) {
        return NULL;
    }
    ww_readme_section sections[WW_COUNT(SECTIONS)];
    for (size_t i = 0; i < WW_COUNT(SECTIONS); i++) {
        ww_buffer block = {.arena = arena};
        if (SECTIONS[i].write) {
            SECTIONS[i].write(&of, &block);
        }
        sections[i] = (ww_readme_section){SECTIONS[i].title, SECTIONS[i].words, SECTIONS[i].key,
                                          .block = block.data ? block.data : ""};
    }
    ww_buffer out = {.arena = arena};
    if (!ww_readme_refresh(ww_string_from(arena, ww_slice_of(path)), text, sections,
                           WW_COUNT(sections), &out, &lab->warnings, lab->error)) {
        return NULL;
    }
    bool has_changed = !ww_slice_is_same(text, (ww_slice){out.data, out.size});
    if (has_changed && !ww_file_write(arena, path, (ww_slice){out.data, out.size}, lab->error)) {
        return NULL;
    }
    ww_strings missing = {0}, empty = {0}, removed = {0};
    ww_strings stale = ww_lab_stale(arena, folder, of.bench);
    ww_lab_add_removed(arena, folder, of.bench, &removed);
    ww_lab_add_removed(arena, folder, of.profile, &removed);
    for (size_t i = 0; i < WW_COUNT(sections); i++) {
        if (!sections[i].is_present) {
            WW_PUSH(arena, missing, sections[i].title);
        } else if (!sections[i].key && !sections[i].has_prose) {
            WW_PUSH(arena, empty, sections[i].title);
        }
    }
    return json_pack("{ss ss sb sb so so so so}", "folder", folder->name, "readme",
                     ww_string_from(arena, ww_slice_of(path)), "changed", has_changed, "measured",
                     of.bench != NULL, "missing", ww_json_strings(missing.items, missing.count),
                     "empty", ww_json_strings(empty.items, empty.count), "stale",
                     ww_json_strings(stale.items, stale.count), "removed",
                     ww_json_strings(removed.items, removed.count));
}

json_t *ww_lab_report(ww_lab *lab) {
    json_t *document = ww_lab_keep(lab->arena, json_pack("{si ss s[]}", "schema", WW_LAB_SCHEMA,
                                                         "command", "report", "reports"));
    for (size_t i = 0; i < lab->folders.count; i++) {
        if (json_array_append_new(json_object_get(document, "reports"),
                                  report_folder(lab, &lab->folders.items[i])) != 0) {
            return NULL;
        }
    }
    (void)json_object_set_new(document, "warnings",
                              ww_json_strings(lab->warnings.items, lab->warnings.count));
    return document;
}
