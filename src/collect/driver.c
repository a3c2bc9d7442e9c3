#include "collect/driver.h"

#include <dlfcn.h>
#include <string.h>

// The second is where WSL 2 mounts the Windows driver, which a container's loader may not search.
static const char *const LIBRARIES[] = {"libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"};

// Every driver from CUDA 11.0 on has all of these.
static const struct {
    const char *name;
    size_t offset;
} FUNCTIONS[] = {
    {"cuInit", offsetof(ww_driver, init)},
    {"cuDriverGetVersion", offsetof(ww_driver, get_version)},
    {"cuGetErrorString", offsetof(ww_driver, get_error_text)},
    {"cuDeviceGetCount", offsetof(ww_driver, count_devices)},
    {"cuDeviceGet", offsetof(ww_driver, get_device)},
    {"cuDeviceGetName", offsetof(ww_driver, get_name)},
    {"cuDeviceGetAttribute", offsetof(ww_driver, get_attribute)},
    {"cuDeviceTotalMem_v2", offsetof(ww_driver, get_total_memory)},
    {"cuDevicePrimaryCtxRetain", offsetof(ww_driver, retain_context)},
    {"cuDevicePrimaryCtxRelease_v2", offsetof(ww_driver, release_context)},
    {"cuCtxPushCurrent_v2", offsetof(ww_driver, push_context)},
    {"cuCtxPopCurrent_v2", offsetof(ww_driver, pop_context)},
    {"cuMemGetInfo_v2", offsetof(ww_driver, get_memory)},
    {"cuMemAlloc_v2", offsetof(ww_driver, allocate)},
    {"cuMemFree_v2", offsetof(ww_driver, free)},
    {"cuMemAllocHost_v2", offsetof(ww_driver, allocate_pinned)},
    {"cuMemFreeHost", offsetof(ww_driver, free_pinned)},
    {"cuMemcpyHtoDAsync_v2", offsetof(ww_driver, copy_to_device)},
    {"cuMemcpyDtoHAsync_v2", offsetof(ww_driver, copy_to_host)},
    {"cuModuleLoadData", offsetof(ww_driver, load_module)},
    {"cuModuleUnload", offsetof(ww_driver, unload_module)},
    {"cuModuleGetFunction", offsetof(ww_driver, get_function)},
    {"cuOccupancyMaxActiveBlocksPerMultiprocessor", offsetof(ww_driver, get_resident_blocks)},
    {"cuLaunchKernel", offsetof(ww_driver, launch)},
    {"cuEventCreate", offsetof(ww_driver, create_event)},
    {"cuEventDestroy_v2", offsetof(ww_driver, destroy_event)},
    {"cuEventRecord", offsetof(ww_driver, record_event)},
    {"cuEventSynchronize", offsetof(ww_driver, wait_for_event)},
    {"cuEventElapsedTime", offsetof(ww_driver, get_elapsed_ms)},
};
_Static_assert(WW_COUNT(FUNCTIONS) * sizeof(void *) == offsetof(ww_driver, get_uuid),
               "a function has no row");

// Of CUresult.
enum {
    STUB_LIBRARY = 34,
    NO_DEVICE = 100,
    DRIVER_MISMATCH = 803,
};

// Of CUdevice_attribute.
enum {
    CLOCK_KHZ = 13,
    SM_COUNT = 16,
    IS_INTEGRATED = 18,
    MEMORY_CLOCK_KHZ = 36,
    MEMORY_BUS_BITS = 37,
    L2_BYTES = 38,
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76,
};

enum {
    UUID_BYTES = 16,
    MAX_NAME_BYTES = 256, // as in cudaDeviceProp
    // The driver gives the memory clock at which data moves on both edges.
    TRANSFERS_PER_MEMORY_CLOCK = 2,
};

const char *ww_driver_status_text(const ww_driver *driver, int status) {
    const char *text = NULL;
    return driver->get_error_text(status, &text) == WW_CUDA_SUCCESS && text ? text
                                                                            : "unknown error";
}

bool ww_driver_check(const ww_driver *driver, int status, const char *what, ww_error *error) {
    return status == WW_CUDA_SUCCESS ||
           ww_fail(error, WW_ERROR_MISSING,
                   "the CUDA driver could not %s: %s (error %d). `nvidia-smi` shows the GPU's "
                   "state and what else runs on it.",
                   what, ww_driver_status_text(driver, status), status);
}

static void *open_library(ww_arena *arena, ww_error *error) {
    const char *cause = NULL;
    for (size_t i = 0; i < WW_COUNT(LIBRARIES); i++) {
        // Never closed: the driver starts threads that outlive any call.
        void *library = dlopen(LIBRARIES[i], RTLD_NOW | RTLD_LOCAL);
        if (library) {
            return library;
        }
        cause = cause ? cause : ww_string_format(arena, "%s", dlerror());
    }
    ww_fail(error, WW_ERROR_MISSING,
            "no NVIDIA driver was found (%.300s). Install one, or start the container with "
            "`--gpus all`.",
            cause);
    return NULL;
}

static const ww_driver *open_driver(ww_arena *arena, ww_error *error) {
    void *library = open_library(arena, error);
    if (!library) {
        return NULL;
    }
    ww_driver *driver = WW_NEW(arena, ww_driver);
    for (size_t i = 0; i < WW_COUNT(FUNCTIONS); i++) {
        void *function = dlsym(library, FUNCTIONS[i].name);
        if (!function) {
            ww_fail(error, WW_ERROR_MISSING,
                    "the NVIDIA driver has no %s. Install one for CUDA 11 or later.",
                    FUNCTIONS[i].name);
            return NULL;
        }
        memcpy((char *)driver + FUNCTIONS[i].offset, &function, sizeof function);
    }
    // The one that a trial calls, so that both name a GPU alike. All else works without it.
    void *get_uuid = dlsym(library, "cuDeviceGetUuid");
    memcpy(&driver->get_uuid, &get_uuid, sizeof get_uuid);
    return driver;
}

static bool check_start(const ww_driver *driver, int status, ww_error *error) {
    switch (status) {
    case NO_DEVICE:
        return ww_fail(error, WW_ERROR_MISSING,
                       "the NVIDIA driver shows no GPU. Check `nvidia-smi` and "
                       "CUDA_VISIBLE_DEVICES.");
    case STUB_LIBRARY:
        return ww_fail(error, WW_ERROR_MISSING,
                       "libcuda.so.1 is the CUDA toolkit's stub, not a driver. Take the `stubs` "
                       "folder out of LD_LIBRARY_PATH.");
    case DRIVER_MISMATCH:
        return ww_fail(error, WW_ERROR_MISSING,
                       "libcuda.so.1 and the NVIDIA kernel module are of different versions. After "
                       "a driver update, restart the machine.");
    default:
        return ww_driver_check(driver, status, "start", error);
    }
}

// 0 if the driver does not tell.
static int attribute(const ww_driver *driver, int device, int which) {
    int value = 0;
    return driver->get_attribute(&value, which, device) == WW_CUDA_SUCCESS && value > 0 ? value : 0;
}

static double dram_bytes_per_s(const ww_driver *driver, int device) {
    // A GPU that shares the CPU's memory does not own the memory controller that these describe.
    if (attribute(driver, device, IS_INTEGRATED)) {
        return 0;
    }
    double clock_hz = attribute(driver, device, MEMORY_CLOCK_KHZ) * 1e3;
    return TRANSFERS_PER_MEMORY_CLOCK * clock_hz * attribute(driver, device, MEMORY_BUS_BITS) / 8;
}

static const char *uuid_text(ww_arena *arena, const ww_driver *driver, int device) {
    uint8_t uuid[UUID_BYTES] = {0};
    ww_buffer text = {.arena = arena};
    bool is_known = driver->get_uuid && driver->get_uuid(uuid, device) == WW_CUDA_SUCCESS;
    for (size_t i = 0; is_known && i < sizeof uuid; i++) {
        ww_buffer_printf(&text, "%02x", uuid[i]);
    }
    return text.data;
}

static bool add_device(ww_arena *arena, ww_machine *machine, int index, ww_error *error) {
    const ww_driver *driver = machine->driver;
    const char *what = ww_string_format(arena, "describe GPU %d", index);
    int handle = 0;
    char name[MAX_NAME_BYTES] = "";
    if (!ww_driver_check(driver, driver->get_device(&handle, index), what, error) ||
        !ww_driver_check(driver, driver->get_name(name, sizeof name - 1, handle), what, error)) {
        return false;
    }
    size_t memory_bytes = 0;
    bool has_size = driver->get_total_memory(&memory_bytes, handle) == WW_CUDA_SUCCESS;
    ww_device facts = {
        .index = index,
        .name = ww_string_from(arena, ww_slice_of(name)),
        .compute_capability = 10 * attribute(driver, handle, CAPABILITY_MAJOR) +
                              attribute(driver, handle, CAPABILITY_MINOR),
        .sm_count = attribute(driver, handle, SM_COUNT),
        .clock_hz = attribute(driver, handle, CLOCK_KHZ) * 1e3,
        .dram_bytes_per_s = dram_bytes_per_s(driver, handle),
        .l2_bytes = attribute(driver, handle, L2_BYTES),
    };
    ww_driver_device device = {facts, has_size ? (double)memory_bytes : 0, handle,
                               uuid_text(arena, driver, handle)};
    WW_PUSH(arena, machine->devices, device);
    return true;
}

bool ww_machine_open(ww_arena *arena, ww_machine *machine, ww_error *error) {
    const ww_driver *driver = open_driver(arena, error);
    *machine = (ww_machine){.driver = driver};
    if (!driver) {
        return false;
    }
    int version = 0; // 12040 for 12.4
    if (driver->get_version(&version) == WW_CUDA_SUCCESS && version > 0) {
        machine->cuda_version =
            ww_string_format(arena, "%d.%d", version / 1000, version % 1000 / 10);
    }
    int count = 0;
    if (!check_start(driver, driver->init(0), error) ||
        !ww_driver_check(driver, driver->count_devices(&count), "count the GPUs", error)) {
        return false;
    }
    for (int index = 0; index < count; index++) {
        if (!add_device(arena, machine, index, error)) {
            return false;
        }
    }
    return count > 0 || check_start(driver, NO_DEVICE, error);
}
