// warpwise fix SOURCE.cu [OPTION...] -- PROGRAM [ARGUMENT...]
#include "fix/fix.h"

#include "base/file.h"
#include "cli/compiler.h"
#include "cli/extras.h"
#include "cli/interruption.h"
#include "cli/llm.h"
#include "cli/number.h"
#include "compile/source.h"
#include "job/group.h"
#include "render/fix.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    OPTION_KERNEL = 256,
    OPTION_TUNE,
    OPTION_ONLY,
    OPTION_EXACT,
    OPTION_TOLERANCE,
    OPTION_BUDGET,
    OPTION_TIMEOUT,
    OPTION_REAL_DATA,
    OPTION_STOP_EARLY,
    OPTION_APPLY,
    OPTION_PROPOSE_ONLY,
    OPTION_DIR,
    OPTION_ALL,
    OPTION_JSON,
    OPTION_FORMAT,
};

static const double DEFAULT_BUDGET_S = 300, MAX_SECONDS = 1e7;

static const struct argp_option OPTIONS[] = {
    {0, 0, 0, 0, "What to try:", 1},
    {"kernel", OPTION_KERNEL, "REGEX", 0,
     "Only kernels whose name matches; else those that hold the time", 0},
    {"tune", OPTION_TUNE, "NAME=A,B,C", 0,
     "Also these values of a macro, constant or template parameter", 0},
    {"only", OPTION_ONLY, "CHANGE,...", 0,
     "Only these changes, such as pad-shared or block-size; `tune` for --tune alone", 0},
    {"exact", OPTION_EXACT, 0, 0, "Nothing that changes rounding: results match bit for bit", 0},
    {"tolerance", OPTION_TOLERANCE, "SHARE", 0, "Let floats differ by this much, such as 1e-3", 0},
    {"budget", OPTION_BUDGET, "SECONDS", 0, "End the search after so long; else 300", 0},
    {"timeout", OPTION_TIMEOUT, "SECONDS", 0, "Stop each run of the program after so long", 0},
    {"real-data", OPTION_REAL_DATA, 0, 0,
     "Check on the program's own inputs alone, not on random ones too", 0},
    {"stop-early", OPTION_STOP_EARLY, 0, 0, "Kill each run after its last trial, wherever it is",
     0},
    {0, 0, 0, 0, "The result:", 2},
    {"apply", OPTION_APPLY, 0, 0, "Change the source files; else they are not touched", 0},
    {"propose-only", OPTION_PROPOSE_ONLY, 0, 0,
     "Run nothing: write candidates for `warpwise try DIR`", 0},
    {"dir", OPTION_DIR, "DIR", 0, "The new folder for --propose-only", 0},
    {"all", OPTION_ALL, 0, 0, "Show every finding, and every change that was skipped", 0},
    {"format", OPTION_FORMAT, "FORMAT", 0, "text, json, patch or html; else by the ending of -o",
     0},
    {"json", OPTION_JSON, 0, 0, "The same as --format json", 0},
    {"output", 'o', "FILE", 0, "Write it to this file", 0},
    {0},
};

static const char USAGE[] =
    "SOURCE.cu -- PROGRAM [ARGUMENT...]\nSOURCE.cu\nSOURCE.cu --propose-only --dir DIR";

static const char HELP[] =
    "Make a program's kernels faster, and hand back a patch that was checked and timed on its own "
    "launches.\n\nSOURCE is the .cu file or the header with the kernels. The program is not "
    "rebuilt. "
    "It is started several times, and may be stopped before its end. Without one, SOURCE is built "
    "and run.\v"
    "Examples:\n"
    "  warpwise fix blur.cu -o blur.patch -- ./blur\n"
    "  warpwise fix include/gemm.cuh --tune BM=64,128 --tune BK=8,16 --apply -- build/bench 4096\n"
    "  warpwise fix csrc/norm.cu --exact -- python train.py --steps 3\n\n"
    "Exit status: 0 done, whether anything gained or not; 2 wrong usage or unreadable input; 3 no "
    "GPU, CUPTI or nvcc.";

typedef struct {
    ww_arena *arena;
    int argc;
    char **argv;
    ww_fix_request request;
    ww_compiler_flags compiler;
    ww_strings sources;
    const char *kernel, *format, *output, *tolerance, *budget, *timeout;
    bool applies, proposes_only, shows_all, is_reported;
    ww_error error;
} arguments;

static void take_changes(arguments *given, const char *list) {
    for (ww_slice rest = ww_slice_of(list), id; ww_slice_split(&rest, ',', &id);) {
        WW_PUSH(given->arena, given->request.only, ww_string_from(given->arena, ww_slice_trim(id)));
    }
}

static error_t parse_option(int key, char *value, struct argp_state *state) {
    arguments *given = state->input;
    const char **const texts[] = {&given->kernel,  &given->tolerance,      &given->budget,
                                  &given->timeout, &given->request.folder, &given->format,
                                  &given->output};
    static const int text_keys[] = {OPTION_KERNEL,
                                    OPTION_TOLERANCE,
                                    OPTION_BUDGET,
                                    OPTION_TIMEOUT,
                                    OPTION_DIR,
                                    OPTION_FORMAT,
                                    'o'};
    for (size_t i = 0; i < WW_COUNT(texts); i++) {
        if (key == text_keys[i]) {
            *texts[i] = value;
            return 0;
        }
    }
    bool *const flags[] = {&given->request.is_exact,    &given->request.uses_real_data,
                           &given->request.stops_early, &given->applies,
                           &given->proposes_only,       &given->shows_all};
    static const int flag_keys[] = {OPTION_EXACT, OPTION_REAL_DATA,    OPTION_STOP_EARLY,
                                    OPTION_APPLY, OPTION_PROPOSE_ONLY, OPTION_ALL};
    for (size_t i = 0; i < WW_COUNT(flags); i++) {
        if (key == flag_keys[i]) {
            *flags[i] = true;
            return 0;
        }
    }
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &given->compiler;
        state->child_inputs[1] = &given->request.llm;
        return 0;
    case OPTION_TUNE:
        (void)(given->error.code ||
               ww_tunable_parse(given->arena, value, &given->request.tunables, &given->error));
        return 0;
    case OPTION_ONLY:
        take_changes(given, value);
        return 0;
    case OPTION_JSON:
        given->format = "json";
        return 0;
    case ARGP_KEY_ARG:
        ww_strings_add(given->arena,
                       state->quoted && state->next > state->quoted ? &given->request.command
                                                                    : &given->sources,
                       value, NULL);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool is_format(const arguments *given, const char *name) {
    return given->format && strcmp(given->format, name) == 0;
}

static bool has_ending(const char *path, const char *ending) {
    return path && ww_slice_ends_with(ww_slice_of(path), ending);
}

static const char *usage_fault(const arguments *given) {
    const ww_fix_request *request = &given->request;
    const char *source = request->source;
    return !source ? "fix needs the source and the program, as in `warpwise fix blur.cu -- ./blur`"
           : given->sources.count > 1  ? "fix takes one source file. The program follows after --"
           : isnan(request->budget_s)  ? "--budget takes a number of seconds above 0"
           : isnan(request->timeout_s) ? "--timeout takes a number of seconds above 0"
           : isnan(request->tolerance)
               ? "--tolerance takes a number above 0 and up to 1, such as 1e-3"
           : request->tolerance > 0 && request->is_exact
               ? "--exact leaves no room for a --tolerance"
           : given->proposes_only != (request->folder != NULL)
               ? "--propose-only and --dir DIR go together"
           : request->folder && !*request->folder ? "--dir takes the name of a folder"
           : given->proposes_only && (given->applies || is_format(given, "patch"))
               ? "--propose-only tries nothing, so there is no one patch to apply or to write"
           : !given->proposes_only && request->command.count == 0 && !has_ending(source, ".cu")
               ? "fix needs the program that launches the kernels, after --"
           : !*given->format ? "fix writes text, json, patch or html. Name one with --format, or "
                               "by the ending of -o's file"
                             : NULL;
}

// The one that is named, or else that -o's ending asks for. Empty if there is no such.
static const char *choose_format(const arguments *given) {
    static const char *const formats[][3] = {{"text", ".txt", ".log"},
                                             {"json", ".json", ".json"},
                                             {"patch", ".patch", ".diff"},
                                             {"html", ".html", ".htm"}};
    const char *name = given->output ? ww_path_base_name(given->output) : "";
    for (size_t i = 0; i < WW_COUNT(formats); i++) {
        if (given->format ? is_format(given, formats[i][0])
                          : !strchr(name, '.') || has_ending(name, formats[i][1]) ||
                                has_ending(name, formats[i][2])) {
            return formats[i][0];
        }
    }
    return "";
}

// Whatever can be found wrong is found before the program runs.
static bool check_arguments(arguments *given) {
    ww_fix_request *request = &given->request;
    request->source = given->sources.count > 0 ? given->sources.items[0] : NULL;
    request->budget_s =
        given->budget ? ww_option_number(given->budget, MAX_SECONDS) : DEFAULT_BUDGET_S;
    request->timeout_s = ww_option_number(given->timeout, MAX_SECONDS);
    bool is_zero = given->tolerance && strcmp(given->tolerance, "0") == 0;
    request->is_exact |= is_zero;
    request->tolerance = ww_option_number(is_zero ? NULL : given->tolerance, 1);
    given->format = choose_format(given);
    if (given->error.code || usage_fault(given)) {
        return !given->error.code &&
               ww_fail(&given->error, WW_ERROR_USAGE, "%s.", usage_fault(given));
    }
    if (given->output && !ww_path_is_folder(ww_path_folder(given->arena, given->output))) {
        return ww_fail(&given->error, WW_ERROR_IO, "%s: there is no such folder for -o.",
                       ww_path_folder(given->arena, given->output));
    }
    for (int i = 0; i < given->compiler.count; i++) {
        if (!ww_compile_option_set(given->arena, &request->compiler, given->compiler.items[i].name,
                                   given->compiler.items[i].value, &given->error)) {
            return false;
        }
    }
    ww_selection selection = {0};
    bool is_valid = !given->kernel || ww_selection_set_pattern(given->arena, &selection,
                                                               given->kernel, &given->error);
    request->pattern = selection.pattern;
    return is_valid && ww_llm_check_usage(given->arena, &request->llm, &given->error) &&
           ww_fix_check_changes(given->arena, request->only, &given->error) &&
           ww_output_spares(given->output, "-o", request->source, &given->error);
}

static ww_slice render(const arguments *given, const ww_fix_outcome *outcome, const char *format,
                       bool is_printed) {
    const ww_fix_report *report = &outcome->report;
    ww_fix_style style = {{ww_command_width(), is_printed && ww_command_wants_colour()},
                          given->shows_all,
                          is_printed && isatty(STDOUT_FILENO),
                          is_format(given, "patch") ? given->output : NULL};
    ww_buffer out = {.arena = given->arena};
    if (strcmp(format, "json") == 0) {
        ww_render_fix_json(report, &out);
    } else if (strcmp(format, "html") == 0) {
        ww_fix_render_html(outcome, given->shows_all, &out);
    } else if (strcmp(format, "patch") == 0) {
        ww_render_fix_patch(report, style, &out);
    } else {
        ww_render_fix_text(report, style, &out);
    }
    return (ww_slice){out.data, out.size};
}

static bool print(ww_slice text, ww_error *error) {
    return ((text.size == 0 || fwrite(text.data, text.size, 1, stdout) == 1) &&
            fflush(stdout) == 0) ||
           ww_fail(error, WW_ERROR_IO, "the result cannot be written to standard output.");
}

// The text is printed too beside a patch or a page, and in place of a file that cannot be written.
static bool deliver(arguments *given, const ww_fix_outcome *outcome) {
    ww_slice result = render(given, outcome, given->format, !given->output);
    if (!given->output) {
        return print(result, &given->error);
    }
    bool is_written = ww_file_write(given->arena, given->output, result, &given->error);
    if (!is_written || is_format(given, "patch") || is_format(given, "html")) {
        (void)print(render(given, outcome, "text", true), &(ww_error){0});
    }
    return is_written;
}

static bool fix(void *context) {
    static const struct argp_child children[] = {
        {&ww_compiler_parser, 0, NULL, 0}, {&ww_llm_parser, 0, NULL, 0}, {0}};
    static const struct argp parser = {OPTIONS, parse_option, USAGE, HELP, children, NULL, NULL};
    arguments *given = context;
    given->is_reported = !ww_command_parse_in_order(&parser, given->argc, given->argv, given);
    if (given->is_reported || !check_arguments(given)) {
        return false;
    }
    ww_fix_outcome outcome = {0};
    given->request.tell = ww_command_tell;
    given->request.interruption = ww_interruption_begin();
    bool is_done = ww_fix_run(given->arena, &given->request, &outcome, &given->error);
    bool is_wanted = is_done && given->applies && given->request.interruption->count == 0;
    bool is_applied = !is_wanted || ww_fix_apply(given->arena, &outcome, &given->error);
    ww_interruption_end();
    for (size_t i = 0; i < outcome.report.warnings.count; i++) {
        ww_command_tell(
            ww_string_format(given->arena, "warning: %s", outcome.report.warnings.items[i]));
    }
    if (!is_applied) {
        ww_command_tell(given->error.message);
    }
    bool is_delivered = is_done && deliver(given, &outcome);
    given->is_reported = is_delivered && !is_applied;
    return is_delivered && is_applied;
}

int ww_command_fix(int argc, char **argv) {
    arguments given = {.arena = ww_arena_create(), .argc = argc, .argv = argv};
    bool is_done = given.arena ? ww_arena_run(given.arena, fix, &given, &given.error)
                               : ww_fail(&given.error, WW_ERROR_MEMORY, "out of memory.");
    const ww_interruption *interruption = given.request.interruption;
    ww_arena_destroy(given.arena);
    int status = is_done ? WW_EXIT_DONE
                 : given.is_reported
                     ? WW_EXIT_BAD_INPUT
                     : ww_command_fail(ww_error_code_name(given.error.code), given.error.message,
                                       is_format(&given, "json") && !given.output);
    return interruption && interruption->count > 0 ? 128 + interruption->signal : status;
}
