#include "lab/folder.h"

#include "base/file.h"
#include "lab/extension.h"
#include "lab/hash.h"

#include <math.h>
#include <regex.h>
#include <string.h>

static const struct {
    const char *folder, *ending;
    ww_lab_kind kind;
} PLACES[] = {{"cuda", ".cu", WW_LAB_CUDA},
              {"cutlass", ".cu", WW_LAB_CUDA},
              {"triton", ".py", WW_LAB_PYTHON},
              {"python", ".py", WW_LAB_PYTHON}};

static const struct {
    const char *file;
    ww_lab_kind kind;
} REFERENCES[] = {
    {"reference.cu", WW_LAB_CUDA}, {"reference.cpp", WW_LAB_HOST}, {"reference.py", WW_LAB_PYTHON}};

const char *ww_lab_path(ww_arena *arena, const ww_lab_folder *folder, const char *file) {
    return strcmp(folder->path, ".") == 0 ? file
                                          : ww_string_format(arena, "%s/%s", folder->path, file);
}

const char *ww_lab_trim_path(ww_arena *arena, const char *path) {
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/') {
        size--;
    }
    return ww_string_format(arena, "%.*s", (int)size, path);
}

ww_lab_variant *ww_lab_find_variant(const ww_lab_folder *folder, const char *name) {
    for (size_t i = 0; i < folder->variants.count; i++) {
        if (strcmp(folder->variants.items[i].name, name) == 0) {
            return &folder->variants.items[i];
        }
    }
    return NULL;
}

static const char *hash_of(ww_arena *arena, const ww_lab_folder *folder, const char *file,
                           ww_lab_kind kind) {
    const char *hash = ww_lab_code_hash(arena, ww_lab_path(arena, folder, file));
    for (size_t i = 0; kind == WW_LAB_EXTENSION && i < folder->bound_sources.count; i++) {
        const char *part =
            ww_lab_code_hash(arena, ww_lab_path(arena, folder, folder->bound_sources.items[i]));
        hash = ww_hash_text(
            arena,
            ww_hash_add(WW_HASH_START, ww_slice_of(ww_string_format(arena, "%s%s", hash, part))));
    }
    return hash;
}

static ww_lab_variant make_variant(ww_arena *arena, const ww_lab_folder *folder, const char *name,
                                   const char *file, ww_lab_kind kind) {
    return (ww_lab_variant){
        .name = ww_string_from(arena, ww_slice_of(name)),
        .file = file,
        .hash = file ? hash_of(arena, folder, file, kind) : NULL,
        .kind = kind,
        .loaded = file ? ww_string_format(arena, "%s/%s", folder->root, file) : name,
        .outcomes = WW_NEW_ARRAY(arena, ww_lab_outcome, folder->problem.cases.count)};
}

static bool find_reference(ww_lab *lab, ww_lab_folder *folder) {
    for (size_t i = 0; i < WW_COUNT(REFERENCES); i++) {
        const char *file = REFERENCES[i].file;
        if (!ww_path_is_file(ww_lab_path(lab->arena, folder, file))) {
            continue;
        }
        if (folder->reference.file) {
            return ww_fail(lab->error, WW_ERROR_USAGE, "%s has both %s and %s. Keep one of them.",
                           folder->path, folder->reference.file, file);
        }
        folder->reference = make_variant(lab->arena, folder, "reference", file, REFERENCES[i].kind);
    }
    return folder->reference.file ||
           ww_fail(lab->error, WW_ERROR_USAGE,
                   "%s has no reference.cu, reference.cpp or reference.py to test against. "
                   "`warpwise lab new` writes an example.",
                   folder->path);
}

// A name that is taken gets the place in front: "triton/naive".
static void add_variant(ww_arena *arena, ww_lab_folder *folder, const char *place, const char *name,
                        const char *file, ww_lab_kind kind) {
    name = ww_lab_find_variant(folder, name) ? ww_string_format(arena, "%s/%s", place, name) : name;
    if (!ww_lab_find_variant(folder, name)) {
        WW_PUSH(arena, folder->variants, make_variant(arena, folder, name, file, kind));
    }
}

static bool defines_run(ww_arena *arena, const char *path) {
    ww_strings paths = ww_lab_with_headers(arena, path);
    bool is_defined = false;
    for (size_t i = 0; i < paths.count; i++) {
        is_defined |= ww_lab_declares(ww_lab_read(arena, paths.items[i]), "run");
    }
    return is_defined;
}

static void find_files(ww_arena *arena, ww_lab_folder *folder) {
    ww_strings bound = ww_lab_bound_names(
        arena, ww_lab_read(arena, ww_lab_path(arena, folder, WW_LAB_EXTENSION_FILE)));
    for (size_t place = 0; place < WW_COUNT(PLACES); place++) {
        const char *within = PLACES[place].folder, *ending = PLACES[place].ending;
        ww_strings paths = ww_folder_list(arena, ww_lab_path(arena, folder, within));
        for (size_t i = 0; i < paths.count; i++) {
            const char *base = strrchr(paths.items[i], '/') + 1;
            const char *file = ww_string_format(arena, "%s/%s", within, base);
            if (base[0] == '_' || !ww_slice_ends_with(ww_slice_of(base), ending) ||
                !ww_path_is_file(paths.items[i])) {
                continue;
            }
            if (bound.count > 0 && PLACES[place].kind == WW_LAB_CUDA &&
                !defines_run(arena, paths.items[i])) {
                WW_PUSH(arena, folder->bound_sources, file);
            } else {
                add_variant(arena, folder, within,
                            ww_string_from(arena, (ww_slice){base, strlen(base) - strlen(ending)}),
                            file, PLACES[place].kind);
            }
        }
    }
    for (size_t i = 0; i < bound.count; i++) {
        add_variant(arena, folder, "ext", bound.items[i], WW_LAB_EXTENSION_FILE, WW_LAB_EXTENSION);
    }
}

// They stand in #include lines and in the runner's plan.
static bool check_paths(ww_lab *lab, const ww_lab_folder *folder) {
    const char *barred = NULL;
    for (size_t i = 0; i < folder->variants.count + folder->bound_sources.count; i++) {
        const char *path = i < folder->variants.count
                               ? folder->variants.items[i].loaded
                               : folder->bound_sources.items[i - folder->variants.count];
        barred = strpbrk(path, WW_LAB_BARRED_CHARACTERS) ? path : barred;
    }
    return !barred || ww_fail(lab->error, WW_ERROR_USAGE,
                              "%s: a path with a quote, a backslash or a line break cannot be "
                              "included. Rename it.",
                              barred);
}

static void mark_baselines(ww_lab *lab, ww_lab_folder *folder) {
    for (size_t i = 0; i < folder->problem.baselines.count; i++) {
        const char *name = folder->problem.baselines.items[i];
        if (!ww_lab_find_variant(folder, name) && strcmp(name, "copy") == 0) {
            WW_PUSH(lab->arena, folder->variants,
                    make_variant(lab->arena, folder, name, NULL, WW_LAB_COPY));
        }
        ww_lab_variant *variant = ww_lab_find_variant(folder, name);
        if (variant) {
            variant->is_baseline = true;
        } else {
            ww_lab_warn(lab, "%s: the baseline %s is no variant.", folder->path, name);
        }
    }
}

static size_t position_in(ww_strings names, const char *name) {
    size_t position = 0;
    while (position < names.count && strcmp(names.items[position], name) != 0) {
        position++;
    }
    return position;
}

// `naive` unless it is placed, those that `order` names, the rest, and the baselines.
static size_t rank_of(const ww_lab_problem *problem, const ww_lab_variant *variant) {
    size_t position = position_in(problem->order, variant->name);
    if (variant->is_baseline) {
        return problem->order.count + 2 + position_in(problem->baselines, variant->name);
    }
    return position == problem->order.count && strcmp(variant->name, "naive") == 0 ? 0
                                                                                   : position + 1;
}

static void sort_variants(ww_lab_folder *folder) {
    ww_lab_variant *variants = folder->variants.items;
    for (size_t i = 1; i < folder->variants.count; i++) {
        ww_lab_variant moved = variants[i];
        size_t rank = rank_of(&folder->problem, &moved), k = i;
        for (; k > 0 && rank_of(&folder->problem, &variants[k - 1]) > rank; k--) {
            variants[k] = variants[k - 1];
        }
        variants[k] = moved;
    }
}

static bool match(ww_lab *lab, const char *pattern, const char *name, bool *is_match) {
    regex_t expression;
    *is_match = true;
    if (!pattern) {
        return true;
    }
    if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0) {
        return ww_fail(lab->error, WW_ERROR_USAGE, "'%.100s' is no regular expression.", pattern);
    }
    *is_match = regexec(&expression, name, 0, NULL, 0) == 0;
    regfree(&expression);
    return true;
}

static bool select_parts(ww_lab *lab, ww_lab_folder *folder) {
    bool is_valid = true;
    folder->is_case_selected = WW_NEW_ARRAY(lab->arena, bool, folder->problem.cases.count);
    for (size_t i = 0; is_valid && i < folder->problem.cases.count; i++) {
        is_valid = match(lab, lab->options.cases, folder->problem.cases.items[i].name,
                         &folder->is_case_selected[i]);
    }
    for (size_t i = 0; is_valid && i < folder->variants.count; i++) {
        ww_lab_variant *variant = &folder->variants.items[i];
        is_valid = match(lab, lab->options.variants, variant->name, &variant->is_selected);
    }
    return is_valid;
}

// A kernel that fits only round shapes would pass.
static void check_for_odd_shape(ww_lab *lab, const ww_lab_folder *folder) {
    const ww_lab_problem *problem = &folder->problem;
    bool has_odd = problem->size_names.count == 0;
    for (size_t i = 0; i < problem->cases.count; i++) {
        has_odd |= problem->cases.items[i].is_random;
        for (size_t k = 0; k < problem->size_names.count; k++) {
            double size = problem->cases.items[i].sizes[k].value;
            has_odd |= size > 1 && fmod(size, 2) == 1;
        }
    }
    if (!has_odd) {
        ww_lab_warn(lab, "%s: no case has an odd size, so the edges of tiles go untested. Add one.",
                    ww_lab_path(lab->arena, folder, "cases.ini"));
    }
}

static void warn_of_cases(ww_lab *lab, const ww_lab_folder *folder) {
    const ww_lab_problem *problem = &folder->problem;
    for (size_t i = 0; i < problem->warnings.count; i++) {
        ww_lab_warn(lab, "%s", problem->warnings.items[i]);
    }
    for (size_t i = 0; i < problem->order.count; i++) {
        if (!ww_lab_find_variant(folder, problem->order.items[i])) {
            ww_lab_warn(lab, "%s: `order` names %s, which is no variant.",
                        ww_lab_path(lab->arena, folder, "cases.ini"), problem->order.items[i]);
        }
    }
    check_for_odd_shape(lab, folder);
}

static bool open_folder(ww_lab *lab, const char *path) {
    ww_arena *arena = lab->arena;
    ww_lab_folder folder = {.path = path, .root = ww_path_resolve(arena, path)};
    for (size_t i = 0; folder.root && i < lab->folders.count; i++) {
        if (strcmp(lab->folders.items[i].root, folder.root) == 0) {
            return true;
        }
    }
    const char *cases = ww_lab_path(arena, &folder, "cases.ini");
    ww_slice text;
    if (!ww_file_read(arena, cases, &text, lab->error) || !folder.root ||
        !ww_lab_problem_parse(arena, cases, text, lab->options.seed, &folder.problem, lab->error) ||
        !find_reference(lab, &folder)) {
        return false;
    }
    folder.name = ww_string_from(arena, ww_slice_of(ww_path_base_name(folder.root)));
    // Results go by the name, which two folders must not share.
    for (size_t i = 0; i < lab->folders.count; i++) {
        if (strcmp(lab->folders.items[i].name, folder.name) == 0) {
            folder.name = ww_string_format(arena, "%s/", ww_string_from(arena, ww_slice_of(path)));
        }
    }
    folder.cases_hash = ww_lab_code_hash(arena, cases);
    const char *header = ww_lab_path(arena, &folder, WW_LAB_HEADER_FILE);
    folder.header_hash = ww_path_is_file(header) ? ww_lab_code_hash(arena, header) : NULL;
    find_files(arena, &folder);
    if (folder.variants.count == 0) {
        return ww_fail(lab->error, WW_ERROR_NO_KERNELS,
                       "%s has no variant. Put one in cuda/, as cuda/naive.cu.", path);
    }
    mark_baselines(lab, &folder);
    sort_variants(&folder);
    warn_of_cases(lab, &folder);
    bool is_selected = check_paths(lab, &folder) && select_parts(lab, &folder);
    WW_PUSH(arena, lab->folders, folder);
    return is_selected;
}

static bool has_cases(ww_arena *arena, const char *path) {
    return ww_path_is_file(ww_string_format(arena, "%s/cases.ini", path));
}

bool ww_lab_open(ww_lab *lab, const char *path) {
    path = ww_lab_trim_path(lab->arena, path);
    const char *in_kernels = ww_string_format(lab->arena, "kernels/%s", path);
    if (has_cases(lab->arena, path) || has_cases(lab->arena, in_kernels)) {
        return open_folder(lab, has_cases(lab->arena, path) ? path : in_kernels);
    }
    ww_strings entries = ww_folder_list(lab->arena, path);
    bool has_any = false;
    for (size_t i = 0; i < entries.count; i++) {
        if (has_cases(lab->arena, entries.items[i])) {
            has_any = true;
            if (!open_folder(lab, entries.items[i])) {
                return false;
            }
        }
    }
    return has_any ||
           ww_fail(lab->error, WW_ERROR_USAGE, "%s: %s. `warpwise lab new NAME` makes one.", path,
                   ww_path_is_folder(path) ? "it has no cases.ini, so it is no kernel folder"
                                           : "there is no such kernel folder");
}

bool ww_lab_check_selection(ww_lab *lab) {
    ww_buffer variants = {.arena = lab->arena}, cases = {.arena = lab->arena};
    bool has_variant = false, has_case = false;
    for (size_t i = 0; i < lab->folders.count; i++) {
        const ww_lab_folder *folder = &lab->folders.items[i];
        for (size_t k = 0; k < folder->variants.count; k++) {
            has_variant |= folder->variants.items[k].is_selected;
            ww_buffer_printf(&variants, " %s", folder->variants.items[k].name);
        }
        for (size_t k = 0; k < folder->problem.cases.count; k++) {
            has_case |= folder->is_case_selected[k];
            ww_buffer_printf(&cases, " %s", folder->problem.cases.items[k].name);
        }
    }
    return (has_variant && has_case) ||
           ww_fail(lab->error, WW_ERROR_NO_MATCH, "--%s '%.100s' matches none of:%s",
                   has_variant ? "case" : "variant",
                   has_variant ? lab->options.cases : lab->options.variants,
                   has_variant ? cases.data : variants.data);
}
