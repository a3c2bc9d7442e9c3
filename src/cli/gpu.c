// `warpwise gpu`: the specs, peaks and measured ceilings of this machine's GPUs or of a named one.
#include "render/gpu.h"
#include "cli/command.h"
#include "job/gpus.h"

#include <argp.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPTION_JSON = 256,
    OPTION_FORMAT,
    OPTION_MEASURE,
    OPTION_DEVICE
};

typedef struct {
    const char *format;
    const char *device;
    bool measures;
    char **words;
    int word_count;
    ww_arena *arena;
    ww_error error;
} gpu_job;

static const struct argp_option OPTIONS[] = {
    {"measure", OPTION_MEASURE, NULL, 0,
     "Measure the ceilings, which takes a few seconds a GPU, and keep them for later analyses", 0},
    {"device", OPTION_DEVICE, "N", 0, "Only this GPU, as CUDA numbers them from 0", 0},
    {"format", OPTION_FORMAT, "FORMAT", 0, "text (the default) or json", 0},
    {"json", OPTION_JSON, NULL, 0, "The same as --format json", 0},
    {0},
};

static const char HELP[] =
    "Show the specs and dense peaks of this machine's GPUs, or of the one called NAME in the "
    "built-in table. Measuring needs the NVIDIA driver but no CUDA toolkit, and changes no clock "
    "or setting."
    "\vExamples:\n"
    "  warpwise gpu\n"
    "  warpwise gpu rtx 4090\n"
    "  warpwise gpu --measure\n"
    "  warpwise gpu --measure --device 1 --json\n\n"
    "The exit status is 0, 2 if the table has no such name, or 3 if there is no driver or no "
    "usable GPU.";

// NOLINTNEXTLINE(readability-non-const-parameter): argp sets the signature
static error_t parse_option(int key, char *argument, struct argp_state *state) {
    gpu_job *job = state->input;
    switch (key) {
    case OPTION_JSON:
        job->format = "json";
        return 0;
    case OPTION_FORMAT:
        job->format = argument;
        return 0;
    case OPTION_MEASURE:
        job->measures = true;
        return 0;
    case OPTION_DEVICE:
        job->device = argument;
        return 0;
    case ARGP_KEY_ARGS:
        job->words = state->argv + state->next;
        job->word_count = state->argc - state->next;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool wants(const gpu_job *job, const char *format) {
    return strcmp(job->format, format) == 0;
}

static void announce(const ww_device *device) {
    (void)fprintf(stderr, "Measuring GPU %d, %s\n", device->index, device->name);
}

static bool make_request(gpu_job *job, ww_gpu_request *request) {
    if (!wants(job, "text") && !wants(job, "json")) {
        return ww_fail(&job->error, WW_ERROR_USAGE, "gpu has no format '%.100s'. Use text or json.",
                       job->format);
    }
    char *end = NULL;
    long index = job->device ? strtol(job->device, &end, 10) : -1;
    if (job->device && (end == job->device || *end != '\0' || index < 0 || index > INT_MAX)) {
        return ww_fail(&job->error, WW_ERROR_USAGE,
                       "--device takes a GPU's number from 0, not '%.100s'.", job->device);
    }
    ww_buffer name = {.arena = job->arena};
    for (int i = 0; i < job->word_count; i++) {
        ww_buffer_printf(&name, "%s%s", i > 0 ? " " : "", job->words[i]);
    }
    *request =
        (ww_gpu_request){name.data, (int)index, job->measures, announce, ww_command_show_progress};
    return true;
}

static bool show_gpus(void *context) {
    gpu_job *job = context;
    ww_gpu_request request;
    ww_gpu_report report = {0};
    if (!make_request(job, &request) ||
        !ww_gpus_report(job->arena, &request, &report, &job->error)) {
        return false;
    }
    for (size_t i = 0; i < report.warnings.count; i++) {
        (void)fprintf(stderr, "warpwise: warning: %s\n", report.warnings.items[i]);
    }
    ww_buffer out = {.arena = job->arena};
    if (wants(job, "json")) {
        ww_gpu_report_render_json(&out, &report);
    } else {
        ww_text_style style = {.width = ww_command_width(), .colour = ww_command_wants_colour()};
        ww_gpu_report_render_text(&out, &report, style);
    }
    (void)fwrite(out.data, 1, out.size, stdout); // main checks the stream
    return true;
}

int ww_command_gpu(int argc, char **argv) {
    static const struct argp parser = {
        .options = OPTIONS, .parser = parse_option, .args_doc = "[NAME]", .doc = HELP};
    gpu_job job = {.format = "text"};
    if (!ww_command_parse(&parser, argc, argv, &job)) {
        return WW_EXIT_BAD_INPUT;
    }
    return ww_command_run(show_gpus, &job, &job.arena, &job.error, wants(&job, "json"));
}
