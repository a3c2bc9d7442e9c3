#include "lab/store.h"

#include "base/file.h"
#include "base/json.h"
#include "lab/changes.h"
#include "lab/folder.h"
#include "render/csv.h"
#include "render/json_document.h"

#include <math.h>
#include <string.h>

// Each is a member of a row, or else of the document's "run". Readers go by the titles, and
// history.csv is begun anew when they change.
static const char *const BENCH_COLUMNS[] = {
    "folder",         "case",          "variant",        "headline",    "baseline",   "median_ns",
    "low_ns",         "high_ns",       "repeats",        "bytes_per_s", "flop_per_s", "speedup",
    "roofline_share", "baseline_name", "baseline_ratio", "timer",       "gpu",        "driver_cuda",
    "nvcc",           "commit",        "date",           NULL};
static const char *const TEST_COLUMNS[] = {"folder", "case",   "variant", "verdict",
                                           "error",  "reason", "seed",    "gpu",
                                           "commit", "date",   NULL};

static void write_cell(ww_buffer *out, const json_t *value, const char *end) {
    if (json_is_number(value)) {
        ww_csv_write_number(out, json_number_value(value), end);
    } else if (json_is_boolean(value)) {
        ww_csv_write_text(out, json_is_true(value) ? "true" : "false", end);
    } else {
        ww_csv_write_text(out, json_string_value(value), end);
    }
}

static ww_slice csv_titles(ww_arena *arena, const char *const *columns) {
    ww_buffer out = {.arena = arena};
    for (; *columns; columns++) {
        ww_buffer_printf(&out, "%s%s", *columns, columns[1] ? "," : "\n");
    }
    return (ww_slice){out.data, out.size};
}

// Writes `start`, and then the document's results.
static bool write_csv(ww_lab *lab, const char *path, ww_slice start, const json_t *document,
                      const char *const *columns) {
    const json_t *rows = json_object_get(document, "results"),
                 *run = json_object_get(document, "run");
    ww_buffer out = {.arena = lab->arena};
    ww_buffer_append(&out, start);
    ww_buffer_printf(&out, ww_slice_ends_with(start, "\n") ? "" : "\n");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (const char *const *column = columns; *column; column++) {
            const json_t *value = json_object_get(json_array_get(rows, i), *column);
            write_cell(&out, value ? value : json_object_get(run, *column), column[1] ? "," : "\n");
        }
    }
    return ww_file_write(lab->arena, path, (ww_slice){out.data, out.size}, lab->error);
}

static bool extend_history(ww_lab *lab, const char *results, const json_t *document) {
    ww_slice titles = csv_titles(lab->arena, BENCH_COLUMNS);
    for (int number = 1;; number++) {
        const char *path = ww_string_format(
            lab->arena, number > 1 ? "%s/history-%d.csv" : "%s/history.csv", results, number);
        ww_slice old = {0}, first = {0};
        if (ww_path_is_file(path) && !ww_file_read(lab->arena, path, &old, lab->error)) {
            return false;
        }
        ww_slice rest = ww_slice_skip(old, ww_slice_starts_with(old, "\xef\xbb\xbf") ? 3 : 0);
        if (!ww_slice_split(&rest, '\n', &first) ||
            ww_slice_is_same(ww_slice_trim(first), ww_slice_trim(titles))) {
            return write_csv(lab, path, first.size > 0 ? old : titles, document, BENCH_COLUMNS);
        }
    }
}

bool ww_lab_save(ww_lab *lab, const char *name, const ww_lab_folder *folder, json_t *document) {
    ww_buffer out = {.arena = lab->arena};
    ww_json_write(&out, json_incref(document));
    const char *file = ww_string_format(lab->arena, "results/%s.json", name);
    return ww_file_write(lab->arena, ww_lab_path(lab->arena, folder, file),
                         (ww_slice){out.data, out.size}, lab->error);
}

static json_t *find_diagnosis(const json_t *document, const char *variant, const char *shape) {
    const json_t *rows = json_object_get(document, "diagnoses");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (ww_lab_is(row, "variant", variant) && ww_lab_is(row, "case", shape)) {
            return row;
        }
    }
    return NULL;
}

// Takes over the last profile's diagnoses of the same code on the same cases and GPU.
static void keep_earlier_profiles(ww_lab *lab, const ww_lab_folder *folder, json_t *document) {
    const json_t *earlier;
    if (!ww_lab_load(lab, "profile", folder, &earlier) ||
        !ww_lab_is(json_object_get(earlier, "run"), "gpu", lab->gpu->device.facts.name)) {
        return;
    }
    json_t *rows = json_array(),
           *variants = json_object_get(ww_lab_first_folder(document), "variants");
    for (size_t i = 0; i < folder->problem.cases.count; i++) {
        for (size_t k = 0; k < folder->variants.count; k++) {
            const ww_lab_variant *variant = &folder->variants.items[k];
            const char *shape = folder->problem.cases.items[i].name;
            const json_t *old = ww_lab_current_variant(lab->arena, folder, earlier, variant);
            json_t *row = find_diagnosis(document, variant->name, shape);
            if (!row && old) {
                row = find_diagnosis(earlier, variant->name, shape);
            }
            (void)json_array_append(rows, row);
            if (row && !ww_lab_find(variants, variant->name)) {
                (void)json_array_append_new(variants, json_deep_copy(old));
            }
        }
    }
    (void)json_object_set_new(document, "diagnoses", rows);
}

bool ww_lab_store(ww_lab *lab, const char *command, const ww_lab_folder *folder) {
    ww_arena *arena = lab->arena;
    json_t *document = ww_lab_results(lab, command, folder);
    bool is_bench = strcmp(command, "bench") == 0, is_profile = strcmp(command, "profile") == 0;
    bool is_partial = lab->options.variants || lab->options.cases;
    if (json_array_size(json_object_get(document, is_profile ? "diagnoses" : "results")) == 0) {
        return true;
    }
    // They may name paths of this machine.
    (void)json_array_clear(json_object_get(document, "warnings"));
    if (is_profile && is_partial) {
        keep_earlier_profiles(lab, folder, document);
    }
    const char *results = ww_lab_path(arena, folder, "results");
    const char *name =
        is_partial && !is_profile ? ww_string_format(arena, "%s-partial", command) : command;
    const char *const *columns = is_bench ? BENCH_COLUMNS : TEST_COLUMNS;
    return ww_folder_create(arena, results, lab->error) &&
           ww_lab_save(lab, name, folder, document) &&
           (is_profile || write_csv(lab, ww_string_format(arena, "%s/%s.csv", results, name),
                                    csv_titles(arena, columns), document, columns)) &&
           (!is_bench || extend_history(lab, results, document));
}

bool ww_lab_load(ww_lab *lab, const char *command, const ww_lab_folder *folder,
                 const json_t **document) {
    const char *path =
        ww_lab_path(lab->arena, folder, ww_string_format(lab->arena, "results/%s.json", command));
    *document = NULL;
    if (!ww_path_is_file(path)) {
        return true;
    }
    *document = ww_json_read(lab->arena, path, lab->error);
    if (*document && ww_lab_number(*document, "schema") > WW_LAB_SCHEMA) {
        return ww_fail(lab->error, WW_ERROR_UNKNOWN_FORMAT,
                       "%s: a newer warpwise has written it. Update this one.", path);
    }
    return *document && ((ww_lab_is(*document, "command", command) &&
                          ww_lab_string(ww_lab_first_folder(*document), "name")) ||
                         ww_fail(lab->error, WW_ERROR_DAMAGED,
                                 "%s: it holds no results of the lab. Run `warpwise lab %s` again.",
                                 path, command));
}
