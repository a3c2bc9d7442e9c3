// A variant's translation unit includes its file and then runner/adapter.cuh. So the user's paths
// stand in no command line, which nvcc would hand to a shell.
#include "lab/build.h"

#include "compile/nvcc.h"
#include "compile/recipe.h"
#include "compile/source.h"
#include "lab/cache.h"
#include "lab/extension.h"
#include "lab/folder.h"
#include "lab/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char FLAGS_COMMENT[] = "// nvcc-flags:";
static const char *const CUTLASS_VARIABLES[] = {"CUTLASS_PATH", "CUTLASS_DIR", "CUTLASS_HOME"};

typedef struct {
    ww_lab_unit unit;
    ww_lab_folder *folder;
    ww_lab_variant *variant;
} part;

typedef struct {
    ww_lab_folder *folder;
    ww_lab_unit *objects; // of ext.cpp, and then of each bound source
    ww_lab_unit library;
} extension;

typedef struct {
    ww_lab *lab;
    WW_LIST(extension *) extensions;
    WW_LIST(part *) parts;
    WW_LIST(ww_lab_unit *) units;
} builder;

// The environment variable that a folder of `include` starts with, or NULL.
static const char *variable_of(ww_arena *arena, const char *path) {
    return path[0] == '$' ? ww_string_from(arena, ww_formula_name(ww_slice_of(path + 1))) : NULL;
}

static void warn_of_variables(ww_lab *lab, const ww_lab_folder *folder) {
    for (size_t i = 0; i < folder->problem.includes.count; i++) {
        const char *path = folder->problem.includes.items[i];
        const char *name = variable_of(lab->arena, path);
        if (name && !getenv(name)) {
            ww_lab_warn(lab, "%s: the include folder %s is left out, since %s%s.",
                        ww_lab_path(lab->arena, folder, "cases.ini"), path, name,
                        *name ? " is not set" : "a variable is to be written as $NAME");
        }
    }
}

static bool add_include(ww_lab *lab, const ww_lab_folder *folder, const char *path,
                        ww_strings *flags) {
    const char *name = variable_of(lab->arena, path);
    if (name) {
        const char *value = getenv(name);
        if (!value) {
            return true; // the headers may be found without it
        }
        path = ww_string_format(lab->arena, "%s%s", value, path + 1 + strlen(name));
    }
    path = path[0] == '/' ? path : ww_string_format(lab->arena, "%s/%s", folder->root, path);
    WW_PUSH(lab->arena, *flags, ww_string_format(lab->arena, "-I%s", path));
    return !strpbrk(path, WW_NVCC_SPECIAL_CHARACTERS) ||
           ww_fail(lab->error, WW_ERROR_USAGE,
                   "%s: nvcc hands paths to a shell, so they may hold none of %s. Rename it.", path,
                   WW_NVCC_SPECIAL_CHARACTERS);
}

static bool add_cutlass(ww_lab *lab, const ww_lab_folder *folder, ww_strings *flags) {
    bool is_added = true;
    WW_PUSH(lab->arena, *flags, "--expt-relaxed-constexpr");
    for (size_t i = 0; is_added && i < WW_COUNT(CUTLASS_VARIABLES); i++) {
        const char *name = CUTLASS_VARIABLES[i];
        is_added =
            add_include(lab, folder, ww_string_format(lab->arena, "$%s/include", name), flags) &&
            add_include(lab, folder, ww_string_format(lab->arena, "$%s/tools/util/include", name),
                        flags);
    }
    return is_added;
}

// The cache is the same wherever the command is given, so it must not see a relative folder.
static const char *anchored(ww_arena *arena, const char *flag) {
    const char *path = strncmp(flag, "-I", 2) == 0 ? ww_path_resolve(arena, flag + 2) : NULL;
    return path ? ww_string_format(arena, "-I%s", path) : flag;
}

// The folder's own lab.cuh comes before the built-in one, for the files outside of cuda/ too.
static bool add_shared_header(ww_lab *lab, const ww_lab_folder *folder, ww_strings *flags) {
    ww_arena *arena = lab->arena;
    const char *own = ww_string_format(arena, "%s/%s", folder->root, WW_LAB_HEADER_FILE);
    const char *within = folder->header_hash ? ww_lab_cache_forward(lab, own) : lab->support;
    if (within) {
        WW_PUSH(arena, *flags, ww_string_format(arena, "-I%s", within));
    }
    return within != NULL;
}

bool ww_lab_source_flags(ww_lab *lab, const ww_lab_folder *folder, const char *file,
                         ww_strings *flags) {
    ww_arena *arena = lab->arena;
    const ww_lab_problem *problem = &folder->problem;
    bool is_valid =
        !ww_slice_starts_with(ww_slice_of(file), "cutlass/") || add_cutlass(lab, folder, flags);
    ww_strings_add_all(arena, flags, problem->flags);
    ww_slice text = ww_lab_read(arena, ww_lab_path(arena, folder, file));
    text = ww_slice_skip(text, ww_slice_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
    for (ww_slice line; is_valid && ww_slice_split(&text, '\n', &line);) {
        if (ww_slice_starts_with(line, FLAGS_COMMENT)) {
            const char *own = ww_string_from(arena, ww_slice_skip(line, strlen(FLAGS_COMMENT)));
            is_valid = ww_flags_split(arena, own, flags, lab->error);
        }
    }
    for (size_t i = 0; i < lab->options.compile.flags.count; i++) {
        WW_PUSH(arena, *flags, anchored(arena, lab->options.compile.flags.items[i]));
    }
    for (size_t i = 0; is_valid && i < problem->includes.count; i++) {
        is_valid = add_include(lab, folder, problem->includes.items[i], flags);
    }
    WW_PUSH(arena, *flags, ww_string_format(arena, "-DLAB_ARCHITECTURE=%d", lab->architecture));
    return is_valid && add_shared_header(lab, folder, flags);
}

static void add_code_flags(ww_lab *lab, const char *target, ww_strings *flags) {
    ww_arena *arena = lab->arena;
    const char *number = target + strlen("sm_");
    if (!ww_flags_have(*flags, "-std") && !ww_flags_have(*flags, "--std")) {
        WW_PUSH(arena, *flags, "-std=c++17");
    }
    if (!ww_flags_have(*flags, "-O") && !ww_flags_have(*flags, "--optimize")) {
        WW_PUSH(arena, *flags, "-O3");
    }
    ww_strings_add(arena, flags, "-Xcompiler=-fPIC,-fvisibility=hidden",
                   ww_string_format(arena, "-gencode=arch=compute_%s,code=[sm_%s,compute_%s]",
                                    number, number, number),
                   NULL);
}

// The toolkit's libraries that the file or its own headers include.
static void add_libraries(ww_lab *lab, const char *path, ww_strings *flags) {
    ww_strings command = {0};
    ww_error unread; // which the compiler will report
    ww_nvcc_program_command(lab->arena, ww_lab_with_headers(lab->arena, path), (ww_strings){0}, "",
                            &command, &unread);
    for (size_t i = 1; i < command.count; i++) {
        if (strncmp(command.items[i], "-lcu", 4) == 0) {
            WW_PUSH(lab->arena, *flags, command.items[i]);
        }
    }
}

static void add_link_flags(ww_lab *lab, ww_strings *flags) {
    ww_arena *arena = lab->arena;
    const char *real = ww_path_resolve(arena, lab->nvcc);
    const char *toolkit = ww_path_folder(arena, ww_path_folder(arena, real ? real : lab->nvcc));
    ww_strings_add(arena, flags, "-shared",
                   ww_string_format(arena, "-Xlinker=-rpath,%s/lib64:%s/lib", toolkit, toolkit),
                   NULL);
}

static bool is_debug(ww_strings flags) {
    return ww_flags_have(flags, "-G") || ww_flags_have(flags, "--device-debug");
}

static bool add_compile_flags(ww_lab *lab, const ww_lab_folder *folder, const char *file,
                              ww_strings *flags) {
    if (!ww_lab_source_flags(lab, folder, file, flags)) {
        return false;
    }
    if (!is_debug(*flags)) {
        WW_PUSH(lab->arena, *flags, "-lineinfo");
    }
    add_code_flags(lab, lab->target, flags);
    return true;
}

// In capitals for a buffer that is written.
static const char *type_letters(ww_arena *arena, const ww_lab_problem *problem, bool widens,
                                bool writes_all) {
    char *letters = WW_NEW_ARRAY(arena, char, problem->buffers.count + 1);
    for (size_t i = 0; i < problem->buffers.count; i++) {
        const ww_lab_buffer *buffer = &problem->buffers.items[i];
        int letter = widens && buffer->is_written ? 'd' : buffer->type->letter;
        letters[i] = (char)(buffer->is_written || writes_all ? toupper(letter) : letter);
    }
    return letters;
}

static const char *unit_text(ww_lab *lab, const ww_lab_folder *folder,
                             const ww_lab_variant *variant) {
    ww_arena *arena = lab->arena;
    const ww_lab_problem *problem = &folder->problem;
    bool is_reference = variant == &folder->reference;
    ww_buffer text = {.arena = arena};
    ww_buffer_printf(&text, "#include \"%s\"\n#define WW_LAB_BUFFERS \"%s\"\n", variant->loaded,
                     type_letters(arena, problem, is_reference, false));
    ww_buffer_printf(&text, "#define WW_LAB_SIZE_COUNT %zu\n#define WW_LAB_WANTED \"%s\"\n",
                     problem->size_names.count, ww_lab_declaration(arena, folder, variant));
    if (is_reference) {
        ww_buffer_printf(&text, "#define WW_LAB_PREPARED \"%s\"\n",
                         type_letters(arena, problem, false, true));
    }
    if (is_reference && ww_lab_declares(ww_lab_read(arena, variant->loaded), "prepare")) {
        ww_buffer_printf(&text, "#define WW_LAB_HAS_PREPARE\n");
    }
    ww_buffer_printf(&text, "#include \"%s/runner/adapter.cuh\"\n", lab->support);
    ww_lab_write_assertions(folder, &text);
    return text.data;
}

static bool add_part(builder *work, ww_lab_folder *folder, ww_lab_variant *variant) {
    ww_lab *lab = work->lab;
    if (variant->kind != WW_LAB_CUDA && variant->kind != WW_LAB_HOST) {
        return true;
    }
    part *added = WW_NEW(lab->arena, part);
    *added = (part){{unit_text(lab, folder, variant), .ending = ".so"}, folder, variant};
    ww_strings *flags = &added->unit.flags;
    if (!add_compile_flags(lab, folder, variant->file, flags)) {
        return false;
    }
    variant->is_debug_build = is_debug(*flags);
    add_libraries(lab, variant->loaded, flags);
    add_link_flags(lab, flags);
    WW_PUSH(lab->arena, *flags, "-Xlinker=-z,defs");
    WW_PUSH(lab->arena, work->parts, added);
    WW_PUSH(lab->arena, work->units, &added->unit);
    return true;
}

static bool is_bound(const ww_lab_variant *variant) {
    return variant->kind == WW_LAB_EXTENSION && variant->is_selected &&
           variant->overall.verdict == WW_LAB_NOT_RUN;
}

// Its files are compiled one by one, since ext.cpp alone takes half a minute.
static bool add_extension(builder *work, ww_lab_folder *folder) {
    ww_lab *lab = work->lab;
    ww_arena *arena = lab->arena;
    extension *added = WW_NEW(arena, extension);
    *added = (extension){folder,
                         WW_NEW_ARRAY(arena, ww_lab_unit, folder->bound_sources.count + 1),
                         {.ending = ".so"}};
    ww_strings torch = {0};
    if (!ww_lab_extension_flags(lab, &torch, &added->library.flags)) {
        return ww_fail(lab->error, WW_ERROR_MISSING,
                       "the PyTorch of %s has no headers, which %s needs. Install it with pip.",
                       lab->python, ww_lab_path(arena, folder, WW_LAB_EXTENSION_FILE));
    }
    for (size_t i = 0; i <= folder->bound_sources.count; i++) {
        const char *file = i == 0 ? WW_LAB_EXTENSION_FILE : folder->bound_sources.items[i - 1];
        const char *path = ww_string_format(arena, "%s/%s", folder->root, file);
        ww_lab_unit *object = &added->objects[i];
        *object = (ww_lab_unit){ww_string_format(arena, "#include \"%s\"\n", path), .ending = ".o"};
        ww_strings_add(arena, &object->flags, "-c", "-x", i == 0 ? "c++" : "cu", NULL);
        ww_strings_add_all(arena, &object->flags, torch);
        if (!add_compile_flags(lab, folder, file, &object->flags)) {
            return false;
        }
        add_libraries(lab, path, &added->library.flags);
        WW_PUSH(arena, work->units, object);
    }
    add_link_flags(lab, &added->library.flags);
    WW_PUSH(arena, work->extensions, added);
    return true;
}

// Of the user's flags, it takes only those that choose the host compiler.
static ww_lab_unit *add_support(builder *work, const char *name, const char *ending) {
    ww_lab *lab = work->lab;
    ww_lab_unit *unit = WW_NEW(lab->arena, ww_lab_unit);
    unit->text = ww_string_format(lab->arena, "#include \"%s/runner/%s.cu\"\n", lab->support, name);
    unit->ending = ending;
    ww_strings given = lab->options.compile.flags;
    for (size_t i = 0; i < given.count; i++) {
        bool is_value = i > 0 && (strcmp(given.items[i - 1], "-ccbin") == 0 ||
                                  strcmp(given.items[i - 1], "--compiler-bindir") == 0);
        if (is_value || strstr(given.items[i], "-ccbin") ||
            strstr(given.items[i], "-compiler-bindir") ||
            strstr(given.items[i], "-allow-unsupported-compiler")) {
            WW_PUSH(lab->arena, unit->flags, given.items[i]);
        }
    }
    if (*ending) {
        int capability = lab->gpu->device.facts.compute_capability;
        ww_strings_add(lab->arena, &unit->flags, "-O1", "-shared", NULL);
        add_code_flags(lab, ww_string_format(lab->arena, "sm_%d", capability), &unit->flags);
    } else {
        ww_strings_add(lab->arena, &unit->flags, "-x", "c++", "-cudart=none", NULL);
    }
    WW_PUSH(lab->arena, unit->flags, "-ldl");
    WW_PUSH(lab->arena, work->units, unit);
    return unit;
}

static const char *first_error(ww_arena *arena, const char *log) {
    ww_slice rest = ww_slice_of(log), line;
    while (ww_slice_split(&rest, '\n', &line)) {
        if (ww_slice_find(line, "error") || ww_slice_find(line, "fatal") ||
            ww_slice_find(line, "undefined reference")) {
            return ww_string_from(arena, ww_slice_trim(line));
        }
    }
    return "nvcc failed";
}

// Paths within the folder are shown as the user would write them.
static const char *shorten_paths(ww_arena *arena, const ww_lab_folder *folder, const char *log) {
    const char *root = ww_string_format(arena, "%s/", folder->root);
    ww_buffer text = {.arena = arena};
    for (const char *found; (found = strstr(log, root)); log = found + strlen(root)) {
        ww_buffer_printf(&text, "%.*s%s", (int)(found - log), log, ww_lab_path(arena, folder, ""));
    }
    ww_buffer_printf(&text, "%s", log);
    return text.data;
}

// What to do about a header that the compiler has not found, or "".
static const char *cure_of(const char *error) {
    if (!strstr(error, ": No such file")) {
        return "";
    }
    return strstr(error, "error: cutlass/") || strstr(error, "error: cute/")
               ? ". Set CUTLASS_PATH to a copy of CUTLASS, or pass its include folder with -I"
               : ". Name its folder with -I, or with `include` in cases.ini";
}

static void take_result(ww_lab *lab, const part *built) {
    ww_lab_variant *variant = built->variant;
    const char *log = built->unit.log;
    variant->was_compiled = log != NULL;
    variant->log = log && *log ? shorten_paths(lab->arena, built->folder, log) : NULL;
    if (built->unit.product) {
        variant->loaded = built->unit.product;
        return;
    }
    log = variant->log ? variant->log : "";
    const char *reason = first_error(lab->arena, log);
    if (strstr(reason, "/runner/adapter.cuh")) {
        variant->log = NULL;
        reason = strstr(reason, "prepare takes")
                     ? "prepare is to take the parameters of a variant's run, with no const"
                     : ww_lab_signature_fault(lab->arena, built->folder, variant, log);
    }
    variant->overall = (ww_lab_outcome){
        WW_LAB_FAILED, .reason = ww_string_format(lab->arena, "it does not compile: %s%s", reason,
                                                  cure_of(reason))};
}

static bool link_extension(ww_lab *lab, extension *built) {
    ww_lab_folder *folder = built->folder;
    ww_lab_unit *outcome = &built->library;
    for (size_t i = 0; i <= folder->bound_sources.count; i++) {
        WW_PUSH(lab->arena, built->library.inputs, built->objects[i].product);
        outcome = built->objects[i].product ? outcome : &built->objects[i];
    }
    if (outcome == &built->library && !ww_lab_cache_build(lab, &outcome, 1)) {
        return false;
    }
    bool is_first = true;
    for (size_t i = 0; i < folder->variants.count; i++) {
        ww_lab_variant *variant = &folder->variants.items[i];
        if (is_bound(variant)) {
            take_result(lab, &(part){*outcome, folder, variant});
            variant->loaded = ww_string_format(lab->arena, "%s#%s", variant->loaded,
                                               ww_path_base_name(variant->name));
            variant->log = is_first ? variant->log : NULL;
            is_first = false;
        }
    }
    return true;
}

static bool add_folder(builder *work, ww_lab_folder *folder) {
    bool is_used = false, has_extension = false;
    for (size_t i = 0; i < folder->variants.count; i++) {
        is_used |= folder->variants.items[i].is_selected;
        has_extension |= is_bound(&folder->variants.items[i]);
    }
    if (is_used) {
        warn_of_variables(work->lab, folder);
    }
    bool is_added = !has_extension || add_extension(work, folder);
    // The later variants tend to take longer, and so start first.
    for (size_t i = folder->variants.count; is_added && i-- > 0;) {
        ww_lab_variant *variant = &folder->variants.items[i];
        is_added = !variant->is_selected || add_part(work, folder, variant);
    }
    return is_added && (!is_used || add_part(work, folder, &folder->reference));
}

static bool check_support(ww_lab *lab, const ww_lab_unit *unit, const char **path) {
    *path = unit->product;
    return unit->product ||
           ww_fail(lab->error, WW_ERROR_MISSING,
                   "%s cannot build the lab's runner for this GPU: %s. `warpwise doctor` checks "
                   "the toolkit.",
                   lab->nvcc, first_error(lab->arena, unit->log));
}

bool ww_lab_build(ww_lab *lab) {
    builder work = {.lab = lab};
    if (!ww_lab_cache_open(lab)) {
        return false;
    }
    const ww_lab_unit *runner = lab->gpu ? add_support(&work, "runner", ".so") : NULL;
    const ww_lab_unit *launcher = lab->gpu ? add_support(&work, "launcher", "") : NULL;
    for (size_t i = 0; i < lab->folders.count; i++) {
        if (!add_folder(&work, &lab->folders.items[i])) {
            return false;
        }
    }
    if (!ww_lab_cache_build(lab, work.units.items, work.units.count)) {
        return false;
    }
    for (size_t i = 0; i < work.parts.count; i++) {
        take_result(lab, work.parts.items[i]);
    }
    for (size_t i = 0; i < work.extensions.count; i++) {
        if (!link_extension(lab, work.extensions.items[i])) {
            return false;
        }
    }
    return !runner || (check_support(lab, runner, &lab->runner) &&
                       check_support(lab, launcher, &lab->launcher));
}
