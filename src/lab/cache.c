// A product is built under a name of this process and then renamed, so that runs side by side, or
// one that is interrupted, never leave half a file.
#include "lab/cache.h"

#include "base/clock.h"
#include "base/embedded.h"
#include "base/file.h"
#include "base/map.h"
#include "base/tools.h"
#include "compile/parallel.h"
#include "compile/scratch.h"
#include "compile/source.h"
#include "lab/folder.h"
#include "lab/hash.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char EMBEDDED[] = "data/lab/";
// CUTLASS kernels take minutes each.
static const double BUILD_TIMEOUT_S = 3600;
static const double KEEP_UNUSED_S = 14 * 24 * 3600;
static const char *const NVCC_VARIABLES[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                             "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"};

typedef struct {
    ww_lab *lab;
    const char *folder;
    ww_map hashes; // of files, by path
    struct timespec start;
} cache;

static bool write_if_different(ww_lab *lab, const char *path, ww_slice bytes) {
    return ww_slice_is_same(ww_lab_read(lab->arena, path), bytes) ||
           (ww_folder_create(lab->arena, ww_path_folder(lab->arena, path), lab->error) &&
            ww_file_write(lab->arena, path, bytes, lab->error));
}

static bool is_support(const ww_embedded_file *file) {
    return ww_slice_starts_with(ww_slice_of(file->path), "data/lab/runner/") ||
           strcmp(file->path, "data/lab/lab.cuh") == 0;
}

// A reference, which lies above cuda/, includes "cuda/lab.cuh".
static bool write_header(ww_lab *lab, const char *folder, ww_slice bytes) {
    return write_if_different(lab, ww_string_format(lab->arena, "%s/lab.cuh", folder), bytes) &&
           write_if_different(
               lab, ww_string_format(lab->arena, "%s/%s", folder, WW_LAB_HEADER_FILE), bytes);
}

static bool write_support(ww_lab *lab, const char *folder) {
    uint64_t hash = WW_HASH_START;
    for (const ww_embedded_file *file = ww_embedded_files; file->path; file++) {
        hash = is_support(file) ? ww_hash_add(hash, (ww_slice){file->data, file->size}) : hash;
    }
    lab->support = ww_string_format(lab->arena, "%s/%s", folder, ww_hash_text(lab->arena, hash));
    bool is_written = true;
    for (const ww_embedded_file *file = ww_embedded_files; is_written && file->path; file++) {
        const char *name = is_support(file) ? file->path + strlen(EMBEDDED) : NULL;
        ww_slice bytes = {file->data, file->size};
        if (name) {
            is_written =
                strchr(name, '/')
                    ? write_if_different(
                          lab, ww_string_format(lab->arena, "%s/%s", lab->support, name), bytes)
                    : write_header(lab, lab->support, bytes);
        }
    }
    return is_written;
}

bool ww_lab_cache_open(ww_lab *lab) {
    lab->nvcc = ww_tool_find(lab->arena, "nvcc");
    if (!lab->nvcc) {
        return ww_fail(lab->error, WW_ERROR_MISSING,
                       "nvcc was not found, and the lab needs it. Install the CUDA toolkit, or set "
                       "CUDA_HOME to it; `warpwise doctor` says more.");
    }
    const char *folder = ww_cache_path(lab->arena, "lab");
    if (folder && !strpbrk(folder, WW_NVCC_SPECIAL_CHARACTERS ",") && write_support(lab, folder)) {
        return true;
    }
    ww_lab_warn(lab, "builds cannot be kept in %s, so all is compiled anew. Set XDG_CACHE_HOME.",
                folder ? folder : "a home folder");
    folder = ww_scratch_folder(lab->arena, lab->error);
    return folder && write_support(lab, folder);
}

const char *ww_lab_cache_forward(ww_lab *lab, const char *header) {
    ww_arena *arena = lab->arena;
    ww_slice text = ww_slice_of(ww_string_format(arena, "#include \"%s\"\n", header));
    const char *folder = ww_string_format(arena, "%s/own-%s", lab->support,
                                          ww_hash_text(arena, ww_hash_add(WW_HASH_START, text)));
    return write_header(lab, folder, text) ? folder : NULL;
}

static const char *hash_of_file(cache *store, const char *path) {
    const char *hash = ww_map_get(&store->hashes, ww_slice_of(path));
    if (!hash) {
        ww_arena *arena = store->lab->arena;
        hash = ww_hash_text(arena, ww_hash_add(WW_HASH_START, ww_lab_read(arena, path)));
        ww_map_put(&store->hashes, ww_slice_of(path), (void *)hash);
    }
    return hash;
}

// The path of its files, without their endings.
static const char *stem_of(cache *store, const ww_lab_unit *unit) {
    ww_arena *arena = store->lab->arena;
    struct stat nvcc = {0};
    (void)stat(store->lab->nvcc, &nvcc);
    ww_strings parts = {0};
    ww_strings_add(
        arena, &parts, store->lab->nvcc, unit->text ? unit->text : "", unit->ending,
        ww_string_format(arena, "%lld %lld", (long long)nvcc.st_size, (long long)nvcc.st_mtime),
        NULL);
    ww_strings_add_all(arena, &parts, unit->inputs);
    ww_strings_add_all(arena, &parts, unit->flags);
    for (size_t i = 0; i < WW_COUNT(NVCC_VARIABLES); i++) {
        const char *value = getenv(NVCC_VARIABLES[i]);
        WW_PUSH(arena, parts, value ? value : "");
    }
    uint64_t hash = WW_HASH_START;
    for (size_t i = 0; i < parts.count; i++) {
        hash = ww_hash_add(hash, ww_slice_of(parts.items[i]));
    }
    return ww_string_format(arena, "%s/unit-%s", store->folder, ww_hash_text(arena, hash));
}

// Each line of the list is a hash, a blank and a path.
static bool is_current(cache *store, const char *stem, const char *product) {
    ww_arena *arena = store->lab->arena;
    const char *list_path = ww_string_format(arena, "%s.read", stem);
    ww_slice list = ww_lab_read(arena, list_path), path, hash;
    bool is_same = list.size > 0 && ww_path_is_file(product);
    while (is_same && ww_slice_split(&list, '\n', &path)) {
        is_same =
            ww_slice_split(&path, ' ', &hash) &&
            ww_slice_equals(hash, hash_of_file(store, ww_string_format(arena, "%.*s",
                                                                       (int)path.size, path.data)));
    }
    return is_same && utimensat(AT_FDCWD, product, NULL, 0) == 0 &&
           utimensat(AT_FDCWD, list_path, NULL, 0) == 0;
}

// The prerequisites of the one rule in a Makefile that nvcc has written.
static ww_strings read_prerequisites(ww_arena *arena, ww_slice rule) {
    ww_strings paths = {0};
    const char *colon = ww_slice_find(rule, ": ");
    ww_buffer path = {.arena = arena};
    for (size_t i = colon ? (size_t)(colon - rule.data) + 1 : rule.size; i <= rule.size; i++) {
        bool is_escape = i + 1 < rule.size && rule.data[i] == '\\';
        i += is_escape;
        if (i < rule.size && rule.data[i] != '\n' &&
            (is_escape || !isspace((unsigned char)rule.data[i]))) {
            ww_buffer_append(&path, (ww_slice){rule.data + i, 1});
        } else if (path.size > 0) {
            WW_PUSH(arena, paths, path.data);
            path = (ww_buffer){.arena = arena};
        }
    }
    return paths;
}

// A file that was saved while nvcc ran may not be the one that it read.
static bool is_settled(const cache *store, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && (status.st_ctim.tv_sec != store->start.tv_sec
                                            ? status.st_ctim.tv_sec < store->start.tv_sec
                                            : status.st_ctim.tv_nsec <= store->start.tv_nsec);
}

static bool write_list(cache *store, const char *stem, ww_strings paths) {
    ww_arena *arena = store->lab->arena;
    ww_buffer list = {.arena = arena};
    for (size_t i = 0; i < paths.count; i++) {
        // The unit's own text is in its name.
        if (ww_slice_starts_with(ww_slice_of(paths.items[i]), stem)) {
            continue;
        }
        if (!is_settled(store, paths.items[i])) {
            return true;
        }
        ww_buffer_printf(&list, "%s %s\n", hash_of_file(store, paths.items[i]), paths.items[i]);
    }
    return ww_file_write(arena, ww_string_format(arena, "%s.read", stem),
                         (ww_slice){list.data, list.size}, store->lab->error);
}

static const char *own_name(ww_arena *arena, const char *stem, const char *ending) {
    return ww_string_format(arena, "%s-%d%s", stem, (int)getpid(), ending);
}

static bool make_task(cache *store, const ww_lab_unit *unit, const char *stem, ww_task *task) {
    ww_arena *arena = store->lab->arena;
    ww_strings *words = &task->child.words;
    const char *source = ww_string_format(arena, "%s.cu", stem);
    task->child.input = WW_NO_INPUT;
    ww_strings_add(arena, words, store->lab->nvcc, "-o", own_name(arena, stem, unit->ending), NULL);
    if (unit->text) {
        ww_strings_add(arena, words, "-MMD", "-MF", own_name(arena, stem, ".d"), source, NULL);
    }
    ww_strings_add_all(arena, words, unit->inputs);
    ww_strings_add_all(arena, words, unit->flags);
    return !unit->text || write_if_different(store->lab, source, ww_slice_of(unit->text));
}

static bool finish(cache *store, ww_lab_unit *unit, const char *stem, const ww_task *task) {
    ww_arena *arena = store->lab->arena;
    if (!task->has_run) {
        *store->lab->error = task->error;
        return false;
    }
    const char *rule = own_name(arena, stem, ".d");
    ww_strings paths =
        unit->text ? read_prerequisites(arena, ww_lab_read(arena, rule)) : unit->inputs;
    (void)unlink(rule);
    (void)unlink(ww_string_format(arena, "%s.read", stem));
    unit->log = ww_string_format(arena, "%.*s%s", (int)task->output.size,
                                 task->output.size > 0 ? task->output.data : "",
                                 task->ending.timed_out ? "\nerror: nvcc took too long\n" : "");
    const char *made = own_name(arena, stem, unit->ending);
    if (task->ending.status != 0 || task->ending.was_interrupted ||
        rename(made, unit->product) != 0) {
        (void)unlink(made);
        unit->product = NULL;
    }
    return !unit->product || write_list(store, stem, paths);
}

static void remove_unused(cache *store) {
    ww_strings paths = ww_folder_list(store->lab->arena, store->folder);
    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;
        if (ww_slice_starts_with(ww_slice_of(ww_path_base_name(paths.items[i])), "unit-") &&
            lstat(paths.items[i], &status) == 0 &&
            difftime(store->start.tv_sec, status.st_mtime) > KEEP_UNUSED_S) {
            (void)unlink(paths.items[i]);
        }
    }
}

// What has been compiled when a signal comes is kept, before that ends the process.
static bool run_tasks(cache *store, ww_lab_unit *const *units, ww_task *tasks, size_t count) {
    const ww_lab_options *options = &store->lab->options;
    const ww_interruption *interruption = options->defer_signals();
    for (size_t i = 0; i < count; i++) {
        tasks[i].child.interruption = interruption;
    }
    ww_parallel_run(store->lab->arena, tasks, count, ww_now_s() + BUILD_TIMEOUT_S);
    bool is_built = true;
    for (size_t i = 0; i < count; i++) {
        is_built &= finish(store, units[i], stem_of(store, units[i]), &tasks[i]);
    }
    options->resume_signals(interruption);
    return is_built;
}

bool ww_lab_cache_build(ww_lab *lab, ww_lab_unit *const *units, size_t count) {
    ww_arena *arena = lab->arena;
    cache store = {lab, ww_path_folder(arena, lab->support), .hashes = {.arena = arena}};
    clock_gettime(CLOCK_REALTIME, &store.start);
    remove_unused(&store);
    ww_task *tasks = WW_NEW_ARRAY(arena, ww_task, count);
    ww_lab_unit **stale = WW_NEW_ARRAY(arena, ww_lab_unit *, count);
    size_t stale_count = 0;
    for (size_t i = 0; i < count; i++) {
        const char *stem = stem_of(&store, units[i]);
        units[i]->product = ww_string_format(arena, "%s%s", stem, units[i]->ending);
        if (!is_current(&store, stem, units[i]->product)) {
            if (!make_task(&store, units[i], stem, &tasks[stale_count])) {
                return false;
            }
            stale[stale_count++] = units[i];
        }
    }
    if (stale_count > 0) {
        ww_lab_tell(lab, "%s %zu file%s for %s", stale[0]->text ? "Compiling" : "Linking",
                    stale_count, stale_count == 1 ? "" : "s", lab->target);
    }
    return run_tasks(&store, stale, tasks, stale_count);
}
