// `warpwise lab`: the compile, test, bench loop for folders of kernel variants.
#include "base/process.h"
#include "cli/command.h"
#include "cli/compiler.h"
#include "cli/interruption.h"
#include "lab/commands.h"
#include "lab/create.h"
#include "lab/folder.h"
#include "lab/report.h"
#include "lab/show.h"
#include "render/json_document.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum {
    OPTION_JSON = 256,
    OPTION_FORMAT,
    OPTION_VARIANT,
    OPTION_CASE,
    OPTION_SANITIZE,
    OPTION_SEED,
    OPTION_TIMEOUT,
    OPTION_BUDGET,
    OPTION_GPU,
    OPTION_TEMPLATE,
};

enum {
    DEFAULT_TIMEOUT_S = 60,
    MAX_TIMEOUT_S = 86400,
    DEFAULT_BUDGET_MS = 100,
    MAX_BUDGET_MS = 1000000,
    MAX_SEED = 999999999,
};

typedef struct {
    const char *format, *seed, *timeout, *budget, *template_name;
    bool sanitizes;
    ww_compiler_flags compiler;
    char **words; // the command, and then the folders
    int word_count;
    ww_lab lab;
    ww_error error;
    int status;
} lab_job;

static const struct argp_option OPTIONS[] = {
    {"variant", OPTION_VARIANT, "REGEX", 0, "Only the variants whose name matches", 1},
    {"case", OPTION_CASE, "REGEX", 0, "Only the cases whose name matches", 0},
    {"sanitize", OPTION_SANITIZE, 0, 0, "For test: run compute-sanitizer too", 0},
    {"seed", OPTION_SEED, "N", 0, "Repeat the inputs and random sizes of an earlier run", 0},
    {"timeout", OPTION_TIMEOUT, "SECONDS", 0, "For one variant on one case; 60 by default", 0},
    {"budget", OPTION_BUDGET, "MS", 0,
     "For bench: stop repeating after about this long; 100 by default", 0},
    {"gpu", OPTION_GPU, "NAME", 0, "Compile and diagnose for this GPU, where there is none", 0},
    {"template", OPTION_TEMPLATE, "NAME", 0,
     "For new: cuda (the default), torch, extension, triton or cutlass", 0},
    {0, 0, 0, 0, "Output:", 4},
    {"format", OPTION_FORMAT, "FORMAT", 0, "text (the default) or json", 0},
    {"json", OPTION_JSON, 0, 0, "The same as --format json", 0},
    {0},
};

static const char HELP[] =
    "Compile, test and time the variants of a kernel. A KERNEL is a folder, a name in kernels/ or "
    "a "
    "folder of such folders; by default it is the current one.\n\n"
    "  new      Make a working folder, in which each cuda/*.cu file is a variant\n"
    "  build    Compile what has changed, and run nothing\n"
    "  test     Check each variant against the reference, on fresh random inputs\n"
    "  bench    Test, and time what passed, with a cold L2 cache\n"
    "  profile  Diagnose each variant from its hardware counters\n"
    "  report   Refresh the measured parts of the folder's README.md"
    "\vExamples:\n"
    "  warpwise lab new saxpy\n"
    "  cp saxpy/cuda/naive.cu saxpy/cuda/vectorized.cu\n"
    "  warpwise lab test saxpy --sanitize\n"
    "  warpwise lab bench saxpy\n"
    "  warpwise lab report saxpy\n\n"
    "Exit status: 0 done; 1 a variant does not compile, is wrong or fails; 2 wrong usage or an "
    "unreadable folder; 3 nvcc, PyTorch or the GPU is missing. Without a GPU, all is compiled and "
    "diagnosed from its source.";

// NOLINTNEXTLINE(readability-non-const-parameter): argp sets the signature
static error_t parse_option(int key, char *value, struct argp_state *state) {
    lab_job *job = state->input;
    const char **texts[] = {
        [OPTION_FORMAT - OPTION_JSON] = &job->format,
        [OPTION_VARIANT - OPTION_JSON] = &job->lab.options.variants,
        [OPTION_CASE - OPTION_JSON] = &job->lab.options.cases,
        [OPTION_SEED - OPTION_JSON] = &job->seed,
        [OPTION_TIMEOUT - OPTION_JSON] = &job->timeout,
        [OPTION_BUDGET - OPTION_JSON] = &job->budget,
        [OPTION_GPU - OPTION_JSON] = &job->lab.options.gpu,
        [OPTION_TEMPLATE - OPTION_JSON] = &job->template_name,
    };
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &job->compiler;
    } else if (key == ARGP_KEY_ARGS) {
        job->words = state->argv + state->next;
        job->word_count = state->argc - state->next;
    } else if (key == OPTION_JSON) {
        job->format = "json";
    } else if (key == OPTION_SANITIZE) {
        job->sanitizes = true;
    } else if (key > OPTION_JSON && key <= OPTION_TEMPLATE) {
        *texts[key - OPTION_JSON] = value;
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static bool is(const char *word, const char *wanted) {
    return strcmp(word, wanted) == 0;
}

static void resume_signals(const ww_interruption *interruption) {
    ww_interruption_end();
    if (interruption->count > 0) {
        (void)raise(interruption->signal);
    }
}

// Leaves `*value` as it is without a `text`.
static bool read_whole(lab_job *job, const char *flag, const char *text, long least, long most,
                       long *value) {
    char *end = NULL;
    *value = text ? strtol(text, &end, 10) : *value;
    return !text || (end != text && *end == '\0' && *value >= least && *value <= most) ||
           ww_fail(&job->error, WW_ERROR_USAGE,
                   "%s takes a whole number from %ld to %ld, not '%.100s'.", flag, least, most,
                   text);
}

// Likewise, for a time.
static bool read_span(lab_job *job, const char *flag, const char *text, int most, double *value) {
    char *end = NULL;
    *value = text ? strtod(text, &end) : *value;
    return !text || (*end == '\0' && *value > 0 && *value <= most) ||
           ww_fail(&job->error, WW_ERROR_USAGE,
                   "%s takes a number above 0 and up to %d, not '%.100s'.", flag, most, text);
}

static bool check_usage(lab_job *job) {
    static const char *const commands[] = {"new", "build", "test", "bench", "profile", "report"};
    const char *command = job->word_count > 0 ? job->words[0] : "";
    bool is_known = false;
    for (size_t i = 0; i < WW_COUNT(commands); i++) {
        is_known |= is(command, commands[i]);
    }
    const char *fault =
        !is_known ? "lab needs one of new, build, test, bench, profile and report, as in `warpwise "
                    "lab new saxpy`."
        : !is(job->format, "text") && !is(job->format, "json")
            ? "lab has the formats text and json."
        : job->sanitizes && !is(command, "test")    ? "--sanitize goes with `lab test`."
        : job->template_name && !is(command, "new") ? "--template goes with `lab new`."
        : is(command, "new") && job->word_count != 2
            ? "lab new takes one name, as in `warpwise lab new saxpy`."
            : NULL;
    return !fault || ww_fail(&job->error, WW_ERROR_USAGE, "%s", fault);
}

static bool read_options(lab_job *job) {
    ww_lab_options *options = &job->lab.options;
    unsigned fresh = 0;
    (void)!getrandom(&fresh, sizeof fresh, 0);
    long seed = fresh % MAX_SEED;
    double timeout_s = DEFAULT_TIMEOUT_S, budget_ms = DEFAULT_BUDGET_MS;
    bool is_read = read_whole(job, "--seed", job->seed, 0, MAX_SEED, &seed) &&
                   read_span(job, "--timeout", job->timeout, MAX_TIMEOUT_S, &timeout_s) &&
                   read_span(job, "--budget", job->budget, MAX_BUDGET_MS, &budget_ms);
    options->seed = (uint64_t)seed;
    options->timeout_s = is_read ? (int)ceil(timeout_s) : 0; // the runner's alarm takes seconds
    options->budget_ns = 1e6 * budget_ms;
    options->progress = ww_command_show_progress;
    options->defer_signals = ww_interruption_begin;
    options->resume_signals = resume_signals;
    for (int i = 0; is_read && i < job->compiler.count; i++) {
        is_read =
            ww_compile_option_set(job->lab.arena, &options->compile, job->compiler.items[i].name,
                                  job->compiler.items[i].value, &job->error);
    }
    return is_read;
}

// The words of a compiler or of a variant, made safe for a terminal.
static void show_log(ww_arena *arena, const char *log) {
    for (ww_slice rest = ww_slice_of(log ? log : ""), line; ww_slice_split(&rest, '\n', &line);) {
        (void)fprintf(stderr, "%s\n", ww_string_from(arena, line));
    }
}

static void show_messages(const ww_lab *lab) {
    for (size_t i = 0; i < lab->folders.count; i++) {
        const ww_lab_folder *folder = &lab->folders.items[i];
        show_log(lab->arena, folder->reference.log);
        for (size_t k = 0; k < folder->variants.count; k++) {
            show_log(lab->arena, folder->variants.items[k].log);
        }
    }
    show_log(lab->arena, lab->printed);
    for (size_t i = 0; i < lab->warnings.count; i++) {
        (void)fprintf(stderr, "warpwise: warning: %s\n", lab->warnings.items[i]);
    }
}

static json_t *perform(lab_job *job, ww_buffer *text) {
    ww_lab *lab = &job->lab;
    const char *command = job->words[0];
    json_t *document = ww_lab_perform(lab, command, job->sanitizes);
    if (!document) {
        return NULL;
    }
    ww_text_style style = {ww_command_width(), ww_command_wants_colour()};
    ww_lab_show(text, document, style);
    job->status = ww_lab_has_passed(lab) ? WW_EXIT_DONE : WW_EXIT_FAILED;
    const char *message = !lab->gpu && !is(command, "build")
                              ? ww_string_format(lab->arena, "Nothing ran: %s", lab->absence)
                              : lab->lack;
    if (message) {
        ww_buffer_printf(text, "\n");
        ww_prose_write(text, message, 0, style);
        (void)json_object_set_new(
            document, "error",
            json_pack("{ss ss}", "code", ww_error_code_name(WW_ERROR_MISSING), "message", message));
        job->status = job->status == WW_EXIT_DONE ? WW_EXIT_MISSING : job->status;
    }
    return document;
}

static bool open_folders(lab_job *job) {
    bool is_open = job->word_count > 1 || ww_lab_open(&job->lab, ".");
    for (int i = 1; is_open && i < job->word_count; i++) {
        is_open = ww_lab_open(&job->lab, job->words[i]);
    }
    return is_open;
}

static json_t *create(lab_job *job, ww_buffer *text) {
    ww_arena *arena = job->lab.arena;
    ww_strings files = {0}, next = {0};
    if (!ww_lab_create(&job->lab, job->words[1], job->template_name, &files)) {
        return NULL;
    }
    for (size_t i = 0; i < files.count; i++) {
        files.items[i] = ww_string_from(arena, ww_slice_of(files.items[i]));
        ww_buffer_printf(text, "%s\n", files.items[i]);
    }
    const char *name = job->words[1];
    ww_strings_add(arena, &next, "warpwise", "lab", "test",
                   name[0] == '-' ? ww_string_format(arena, "./%s", name) : name, NULL);
    ww_buffer_printf(text, "\nNext: %s\n", ww_command_text(arena, next));
    return ww_lab_keep(arena, json_pack("{si ss so}", "schema", WW_LAB_SCHEMA, "command", "new",
                                        "files", ww_json_strings(files.items, files.count)));
}

static json_t *report(lab_job *job, ww_buffer *text) {
    json_t *document = ww_lab_report(&job->lab);
    ww_lab_show(text, document, (ww_text_style){ww_command_width(), ww_command_wants_colour()});
    return document;
}

static bool run_lab(void *context) {
    lab_job *job = context;
    if (!check_usage(job) || !read_options(job)) {
        return false;
    }
    ww_buffer text = {.arena = job->lab.arena};
    json_t *document = is(job->words[0], "new")      ? create(job, &text)
                       : !open_folders(job)          ? NULL
                       : is(job->words[0], "report") ? report(job, &text)
                                                     : perform(job, &text);
    show_messages(&job->lab);
    if (document && is(job->format, "json")) {
        text.size = 0;
        ww_json_write(&text, json_incref(document));
    }
    if (document) {
        (void)fwrite(text.data, 1, text.size, stdout); // main checks the stream
    }
    return document != NULL;
}

int ww_command_lab(int argc, char **argv) {
    static const struct argp_child children[] = {{&ww_compiler_parser, 0, NULL, 0}, {0}};
    static const struct argp parser = {
        OPTIONS, parse_option, "new NAME\nbuild|test|bench|profile|report [KERNEL...]",
        HELP,    children,     NULL,
        NULL};
    lab_job job = {.format = "text"};
    job.lab.error = &job.error;
    if (!ww_command_parse(&parser, argc, argv, &job)) {
        return WW_EXIT_BAD_INPUT;
    }
    int status = ww_command_run(run_lab, &job, &job.lab.arena, &job.error, is(job.format, "json"));
    return status != WW_EXIT_DONE ? status : job.status;
}
