#include "lab/python.h"

#include "lab/folder.h"

#include <stdlib.h>
#include <sysexits.h>

static const double PROBE_TIMEOUT_S = 60;

// Its exit status, or -1 if it cannot be started.
static int ask_python(ww_lab *lab, ww_strings arguments, ww_slice *output) {
    ww_child probe = {.input = WW_NO_INPUT, .timeout_s = PROBE_TIMEOUT_S};
    WW_PUSH(lab->arena, probe.words, lab->python);
    ww_strings_add_all(lab->arena, &probe.words, arguments);
    ww_ending ending;
    ww_error unstarted;
    return ww_child_capture(lab->arena, probe, output, &ending, &unstarted) ? ending.status : -1;
}

// Returns why it will not do, or NULL.
static const char *choose_python(ww_lab *lab) {
    const char *named = getenv("WARPWISE_PYTHON");
    lab->python = named && *named ? named : "python3";
    ww_strings arguments = {0};
    // Importing it would take seconds.
    ww_strings_add(lab->arena, &arguments, "-c",
                   "import sys; del sys.path[0]; import importlib.util as u; "
                   "sys.exit(not u.find_spec('torch'))",
                   NULL);
    return ask_python(lab, arguments, &(ww_slice){0}) == 0
               ? NULL
               : ww_string_format(
                     lab->arena,
                     "%s has no PyTorch; install it, or set WARPWISE_PYTHON to one that has",
                     ww_string_from(lab->arena, ww_slice_of(lab->python)));
}

static bool needs_torch(const ww_lab_variant *variant) {
    return variant->kind == WW_LAB_PYTHON || variant->kind == WW_LAB_EXTENSION;
}

static bool needs_python(const ww_lab_folder *folder) {
    bool is_needed = false;
    for (size_t i = 0; i < folder->variants.count; i++) {
        const ww_lab_variant *variant = &folder->variants.items[i];
        is_needed |=
            variant->is_selected && (needs_torch(variant) || needs_torch(&folder->reference));
    }
    return is_needed;
}

static bool do_without_torch(ww_lab *lab, ww_lab_folder *folder, const char *absence) {
    bool has_other = false;
    for (size_t i = 0; i < folder->variants.count; i++) {
        ww_lab_variant *variant = &folder->variants.items[i];
        has_other |= variant->is_selected && variant->kind == WW_LAB_CUDA;
        if (variant->is_selected && needs_torch(variant)) {
            variant->overall = (ww_lab_outcome){WW_LAB_UNSUPPORTED, .reason = absence};
        }
    }
    if (!has_other) {
        lab->lack = ww_string_format(lab->arena, "Nothing of %s can be built or run: %s.",
                                     folder->name, absence);
    }
    if (!needs_torch(&folder->reference)) {
        return true;
    }
    const char *message =
        ww_string_format(lab->arena, "%s cannot run: %s.",
                         ww_lab_path(lab->arena, folder, folder->reference.file), absence);
    if (lab->gpu) {
        return ww_fail(lab->error, WW_ERROR_MISSING, "%s", message);
    }
    ww_lab_warn(lab, "%s", message);
    return true;
}

bool ww_lab_find_python(ww_lab *lab) {
    const char *absence = NULL;
    for (size_t i = 0; i < lab->folders.count; i++) {
        ww_lab_folder *folder = &lab->folders.items[i];
        if (!needs_python(folder)) {
            continue;
        }
        absence = lab->python ? absence : choose_python(lab);
        if (absence && !do_without_torch(lab, folder, absence)) {
            return false;
        }
    }
    return true;
}

static void check_syntax(ww_lab *lab, const ww_lab_folder *folder, ww_lab_variant *variant) {
    ww_arena *arena = lab->arena;
    ww_strings arguments = {0};
    ww_slice fault;
    ww_strings_add(arena, &arguments, "-S",
                   ww_string_format(arena, "%s/runner/check_syntax.py", lab->support),
                   variant->loaded, NULL);
    if (variant->kind == WW_LAB_PYTHON && ask_python(lab, arguments, &fault) == EX_DATAERR) {
        variant->overall = (ww_lab_outcome){
            WW_LAB_FAILED, .reason = ww_string_format(arena, "it does not compile: %s:%s",
                                                      ww_lab_path(arena, folder, variant->file),
                                                      ww_string_from(arena, ww_slice_trim(fault)))};
    }
}

void ww_lab_check_python(ww_lab *lab) {
    for (size_t i = 0; i < lab->folders.count; i++) {
        ww_lab_folder *folder = &lab->folders.items[i];
        if (!needs_python(folder)) {
            continue;
        }
        check_syntax(lab, folder, &folder->reference);
        for (size_t k = 0; k < folder->variants.count; k++) {
            if (folder->variants.items[k].is_selected) {
                check_syntax(lab, folder, &folder->variants.items[k]);
            }
        }
    }
}
