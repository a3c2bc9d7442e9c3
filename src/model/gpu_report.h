// What `warpwise gpu` comes to. Its renderers read this and nothing else.
#ifndef WW_MODEL_GPU_REPORT_H
#define WW_MODEL_GPU_REPORT_H

#include "model/result.h"

typedef struct {
    ww_result_device device;
    bool is_present;       // on this machine, so that its facts are the driver's
    double memory_bytes;   // 0 if not known
    const ww_gpu *derived; // its peaks where the table has no product for it, or NULL
    const char *uuid;      // in hex, or NULL
} ww_reported_gpu;

typedef struct {
    const char *cuda_version; // the driver's, or NULL
    WW_LIST(ww_reported_gpu) gpus;
    const char *stored_in; // the file that this run's measurements went to, or NULL
    WW_LIST(const char *) warnings;
} ww_gpu_report;

#endif
