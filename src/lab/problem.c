// [problem] is read first, then [buffers], and then each case, wherever they stand in the file.
#include "lab/problem.h"

#include "base/process.h"
#include "compile/nvcc.h"
#include "lab/hash.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// More than any GPU holds, and so a slip of the pen.
static const double MAX_BUFFER_BYTES = 0x1p42;
static const size_t MAX_PARAMETERS = 64;

static const char *const FIGURES[WW_LAB_FIGURE_COUNT] = {"tolerance", "scale", "flops", "bytes"};

static const struct {
    const char *name;
    ww_precision precision;
} PEAKS[] = {
    {"fp32", WW_PRECISION_FP32},        {"fp64", WW_PRECISION_FP64},
    {"tf32", WW_PRECISION_TENSOR_TF32}, {"fp16", WW_PRECISION_TENSOR_FP16},
    {"bf16", WW_PRECISION_TENSOR_BF16}, {"fp8", WW_PRECISION_TENSOR_FP8},
    {"int8", WW_PRECISION_TENSOR_INT8},
};

static const struct {
    const char *name;
    size_t argument_count;
} FILLS[] = {{"uniform", 2}, {"normal", 2}, {"integers", 2}, {"bernoulli", 1}, {"constant", 1}};

typedef struct {
    ww_arena *arena;
    ww_lab_problem *problem;
    uint64_t seed;
    ww_slices defaults; // of the sizes; empty where there is none
    const ww_ini_entry *sizes, *figures[WW_LAB_FIGURE_COUNT];
    ww_error *error;
} reader;

// Says each thing once, however many cases have it.
static void warn(reader *in, const ww_ini_entry *entry, const char *text) {
    const char *warning = ww_string_format(in->arena, "%s:%d: %s", entry->path, entry->line, text);
    if (!ww_strings_have(in->problem->warnings, warning)) {
        WW_PUSH(in->arena, in->problem->warnings, warning);
    }
}

// Splits "name=formula". The formula is empty where there is no '='.
static bool split_setting(ww_slice setting, ww_slice *name, ww_slice *formula) {
    *name = ww_formula_name(setting);
    ww_slice rest = ww_slice_trim(ww_slice_skip(setting, name->size));
    *formula = ww_slice_trim(ww_slice_skip(rest, 1));
    return name->size > 0 && (rest.size == 0 || (rest.data[0] == '=' && formula->size > 0));
}

static int find_figure(ww_slice name) {
    int figure = WW_LAB_FIGURE_COUNT - 1;
    while (figure >= 0 && !ww_slice_equals(name, FIGURES[figure])) {
        figure--;
    }
    return figure;
}

static int find_size(const ww_lab_problem *problem, ww_slice name) {
    int size = (int)problem->size_names.count - 1;
    while (size >= 0 && !ww_slice_equals(name, problem->size_names.items[size])) {
        size--;
    }
    return size;
}

static bool read_sizes(reader *in, const ww_ini_entry *entry) {
    ww_slices parts = ww_ini_split(in->arena, ww_slice_of(entry->value));
    in->sizes = entry;
    for (size_t i = 0; i < parts.count; i++) {
        ww_slice name, formula;
        if (!split_setting(parts.items[i], &name, &formula) || find_size(in->problem, name) >= 0 ||
            i == MAX_PARAMETERS) {
            return ww_ini_fail(entry, in->error,
                               "write up to %zu different sizes, as in `sizes = m, n, alpha=1`.",
                               MAX_PARAMETERS);
        }
        WW_PUSH(in->arena, in->problem->size_names, ww_string_from(in->arena, name));
        WW_PUSH(in->arena, in->defaults, formula);
    }
    return true;
}

static bool read_peak(reader *in, const ww_ini_entry *entry) {
    for (size_t i = 0; i < WW_COUNT(PEAKS); i++) {
        if (strcmp(entry->value, PEAKS[i].name) == 0) {
            in->problem->precision = PEAKS[i].precision;
            return true;
        }
    }
    return ww_ini_fail(entry, in->error, "peak is one of fp32, fp64, tf32, fp16, bf16, fp8, int8.");
}

static bool read_list(reader *in, const ww_ini_entry *entry, ww_strings *list) {
    ww_slices parts = ww_ini_split(in->arena, ww_slice_of(entry->value));
    for (size_t i = 0; i < parts.count; i++) {
        WW_PUSH(in->arena, *list, ww_string_from(in->arena, parts.items[i]));
    }
    return true;
}

static bool read_setting(reader *in, const ww_ini_entry *entry) {
    ww_lab_problem *problem = in->problem;
    char *lower = ww_string_from(in->arena, ww_slice_of(entry->key));
    for (char *c = lower; *c; c++) {
        *c = (char)tolower((unsigned char)*c);
    }
    ww_slice key = ww_slice_of(lower);
    int figure = find_figure(key);
    if (figure >= 0) {
        in->figures[figure] = entry;
        problem->formulas[figure] = entry->value;
        return true;
    }
    if (ww_slice_equals(key, "streams")) {
        problem->allows_streams = strcmp(entry->value, "several") == 0;
        return problem->allows_streams || strcmp(entry->value, "one") == 0 ||
               ww_ini_fail(entry, in->error, "streams is `one` or `several`.");
    }
    if (ww_slice_equals(key, "flags")) {
        return ww_flags_split(in->arena, entry->value, &problem->flags, in->error) ||
               ww_ini_fail(entry, in->error, "a quote is not closed.");
    }
    return ww_slice_equals(key, "sizes")      ? read_sizes(in, entry)
           : ww_slice_equals(key, "peak")     ? read_peak(in, entry)
           : ww_slice_equals(key, "baseline") ? read_list(in, entry, &problem->baselines)
           : ww_slice_equals(key, "order")    ? read_list(in, entry, &problem->order)
           : ww_slice_equals(key, "include")
               ? read_list(in, entry, &problem->includes)
               : ww_ini_fail(entry, in->error,
                             "[problem] has no key '%s'. It has sizes, flops, bytes, peak, "
                             "tolerance, scale, baseline, order, streams, flags and include.",
                             entry->key);
}

// Takes a name from `rest`, and the parts of a bracket that follows it.
static ww_slice take_term(ww_arena *arena, ww_slice *rest, const char *brackets, ww_slices *parts) {
    ww_slice name = ww_formula_name(*rest);
    *rest = ww_slice_trim(ww_slice_skip(*rest, name.size));
    const char *end = rest->size > 0 && rest->data[0] == brackets[0]
                          ? memrchr(rest->data, brackets[1], rest->size)
                          : NULL;
    if (end) {
        size_t size = (size_t)(end - rest->data);
        *parts = ww_ini_split(arena, (ww_slice){rest->data + 1, size - 1});
        *rest = ww_slice_trim(ww_slice_skip(*rest, size + 1));
    }
    return name;
}

static bool read_fill(reader *in, ww_lab_buffer *buffer, ww_slice rest) {
    ww_slice name = take_term(in->arena, &rest, "()", &buffer->fill_arguments);
    if (!buffer->is_read) {
        return name.size + rest.size == 0 ||
               ww_ini_fail(buffer->entry, in->error,
                           "an `out` buffer ends with its shape. To fill it, make it `inout`.");
    }
    for (size_t i = 0; i < WW_COUNT(FILLS) && rest.size == 0; i++) {
        if (ww_slice_equals(name, FILLS[i].name) &&
            buffer->fill_arguments.count == FILLS[i].argument_count) {
            buffer->fill = FILLS[i].name;
            return true;
        }
    }
    return ww_ini_fail(buffer->entry, in->error,
                       "after its shape, %s needs one of uniform(low, high), normal(mean, "
                       "deviation), integers(low, high), bernoulli(p) and constant(value).",
                       buffer->entry->key);
}

static bool read_buffer(reader *in, const ww_ini_entry *entry) {
    ww_slice rest = ww_slice_of(entry->value), key = ww_slice_of(entry->key);
    ww_slice role = ww_formula_name(rest);
    rest = ww_slice_trim(ww_slice_skip(rest, role.size));
    ww_lab_buffer buffer = {entry, .fill = "constant"};
    buffer.is_read = ww_slice_equals(role, "in") || ww_slice_equals(role, "inout");
    buffer.is_written = ww_slice_equals(role, "out") || ww_slice_equals(role, "inout");
    buffer.type = ww_lab_type_find(take_term(in->arena, &rest, "[]", &buffer.shape));
    if (ww_formula_name(key).size != key.size || find_size(in->problem, key) >= 0 ||
        in->problem->buffers.count == MAX_PARAMETERS) {
        return ww_ini_fail(entry, in->error,
                           "each of up to %zu buffers needs a name as in C, which no size has.",
                           MAX_PARAMETERS);
    }
    if (!buffer.type || !(buffer.is_read || buffer.is_written)) {
        return ww_ini_fail(entry, in->error,
                           "a buffer is in, out or inout, with a type, as in `x = in float[m, n] "
                           "uniform(-1, 1)`. The types are %s.",
                           ww_lab_type_names(in->arena));
    }
    bool is_read = read_fill(in, &buffer, rest);
    WW_PUSH(in->arena, in->problem->buffers, buffer);
    return is_read;
}

// One case while it is worked out.
typedef struct {
    reader *in;
    const ww_ini_entry *entry;
    ww_lab_case shape;
    ww_formula_scope scope;
} draft;

static bool evaluate(draft *work, const ww_ini_entry *place, ww_slice formula, double *value) {
    const char *fault = ww_formula_evaluate(work->in->arena, formula, &work->scope, value);
    return !fault || ww_ini_fail(place, work->in->error, "in '%.*s', for the case %s, %s.",
                                 (int)ww_slice_head(formula, 100).size, formula.data,
                                 work->entry->key, fault);
}

// Defaults that need no other size come before the case's own values, and the others after them.
static bool apply_defaults(draft *work, bool is_last) {
    for (size_t i = 0; i < work->scope.size_count; i++) {
        ww_slice formula = work->in->defaults.items[i];
        ww_lab_size *size = &work->shape.sizes[i];
        ww_formula_scope empty = {.random_state = work->scope.random_state + i};
        double value;
        if (!is_last) {
            size->value =
                ww_formula_evaluate(work->in->arena, formula, &empty, &value) ? NAN : value;
        } else if (isnan(size->value) && formula.size == 0) {
            return ww_ini_fail(work->entry, work->in->error, "the case %s gives %s no value.",
                               work->entry->key, size->name);
        } else if (isnan(size->value)) {
            if (!evaluate(work, work->in->sizes, formula, &value)) {
                return false;
            }
            size->value = value;
        }
    }
    return true;
}

static bool read_mark(ww_lab_case *shape, ww_slice name) {
    bool is_headline = ww_slice_equals(name, "headline");
    bool is_timed = is_headline || ww_slice_equals(name, "bench");
    bool is_profiled = ww_slice_equals(name, "profile");
    shape->is_headline |= is_headline;
    shape->is_timed |= is_timed;
    shape->is_profiled |= is_profiled;
    return is_timed || is_profiled;
}

static void warn_of_repeats(draft *work, ww_slices parts) {
    ww_arena *arena = work->in->arena;
    ww_map seen = {.arena = arena};
    for (size_t i = 0; i < parts.count; i++) {
        ww_slice name, formula;
        if (split_setting(parts.items[i], &name, &formula) && formula.size > 0) {
            if (ww_map_get(&seen, name)) {
                warn(work->in, work->entry,
                     ww_string_format(arena,
                                      "the case %s sets %s twice, and the last value counts.",
                                      work->entry->key, ww_string_from(arena, name)));
            }
            ww_map_put(&seen, name, &seen);
        }
    }
}

// Leaves the formulas of the case's own figures in `own`.
static bool read_settings(draft *work, ww_slice own[WW_LAB_FIGURE_COUNT]) {
    ww_slices parts = ww_ini_split(work->in->arena, ww_slice_of(work->entry->value));
    warn_of_repeats(work, parts);
    for (size_t i = 0; i < parts.count; i++) {
        ww_slice name, formula;
        bool is_setting = split_setting(parts.items[i], &name, &formula);
        int size = find_size(work->in->problem, name), figure = find_figure(name);
        double value;
        if (is_setting && formula.size > 0 && size >= 0) {
            if (!evaluate(work, work->entry, formula, &value)) {
                return false;
            }
            work->shape.sizes[size].value = value;
        } else if (is_setting && formula.size > 0 && figure >= 0) {
            own[figure] = formula;
        } else if (!is_setting || formula.size > 0 || !read_mark(&work->shape, name)) {
            return ww_ini_fail(work->entry, work->in->error,
                               "'%.60s' is not `SIZE=VALUE` for one of the sizes, nor bench, "
                               "headline or profile. Commas go between them.",
                               ww_string_from(work->in->arena, parts.items[i]));
        }
    }
    return true;
}

static bool work_out_figures(draft *work, const ww_slice own[WW_LAB_FIGURE_COUNT]) {
    for (int i = 0; i < WW_LAB_FIGURE_COUNT; i++) {
        const ww_ini_entry *place = own[i].size > 0 ? work->entry : work->in->figures[i];
        double *figure = &work->shape.figures[i];
        *figure = NAN;
        if (place &&
            !evaluate(work, place, own[i].size > 0 ? own[i] : ww_slice_of(place->value), figure)) {
            return false;
        }
        if (place && (*figure < 0 || (i == WW_LAB_TOLERANCE && *figure >= 1))) {
            return ww_ini_fail(place, work->in->error, "%s is %g in the case %s. %s", FIGURES[i],
                               *figure, work->entry->key,
                               *figure < 0 ? "It cannot be negative."
                                           : "It is relative, so from 1 on zeros would pass.");
        }
    }
    return !isnan(work->shape.figures[WW_LAB_TOLERANCE]) ||
           ww_ini_fail(work->entry, work->in->error,
                       "the case %s has no tolerance. Put `tolerance = 1e-5` in [problem].",
                       work->entry->key);
}

// Or NULL.
static const char *fault_of_fill(const char *fill, const double values[2]) {
    bool is_whole = strcmp(fill, "integers") == 0;
    if ((is_whole || strcmp(fill, "uniform") == 0) && values[0] > values[1]) {
        return "its low end is above its high end";
    }
    if (is_whole && values[0] != floor(values[0])) {
        return "its low end is no whole number";
    }
    if (strcmp(fill, "normal") == 0 && values[1] < 0) {
        return "its deviation is negative";
    }
    bool is_chance = values[0] >= 0 && values[0] <= 1;
    return strcmp(fill, "bernoulli") == 0 && !is_chance ? "its chance is not from 0 to 1" : NULL;
}

static bool work_out_extent(draft *work, const ww_lab_buffer *buffer, ww_lab_extent *extent) {
    double bytes = buffer->type->bytes;
    for (size_t i = 0; i < buffer->shape.count; i++) {
        double length;
        if (!evaluate(work, buffer->entry, buffer->shape.items[i], &length)) {
            return false;
        }
        bytes *= fmax(length, 1);
        if (length < 0 || length != floor(length) || bytes > MAX_BUFFER_BYTES) {
            return ww_ini_fail(buffer->entry, work->in->error,
                               "in the case %s, %s has a length of %.15g. It must be a whole "
                               "number, from 0 to what a GPU can hold; ceil and floor round.",
                               work->entry->key, buffer->entry->key, length);
        }
        WW_PUSH(work->in->arena, extent->shape, length);
    }
    for (size_t i = 0; i < buffer->fill_arguments.count; i++) {
        double *value = &extent->fill[i];
        if (!evaluate(work, buffer->entry, buffer->fill_arguments.items[i], value)) {
            return false;
        }
        if (*value < buffer->type->lowest || *value > buffer->type->highest) {
            return ww_ini_fail(buffer->entry, work->in->error, "%s cannot hold %.15g.",
                               buffer->type->name, *value);
        }
    }
    const char *fault = fault_of_fill(buffer->fill, extent->fill);
    if (fault) {
        warn(work->in, buffer->entry,
             ww_string_format(work->in->arena, "%s is filled by %s, but %s.", buffer->entry->key,
                              buffer->fill, fault));
    }
    return true;
}

static bool read_case(reader *in, const ww_ini_entry *entry) {
    ww_lab_problem *problem = in->problem;
    draft work = {in, entry, .shape = {.name = entry->key, .text = entry->value}};
    work.shape.sizes = WW_NEW_ARRAY(in->arena, ww_lab_size, problem->size_names.count);
    work.shape.extents = WW_NEW_ARRAY(in->arena, ww_lab_extent, problem->buffers.count);
    work.shape.is_random = strstr(entry->value, "random");
    work.shape.seed = ww_hash_add(WW_HASH_START + in->seed, ww_slice_of(entry->key));
    work.scope = (ww_formula_scope){work.shape.sizes, problem->size_names.count, work.shape.seed};
    for (size_t i = 0; i < problem->size_names.count; i++) {
        work.shape.sizes[i].name = problem->size_names.items[i];
    }
    ww_slice own[WW_LAB_FIGURE_COUNT] = {{0}};
    bool is_read = apply_defaults(&work, false) && read_settings(&work, own) &&
                   apply_defaults(&work, true) && work_out_figures(&work, own);
    for (size_t i = 0; is_read && i < problem->buffers.count; i++) {
        is_read = work_out_extent(&work, &problem->buffers.items[i], &work.shape.extents[i]);
    }
    WW_PUSH(in->arena, problem->cases, work.shape);
    return is_read;
}

static const struct {
    const char *name;
    bool (*read)(reader *in, const ww_ini_entry *entry);
} SECTIONS[] = {{"problem", read_setting}, {"buffers", read_buffer}, {"cases", read_case}};

static size_t find_section(const char *name) {
    size_t section = 0;
    while (section < WW_COUNT(SECTIONS) && strcasecmp(name, SECTIONS[section].name) != 0) {
        section++;
    }
    return section;
}

static bool read_sections(reader *in, ww_ini_entries entries) {
    for (size_t section = 0; section < WW_COUNT(SECTIONS); section++) {
        for (size_t i = 0; i < entries.count; i++) {
            const ww_ini_entry *entry = &entries.items[i];
            size_t own = find_section(entry->section);
            if (own == WW_COUNT(SECTIONS)) {
                return ww_ini_fail(entry, in->error,
                                   "[%.60s] is none of [problem], [buffers] and [cases].",
                                   entry->section);
            }
            if (own == section && !SECTIONS[section].read(in, entry)) {
                return false;
            }
        }
    }
    return true;
}

bool ww_lab_problem_parse(ww_arena *arena, const char *path, ww_slice text, uint64_t seed,
                          ww_lab_problem *problem, ww_error *error) {
    reader in = {arena, problem, seed, .error = error};
    ww_ini_entries entries = {0};
    if (!ww_ini_parse(arena, path, text, &entries, error) || !read_sections(&in, entries)) {
        return false;
    }
    bool has_output = false;
    for (size_t i = 0; i < problem->buffers.count; i++) {
        has_output |= problem->buffers.items[i].is_written;
    }
    return (has_output && problem->cases.count > 0) ||
           ww_fail(error, WW_ERROR_DAMAGED, "%s: nothing can be tested without %s.", path,
                   has_output ? "a line in [cases], such as `small: n=100`"
                              : "an output in [buffers], such as `y = out float[n]`");
}
