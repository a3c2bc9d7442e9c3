// The CUDA driver, opened at run time. The declarations are our own, so that the build needs no
// CUDA headers and warpwise starts on a machine without a GPU.
#ifndef WW_COLLECT_DRIVER_H
#define WW_COLLECT_DRIVER_H

#include "model/profile.h"

#include <stdint.h>

// The values of CUresult that callers tell apart.
enum {
    WW_CUDA_SUCCESS = 0,
    WW_CUDA_OUT_OF_MEMORY = 2,
};

// A context, module, function, stream or event.
typedef void *ww_cuda_handle;
typedef uint64_t ww_cuda_address;

// Each function returns a CUresult. driver.c has the driver's names for them.
typedef struct {
    int (*init)(unsigned flags);
    int (*get_version)(int *version);
    int (*get_error_text)(int status, const char **text);
    int (*count_devices)(int *count);
    int (*get_device)(int *device, int index);
    int (*get_name)(char *name, int size, int device);
    int (*get_attribute)(int *value, int attribute, int device);
    int (*get_total_memory)(size_t *bytes, int device);
    int (*retain_context)(ww_cuda_handle *context, int device);
    int (*release_context)(int device);
    int (*push_context)(ww_cuda_handle context);
    int (*pop_context)(ww_cuda_handle *context);
    int (*get_memory)(size_t *free_bytes, size_t *total_bytes);
    int (*allocate)(ww_cuda_address *address, size_t bytes);
    int (*free)(ww_cuda_address address);
    int (*allocate_pinned)(void **pointer, size_t bytes);
    int (*free_pinned)(void *pointer);
    int (*copy_to_device)(ww_cuda_address to, const void *from, size_t bytes,
                          ww_cuda_handle stream);
    int (*copy_to_host)(void *to, ww_cuda_address from, size_t bytes, ww_cuda_handle stream);
    int (*load_module)(ww_cuda_handle *module, const void *image);
    int (*unload_module)(ww_cuda_handle module);
    int (*get_function)(ww_cuda_handle *function, ww_cuda_handle module, const char *name);
    int (*get_resident_blocks)(int *count, ww_cuda_handle function, int threads,
                               size_t shared_bytes);
    int (*launch)(ww_cuda_handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                  ww_cuda_handle stream, void **parameters, void **extra);
    int (*create_event)(ww_cuda_handle *event, unsigned flags);
    int (*destroy_event)(ww_cuda_handle event);
    int (*record_event)(ww_cuda_handle event, ww_cuda_handle stream);
    int (*wait_for_event)(ww_cuda_handle event);
    int (*get_elapsed_ms)(float *ms, ww_cuda_handle start, ww_cuda_handle end);
    int (*get_uuid)(uint8_t *uuid, int device); // or NULL
} ww_driver;

typedef struct {
    ww_device facts;
    double memory_bytes; // 0 if not known
    int handle;          // its CUdevice
    const char *uuid;    // in hex, or NULL
} ww_driver_device;

typedef struct {
    const ww_driver *driver;
    const char *cuda_version; // the newest CUDA that the driver runs: "13.0"
    WW_LIST(ww_driver_device) devices;
} ww_machine;

// Opens the driver and lists the GPUs that it shows, without making a context. Fails with
// WW_ERROR_MISSING if there is no driver or no GPU; `cuda_version` is set even then, if a driver
// told it. The driver stays loaded until the process ends.
bool ww_machine_open(ww_arena *arena, ww_machine *machine, ww_error *error);

// The driver's words for a CUresult.
const char *ww_driver_status_text(const ww_driver *driver, int status);
// Whether `status` is success. If not, `error` says that the driver could not do `what`.
bool ww_driver_check(const ww_driver *driver, int status, const char *what, ww_error *error);

#endif
