#include "lab/changes.h"

#include "lab/folder.h"

static const json_t *stored_variants(const json_t *run) {
    return json_object_get(ww_lab_first_folder(run), "variants");
}

const json_t *ww_lab_stored_variant(const json_t *run, const ww_lab_variant *variant) {
    return ww_lab_find(stored_variants(run), variant->name);
}

// Results that were stored without the hash show no change.
static bool differs(const json_t *stored, const char *key, const char *hash) {
    return hash && ww_lab_string(stored, key) && !ww_lab_is(stored, key, hash);
}

// A profile checks no output, but runs on the inputs that `prepare` makes.
static bool rests_on_reference(ww_arena *arena, const ww_lab_folder *folder, const json_t *run) {
    const char *path = ww_lab_path(arena, folder, folder->reference.file);
    return !ww_lab_is(run, "command", "profile") ||
           ww_slice_find(ww_lab_read(arena, path), "prepare");
}

static ww_strings changed_files(ww_arena *arena, const ww_lab_folder *folder, const json_t *run) {
    const json_t *stored = ww_lab_first_folder(run);
    ww_strings files = {0};
    if (differs(stored, "cases_hash", folder->cases_hash)) {
        WW_PUSH(arena, files, "cases.ini");
    }
    if (differs(json_object_get(stored, "reference"), "source_hash", folder->reference.hash) &&
        rests_on_reference(arena, folder, run)) {
        WW_PUSH(arena, files, folder->reference.file);
    }
    if (differs(stored, "header_hash", folder->header_hash)) {
        WW_PUSH(arena, files, WW_LAB_HEADER_FILE);
    }
    return files;
}

const json_t *ww_lab_current_variant(ww_arena *arena, const ww_lab_folder *folder,
                                     const json_t *run, const ww_lab_variant *variant) {
    const json_t *stored = ww_lab_stored_variant(run, variant);
    bool is_current = ww_lab_is(stored, "source_hash", variant->hash) &&
                      changed_files(arena, folder, run).count == 0;
    return is_current ? stored : NULL;
}

ww_strings ww_lab_stale(ww_arena *arena, const ww_lab_folder *folder, const json_t *run) {
    ww_strings names = {0};
    for (size_t i = 0; run && i < folder->variants.count; i++) {
        const ww_lab_variant *variant = &folder->variants.items[i];
        const json_t *stored = ww_lab_stored_variant(run, variant);
        // A library's kernels need no profile.
        bool is_wanted = stored || !variant->is_baseline || !ww_lab_is(run, "command", "profile");
        if (variant->file && is_wanted && !ww_lab_is(stored, "source_hash", variant->hash)) {
            WW_PUSH(arena, names, variant->name);
        }
    }
    ww_strings_add_all(arena, &names, changed_files(arena, folder, run));
    return names;
}

void ww_lab_add_removed(ww_arena *arena, const ww_lab_folder *folder, const json_t *run,
                        ww_strings *names) {
    for (size_t i = 0; i < json_array_size(stored_variants(run)); i++) {
        const char *name = ww_lab_string(json_array_get(stored_variants(run), i), "name");
        name = name ? ww_string_from(arena, ww_slice_of(name)) : NULL;
        if (name && !ww_lab_find_variant(folder, name) && !ww_strings_have(*names, name)) {
            WW_PUSH(arena, *names, name);
        }
    }
}
