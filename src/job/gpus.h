// `warpwise gpu` from end to end: finds GPUs, measures them if asked, and joins them with the
// table.
#ifndef WW_JOB_GPUS_H
#define WW_JOB_GPUS_H

#include "model/gpu_report.h"

typedef struct {
    const char *name; // or NULL for any
    int index;        // the driver's number, or -1 for any
    bool measures;
    // Or NULL. Called before each GPU is measured.
    void (*on_measure)(const ww_device *device);
    // Or NULL. Called before a wait for another warpwise that has the GPU.
    void (*on_wait)(const char *line);
} ww_gpu_request;

// A name alone is looked up in the table and needs no driver. With an index or a measurement, it
// picks among this machine's GPUs. `report` must be zeroed.
bool ww_gpus_report(ww_arena *arena, const ww_gpu_request *request, ww_gpu_report *report,
                    ww_error *error);

#endif
