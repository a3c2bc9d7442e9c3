// Each folder on the way to a named path is made again, with a link for each of its other entries.
// So "../include/tile.cuh" leads to the changed file, and all else leads back to the project.
#include "compile/overlay.h"

#include "base/file.h"
#include "base/map.h"
#include "base/process.h"
#include "compile/scratch.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const PATH_FLAGS[] = {"-isystem",      "--system-include", "-include",
                                         "--pre-include", "--include-path",   "-I"};

typedef struct {
    ww_arena *arena;
    const char *prefix;
    ww_map made; // files and folders, by their own paths
    ww_strings folders;
} mirror;

static void note_folders(mirror *copy, const char *folder) {
    for (; strlen(folder) > 1 && !ww_map_get(&copy->made, ww_slice_of(folder));
         folder = ww_path_folder(copy->arena, folder)) {
        ww_map_put(&copy->made, ww_slice_of(folder), copy);
        WW_PUSH(copy->arena, copy->folders, folder);
    }
}

// A folder such as /tmp is no part of a project, and may be huge.
static bool is_public(const char *folder) {
    struct stat status;
    return stat(folder, &status) == 0 && status.st_mode & S_ISVTX;
}

static void link_entries(const mirror *copy, const char *folder) {
    ww_strings entries = ww_folder_list(copy->arena, folder);
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = entries.items[i], *target = ww_path_resolve(copy->arena, path);
        if (target && !ww_map_get(&copy->made, ww_slice_of(path))) {
            const char *prefix = ww_map_get(&copy->made, ww_slice_of(target)) ? copy->prefix : "";
            // One that cannot be made is missed by the compiler, if at all.
            (void)!symlink(ww_string_format(copy->arena, "%s%s", prefix, target),
                           ww_string_format(copy->arena, "%s%s", copy->prefix, path));
        }
    }
}

const char *ww_overlay_create(ww_arena *arena, ww_overlay_files files, ww_strings others,
                              ww_error *error) {
    mirror copy = {arena, ww_scratch_folder(arena, error), .made = {.arena = arena}};
    if (!copy.prefix) {
        return NULL;
    }
    ww_map is_needed = {.arena = arena};
    for (size_t i = 0; i < files.count + others.count; i++) {
        const char *path = ww_path_resolve_or_keep(
            arena, i < files.count ? files.items[i].path : others.items[i - files.count]);
        const char *folder = ww_path_is_folder(path) ? path : ww_path_folder(arena, path);
        ww_map_put(&is_needed, ww_slice_of(folder), &copy);
        note_folders(&copy, folder);
    }
    for (size_t i = 0; i < copy.folders.count; i++) {
        if (!ww_folder_create(arena,
                              ww_string_format(arena, "%s%s", copy.prefix, copy.folders.items[i]),
                              error)) {
            return NULL;
        }
    }
    // Before any link exists, so that nothing is written through one.
    for (size_t i = 0; i < files.count; i++) {
        if (!files.items[i].content.data) {
            continue;
        }
        const char *path = ww_path_resolve_or_keep(arena, files.items[i].path);
        ww_map_put(&copy.made, ww_slice_of(path), &copy);
        if (!ww_file_write(arena, ww_string_format(arena, "%s%s", copy.prefix, path),
                           files.items[i].content, error)) {
            return NULL;
        }
    }
    for (size_t i = 0; i < copy.folders.count; i++) {
        const char *folder = copy.folders.items[i];
        if (!is_public(folder) || ww_map_get(&is_needed, ww_slice_of(folder))) {
            link_entries(&copy, folder);
        }
    }
    return copy.prefix;
}

const char *ww_overlay_path(ww_arena *arena, const char *prefix, const char *path) {
    const char *moved =
        ww_string_format(arena, "%s%s", prefix, ww_path_resolve_or_keep(arena, path));
    return access(moved, F_OK) == 0 ? moved : path;
}

// The length of the name that `word` starts with, if it is a flag that takes a path, with any '='.
static size_t path_flag_length(const char *word) {
    for (size_t i = 0; i < WW_COUNT(PATH_FLAGS); i++) {
        size_t length = strlen(PATH_FLAGS[i]);
        if (strncmp(word, PATH_FLAGS[i], length) == 0) {
            return length + (word[length] == '=');
        }
    }
    return 0;
}

// Where the path starts in the flag at `index`, or NULL.
static const char *path_in(ww_strings flags, size_t index) {
    const char *word = flags.items[index], *before = index > 0 ? flags.items[index - 1] : NULL;
    size_t length = path_flag_length(word);
    bool follows_name = before && *before && path_flag_length(before) == strlen(before);
    return follows_name ? word : length > 0 && word[length] ? word + length : NULL;
}

ww_strings ww_overlay_flags(ww_arena *arena, const char *prefix, ww_strings flags) {
    ww_strings moved = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *word = flags.items[i], *path = path_in(flags, i);
        WW_PUSH(arena, moved,
                path ? ww_string_format(arena, "%.*s%s", (int)(path - word), word,
                                        ww_overlay_path(arena, prefix, path))
                     : word);
    }
    return moved;
}

ww_strings ww_flags_paths(ww_arena *arena, ww_strings flags) {
    ww_strings paths = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *path = path_in(flags, i);
        path = path ? ww_path_resolve(arena, path) : NULL;
        if (path) {
            WW_PUSH(arena, paths, path);
        }
    }
    return paths;
}
