#include "lab/show.h"

#include "base/quantity.h"
#include "lab/table.h"
#include "render/markup.h"

#include <math.h>
#include <string.h>

// Quartiles this far apart, and more so than any launch varies, mean that something else was at
// work.
static const double MAX_STEADY_SPREAD = 0.1;
static const double MAX_JITTER_NS = 2000;
// Cold, a kernel beats the roofline only by the writes that stay in the L2 cache.
static const double MAX_CREDIBLE_SHARE = 1.25;
// From here on, the bytes beyond the problem's least weigh as much as a major finding.
static const double MIN_EXCESS_TRAFFIC = WW_MAJOR_SPEEDUP;
static const char TRAFFIC_NOTE[] =
    "Traffic is the DRAM bytes of all of a variant's profiled launches, over the case's `bytes`.";

const char *ww_lab_show_figure(ww_arena *arena, double value) {
    int decimals = value > 0 ? (int)fmin(fmax(2 - floor(log10(value)), 0), 6) : 0;
    return isfinite(value) ? ww_string_format(arena, "%.*f", decimals, value) : NULL;
}

static const char *percent(ww_arena *arena, double share) {
    return isfinite(share)
               ? ww_string_format(arena, share > 0 && share < 0.001 ? "%.2f%%" : "%.1f%%",
                                  100 * share)
               : NULL;
}

const char *ww_lab_show_sizes(ww_arena *arena, const json_t *shape) {
    ww_buffer text = {.arena = arena};
    ww_buffer_append(&text, ww_slice_of(""));
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(shape, "sizes"), name, value) {
        ww_buffer_printf(&text, "%s%s=%.15g", text.size > 0 ? ", " : "", name,
                         json_number_value(value));
    }
    return text.data;
}

static bool is_of(const json_t *row, const json_t *folder, const json_t *shape) {
    return ww_lab_is(row, "folder", ww_lab_string(folder, "name")) &&
           (!shape || ww_lab_is(row, "case", ww_lab_string(shape, "name")));
}

enum {
    FIXED_COLUMNS = 7,
    MAX_BASELINES = 3,
    MAX_NAME_SIZE = 32,
};

static double spread_of(const json_t *row) {
    return (ww_lab_number(row, "high_ns") - ww_lab_number(row, "low_ns")) /
           ww_lab_number(row, "median_ns");
}

static void add_timing(ww_lab_table *table, const json_t *row) {
    ww_arena *arena = table->arena;
    const char *titles[FIXED_COLUMNS + MAX_BASELINES] = {"variant", "median",  "spread",     "GB/s",
                                                         "TFLOP/s", "speedup", "of roofline"};
    const char *speedup = ww_lab_show_figure(arena, ww_lab_number(row, "speedup"));
    const char *cells[FIXED_COLUMNS + MAX_BASELINES] = {
        ww_lab_string(row, "variant"),
        ww_time_text(arena, fmax(ww_lab_number(row, "median_ns"), 0)),
        percent(arena, spread_of(row)),
        ww_lab_show_figure(arena, ww_lab_number(row, "bytes_per_s") / 1e9),
        ww_lab_show_figure(arena, ww_lab_number(row, "flop_per_s") / 1e12),
        speedup ? ww_string_format(arena, "%sx", speedup) : NULL,
        percent(arena, ww_lab_number(row, "roofline_share"))};
    size_t column = FIXED_COLUMNS;
    const char *name;
    json_t *ratio;
    json_object_foreach(json_object_get(row, "baseline_ratios"), name, ratio) {
        if (column < WW_COUNT(cells)) {
            titles[column] = ww_string_format(arena, "of %s", name);
            cells[column++] = percent(arena, json_number_value(ratio));
        }
    }
    if (table->cells.count == 0) {
        ww_lab_table_add(table, titles);
    }
    ww_lab_table_add(table, cells);
}

static const char *case_title(ww_arena *arena, const json_t *shape) {
    ww_buffer title = {.arena = arena};
    const char *name = ww_lab_string(shape, "name");
    ww_buffer_printf(&title, "Case %s · %s%s", name ? name : "", ww_lab_show_sizes(arena, shape),
                     ww_lab_flag(shape, "headline") ? " · headline" : "");
    if (ww_lab_number(shape, "roofline_ns") > 0) {
        ww_buffer_printf(&title, " · %s allows %s",
                         ww_lab_is(shape, "bound", "memory") ? "DRAM" : "arithmetic",
                         ww_time_text(arena, ww_lab_number(shape, "roofline_ns")));
    }
    return ww_string_from(arena, ww_slice_of(title.data));
}

void ww_lab_show_timings(ww_buffer *out, const json_t *document, const json_t *folder,
                         bool is_markdown) {
    const json_t *cases = json_object_get(folder, "cases"),
                 *rows = json_object_get(document, "results");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *shape = json_array_get(cases, i);
        ww_lab_table table = {out->arena, "crrrrrrrrr", {0}};
        bool is_unsteady = false, is_incredible = false;
        for (size_t k = 0; k < json_array_size(rows); k++) {
            const json_t *row = json_array_get(rows, k);
            if (is_of(row, folder, shape)) {
                add_timing(&table, row);
                is_unsteady |= spread_of(row) > MAX_STEADY_SPREAD &&
                               spread_of(row) * ww_lab_number(row, "median_ns") > MAX_JITTER_NS;
                is_incredible |= ww_lab_number(row, "roofline_share") > MAX_CREDIBLE_SHARE;
            }
        }
        if (table.cells.count == 0) {
            continue;
        }
        const char *title = case_title(out->arena, shape);
        ww_buffer_printf(out, is_markdown ? "\n%s\n\n" : "\n%s\n",
                         is_markdown ? ww_markup_prose(out->arena, title, false) : title);
        ww_lab_table_write(&table, is_markdown, out);
        if (is_unsteady && !is_markdown) {
            ww_buffer_printf(out, "  Differences within a spread mean nothing. Is the GPU busy?\n");
        }
        if (is_incredible && !is_markdown) {
            ww_buffer_printf(out,
                             "  Beyond the roofline: the writes stay in the L2 cache, or flops, "
                             "bytes or peak is wrong.\n");
        }
    }
}

// NULL if it has none, or one that is known to gain next to nothing.
static const json_t *first_finding(const json_t *kernel) {
    const json_t *finding = json_array_get(json_object_get(kernel, "findings"), 0);
    bool is_slight = ww_lab_is(finding, "severity", "note") &&
                     ww_lab_number(json_object_get(finding, "speedup"), "expected") > 0;
    return ww_lab_string(finding, "rule") && ww_lab_string(finding, "title") && !is_slight ? finding
                                                                                           : NULL;
}

// NaN where either figure is missing.
static double traffic_of(const json_t *row) {
    double least_bytes = ww_lab_number(row, "least_bytes");
    return least_bytes > 0 ? ww_lab_number(row, "dram_bytes") / least_bytes : NAN;
}

static const char *traffic_cell(ww_arena *arena, const json_t *row) {
    return isnan(traffic_of(row)) ? NULL
                                  : ww_string_format(arena, "%.1fx%s", traffic_of(row),
                                                     ww_lab_flag(row, "cut_off") ? " or more" : "");
}

static const char *finding_cell(ww_arena *arena, const json_t *row, const json_t *kernel,
                                bool has_title) {
    const json_t *finding = first_finding(kernel);
    double speedup = ww_lab_number(json_object_get(finding, "speedup"), "expected");
    if (!finding) {
        bool has_excess =
            ww_lab_is(kernel, "limiter", "dram") && traffic_of(row) >= MIN_EXCESS_TRAFFIC;
        return !ww_lab_flag(kernel, "at_limit") ? "none"
               : has_excess                     ? "at DRAM's limit, for more bytes than needed"
                                                : "at its limit";
    }
    return ww_string_format(arena, "%s, %s%s%s", ww_lab_string(finding, "rule"),
                            speedup > 0 ? ww_factor_text(arena, speedup) : "gain unknown",
                            has_title ? ": " : "",
                            has_title ? ww_lab_string(finding, "title") : "");
}

static const char *time_cell(ww_arena *arena, const json_t *kernel) {
    double launches = ww_lab_number(kernel, "launches");
    double total_ns = ww_lab_number(kernel, "total_ns");
    const char *time = total_ns > 0 ? ww_time_text(arena, total_ns) : NULL;
    return time && launches > 1 ? ww_string_format(arena, "%s in %.0f launches", time, launches)
                                : time;
}

// A library's kernel has a name of several lines, with its namespaces and template arguments.
static const char *short_name(ww_arena *arena, const char *name) {
    ww_slice text = ww_slice_of(name ? name : "");
    if (text.size > MAX_NAME_SIZE) {
        text.size = strcspn(text.data, "<");
        const char *colon = memrchr(text.data, ':', text.size);
        text = ww_slice_skip(text, colon ? (size_t)(colon + 1 - text.data) : 0);
    }
    return ww_string_from(arena, ww_slice_head(text, MAX_NAME_SIZE));
}

void ww_lab_show_diagnoses(ww_buffer *out, const json_t *document, const json_t *folder,
                           bool is_markdown) {
    ww_arena *arena = out->arena;
    const json_t *rows = json_object_get(document, "diagnoses");
    ww_lab_table table = {arena, "cccrlll", {0}};
    bool is_predicted = false, has_traffic = false;
    const char *gpu = NULL; // that it is predicted for
    WW_LAB_ROW(&table, "variant", "case", "kernel", "time", "traffic", "limited by",
               "first finding");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *kernels = json_object_get(row, "kernels");
        const char *variant = ww_lab_string(row, "variant"), *shape = ww_lab_string(row, "case");
        is_predicted |= is_of(row, folder, NULL) && ww_lab_is(row, "origin", "model");
        gpu = is_of(row, folder, NULL) && !gpu ? ww_lab_string(row, "gpu") : gpu;
        if (is_of(row, folder, NULL) && json_array_size(kernels) == 0) {
            WW_LAB_ROW(&table, variant, shape, NULL, NULL, NULL, NULL,
                       ww_lab_string(row, "reason"));
        }
        for (size_t k = 0; is_of(row, folder, NULL) && k < json_array_size(kernels); k++) {
            const json_t *kernel = json_array_get(kernels, k);
            const char *traffic = k == 0 ? traffic_cell(arena, row) : NULL;
            has_traffic |= traffic != NULL;
            WW_LAB_ROW(&table, variant, shape, short_name(arena, ww_lab_string(kernel, "name")),
                       time_cell(arena, kernel), traffic, ww_lab_string(kernel, "limit"),
                       finding_cell(arena, row, kernel, is_markdown));
        }
    }
    if (table.cells.count > strlen(table.alignment)) {
        ww_buffer_printf(out, "\n");
        if (is_predicted) {
            const char *title = ww_string_format(
                arena, "Predicted from the source alone%s%s:", gpu ? ", for the " : "",
                gpu ? ww_string_from(arena, ww_slice_of(gpu)) : "");
            ww_buffer_printf(out, is_markdown ? "%s\n\n" : "%s\n",
                             is_markdown ? ww_markup_prose(arena, title, false) : title);
        }
        ww_lab_table_write(&table, is_markdown, out);
    }
    if (has_traffic) {
        ww_buffer_printf(out, "%s%s\n", is_markdown ? "\n" : "  ", TRAFFIC_NOTE);
    }
}

static void show_finding(ww_buffer *out, const json_t *row, const json_t *finding,
                         ww_text_style style) {
    const char *file = ww_lab_string(finding, "file"), *advice = ww_lab_string(finding, "advice");
    ww_buffer_printf(out, "\n  %s%s%s", ww_paint(style, WW_BOLD), ww_lab_string(row, "variant"),
                     ww_paint(style, WW_PLAIN));
    if (file) {
        ww_buffer_printf(out, " · %s:%.0f", file, ww_lab_number(finding, "line"));
    }
    ww_buffer_printf(out, "\n    ");
    ww_prose_write(out,
                   ww_string_format(out->arena, "%s. %s", ww_lab_string(finding, "title"),
                                    advice ? advice : ""),
                   4, style);
}

// For each variant and case, of the first kernel that has a finding.
static void show_advice(ww_buffer *out, const json_t *document, const json_t *folder,
                        ww_text_style style) {
    const json_t *rows = json_object_get(document, "diagnoses");
    const char *report = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *kernels = json_object_get(row, "kernels");
        const json_t *finding = NULL;
        for (size_t k = 0; is_of(row, folder, NULL) && !finding && k < json_array_size(kernels);
             k++) {
            finding = first_finding(json_array_get(kernels, k));
            report = report ? report : ww_lab_string(row, "report");
        }
        if (finding) {
            show_finding(out, row, finding, style);
        }
    }
    if (report) {
        ww_buffer_printf(
            out, "\n  `warpwise analyze` says more of each report in the folder, such as %s\n",
            report);
    }
}

static const char *account_of(ww_arena *arena, const json_t *folder, const json_t *variant) {
    const char *reason = ww_lab_string(variant, "reason"), *where = ww_lab_string(variant, "case");
    double passed = ww_lab_number(variant, "passed_cases");
    double declined = ww_lab_number(variant, "declined_cases");
    double failed = ww_lab_number(variant, "failed_cases");
    ww_buffer text = {.arena = arena};
    if (ww_lab_is(variant, "verdict", "passed")) {
        ww_buffer_printf(&text, "%.0f case%s, largest error %.2g", passed, passed == 1 ? "" : "s",
                         ww_lab_number(variant, "error"));
        ww_buffer_printf(&text, "%s",
                         ww_lab_is(variant, "sanitizer", "clean") ? "; sanitizer clean" : "");
        if (declined > 0) {
            const char *refusal = ww_lab_string(variant, "declined_reason");
            ww_buffer_printf(&text, "; it declines %.0f: %s", declined, refusal ? refusal : "");
        }
    } else if (reason && where && !ww_lab_is(variant, "verdict", "unsupported")) {
        ww_buffer_printf(
            &text, "on %s (%s)", where,
            ww_lab_show_sizes(arena, ww_lab_find(json_object_get(folder, "cases"), where)));
        if (failed > 1) {
            ww_buffer_printf(&text, " and %.0f more", failed - 1);
        }
        ww_buffer_printf(&text, ": %s", reason);
    } else {
        ww_buffer_printf(&text, "%s", reason ? reason : "");
    }
    return text.data;
}

static void show_verdict(ww_buffer *out, const json_t *document, const json_t *folder,
                         const json_t *variant, int name_width, ww_text_style style) {
    const char *verdict = ww_lab_string(variant, "verdict"), *file = ww_lab_string(variant, "file");
    const char *colour = ww_lab_is(variant, "verdict", "passed")        ? WW_GREEN
                         : ww_lab_is(variant, "verdict", "unsupported") ? WW_YELLOW
                                                                        : WW_RED;
    const char *account = account_of(out->arena, folder, variant);
    if (ww_lab_is(variant, "verdict", "not-run")) {
        bool is_built = ww_lab_is(document, "command", "build") ||
                        !ww_lab_string(json_object_get(document, "run"), "gpu");
        is_built &= !ww_slice_ends_with(ww_slice_of(file), ".py");
        verdict = !is_built                          ? "not run"
                  : ww_lab_flag(variant, "compiled") ? "compiled"
                                                     : "up to date";
        colour = "";
    }
    ww_buffer_printf(out, "  %-*s  %s%-*s%s", name_width, ww_lab_string(variant, "name"),
                     ww_paint(style, colour), *account ? (int)strlen("unsupported  ") : 0, verdict,
                     ww_paint(style, WW_PLAIN));
    ww_prose_write(out, account, name_width + (int)strlen("    unsupported  "), style);
}

static void show_folder(ww_buffer *out, const json_t *document, const json_t *folder,
                        ww_text_style style) {
    const json_t *run = json_object_get(document, "run"),
                 *variants = json_object_get(folder, "variants");
    const json_t *reference = json_object_get(folder, "reference");
    bool has_run = ww_lab_flag(document, "ran");
    bool shows_passes = !has_run || ww_lab_is(document, "command", "test");
    ww_buffer_printf(out, "%s%s%s · %s", ww_paint(style, WW_BOLD), ww_lab_string(folder, "name"),
                     ww_paint(style, WW_PLAIN), ww_lab_string(run, has_run ? "gpu" : "arch"));
    ww_buffer_printf(out, has_run ? " · seed %.0f\n" : "\n", ww_lab_number(run, "seed"));
    int width = ww_lab_string(reference, "reason") ? (int)strlen("reference") : 0;
    for (size_t i = 0; i < json_array_size(variants); i++) {
        width =
            (int)fmax(width, (double)strlen(ww_lab_string(json_array_get(variants, i), "name")));
    }
    if (ww_lab_string(reference, "reason")) {
        show_verdict(out, document, folder, reference, width, style);
    }
    for (size_t i = 0; i < json_array_size(variants); i++) {
        const json_t *variant = json_array_get(variants, i);
        if (ww_lab_string(variant, "file") && (shows_passes || ww_lab_string(variant, "reason"))) {
            show_verdict(out, document, folder, variant, width, style);
        }
    }
    if (ww_lab_is(document, "command", "bench")) {
        ww_lab_show_timings(out, document, folder, false);
    }
    ww_lab_show_diagnoses(out, document, folder, false);
    show_advice(out, document, folder, style);
}

static void show_list(ww_buffer *out, const char *label, const json_t *names, ww_text_style style) {
    ww_buffer text = {.arena = out->arena};
    for (size_t i = 0; i < json_array_size(names); i++) {
        ww_buffer_printf(&text, "%s%s", i > 0 ? ", " : label,
                         json_string_value(json_array_get(names, i)));
    }
    if (text.data) {
        ww_buffer_printf(out, "  ");
        ww_prose_write(out, text.data, 2, style);
    }
}

static void show_report(ww_buffer *out, const json_t *report, ww_text_style style) {
    ww_buffer_printf(out, "%s %s\n", ww_lab_string(report, "readme"),
                     ww_lab_flag(report, "changed") ? "is refreshed" : "is up to date");
    show_list(out, "Missing sections: ", json_object_get(report, "missing"), style);
    show_list(out, "Sections with no text: ", json_object_get(report, "empty"), style);
    show_list(out, "Changed or new since the last bench: ", json_object_get(report, "stale"),
              style);
    show_list(out, "Removed since they were measured: ", json_object_get(report, "removed"), style);
    if (!ww_lab_flag(report, "measured")) {
        ww_buffer_printf(out, "  Nothing is measured yet. Run `warpwise lab bench` on a GPU.\n");
    }
}

void ww_lab_show(ww_buffer *out, const json_t *document, ww_text_style style) {
    const json_t *folders = json_object_get(document, "folders");
    const json_t *reports = json_object_get(document, "reports");
    for (size_t i = 0; i < json_array_size(reports); i++) {
        show_report(out, json_array_get(reports, i), style);
    }
    for (size_t i = 0; i < json_array_size(folders); i++) {
        const json_t *folder = json_array_get(folders, i);
        if (json_array_size(json_object_get(folder, "variants")) > 0) {
            ww_buffer_printf(out, out->size > 0 ? "\n" : "");
            show_folder(out, document, folder, style);
        }
    }
}
