// A stand-in for libcuda.so.1 that runs nothing. It keeps a clock that each launch and transfer
// moves on, checks its arguments, and says on standard error what was not given back.
//
//   FAKE_GPUS    "name,capability,SMs,MHz,L2 bytes;..."
//   FAKE_FAIL    "function=status", or "function@N=status" for its Nth call alone
//   FAKE_FREE    the bytes that are said to be free
//   FAKE_LIMIT   the largest allocation that succeeds
//   FAKE_CUDA    the version, such as 12000. Newer PTX is refused.
//   FAKE_SLOW    "factor,N": every Nth launch takes that much longer
//   FAKE_FOLDER  gets each module as N.ptx, and a line for each launch in launches.txt
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    INVALID_CONTEXT = 201,
    UNSUPPORTED_PTX = 222,
    NOT_FOUND = 500,
    RESIDENT_BLOCKS = 2,
};

// The tests know these rates.
static const double SWEEP_BYTES_PER_NS = 1000, TO_DEVICE_BYTES_PER_NS = 25;
static const double TO_HOST_BYTES_PER_NS = 20, ROUND_NS = 1000;

static double clock_ns;
static int held, contexts, modules, launches;
static size_t allocated_bytes;
static char kernel_name[64];

static const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value ? value : otherwise;
}

static double number(const char *name, const char *otherwise) {
    return strtod(setting(name, otherwise), NULL);
}

static int planned_status(const char *function) {
    static int calls;
    const char *plan = setting("FAKE_FAIL", "");
    size_t size = strcspn(plan, "@=");
    if (size != strlen(function) || strncmp(plan, function, size) != 0) {
        return 0;
    }
    calls++;
    if (plan[size] == '@' && strtol(plan + size + 1, NULL, 10) != calls) {
        return 0;
    }
    return (int)strtol(strchr(plan, '=') + 1, NULL, 10);
}

#define MAY_FAIL()                                                                                 \
    do {                                                                                           \
        int planned = planned_status(__func__);                                                    \
        if (planned) {                                                                             \
            return planned;                                                                        \
        }                                                                                          \
    } while (0)

// What follows the `count`th separator, or NULL.
static const char *skip(const char *text, char separator, int count) {
    for (; text && count > 0; count--) {
        text = strchr(text, separator);
        text = text ? text + 1 : NULL;
    }
    return text && *text ? text : NULL;
}

static const char *field(int device, int column) {
    return skip(skip(setting("FAKE_GPUS", ""), ';', device), ',', column);
}

static int integer_field(int device, int column) {
    const char *text = field(device, column);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static FILE *open_log(const char *name) {
    const char *folder = getenv("FAKE_FOLDER");
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "", name);
    return folder ? fopen(path, "a") : NULL;
}

__attribute__((destructor)) static void report_leaks(void) {
    if (held != 0 || contexts != 0) {
        fprintf(stderr, "fake_cuda: leaked %d resources and %d contexts\n", held, contexts);
    }
}

int cuInit(unsigned flags) {
    MAY_FAIL();
    return flags ? INVALID_VALUE : 0;
}

int cuDriverGetVersion(int *version) {
    *version = (int)number("FAKE_CUDA", "13000");
    return 0;
}

int cuGetErrorString(int status, const char **text) {
    *text = status == OUT_OF_MEMORY ? "out of memory" : "a planned failure";
    return 0;
}

int cuDeviceGetCount(int *count) {
    MAY_FAIL();
    for (*count = 0; field(*count, 0);) {
        ++*count;
    }
    return 0;
}

int cuDeviceGet(int *device, int index) {
    MAY_FAIL();
    *device = index;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
    MAY_FAIL();
    const char *text = field(device, 0);
    if (!text) {
        return INVALID_VALUE;
    }
    snprintf(name, (size_t)size, "%.*s", (int)strcspn(text, ","), text);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    const int values[] = {
        [13] = integer_field(device, 3) * 1000,
        [16] = integer_field(device, 2),
        [36] = 2000000, // the memory's kHz
        [37] = 4096,    // and its bits
        [38] = integer_field(device, 4),
        [75] = integer_field(device, 1) / 10,
        [76] = integer_field(device, 1) % 10,
    };
    *value = (size_t)attribute < sizeof values / sizeof *values ? values[attribute] : 0;
    return 0;
}

// Only with FAKE_UUID, of 16 characters, so that tests which run side by side take no turns.
int cuDeviceGetUuid(char *uuid, int device) {
    const char *given = getenv("FAKE_UUID");
    if (!given || device != 0) {
        return INVALID_VALUE;
    }
    memcpy(uuid, given, strnlen(given, 16));
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    MAY_FAIL();
    *bytes = (size_t)(device + 1) << 35;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    MAY_FAIL();
    *context = &contexts;
    held++;
    return field(device, 0) ? 0 : INVALID_VALUE;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    held--;
    return field(device, 0) ? 0 : INVALID_VALUE;
}

int cuCtxPushCurrent_v2(void *context) {
    MAY_FAIL();
    contexts++;
    return context == &contexts ? 0 : INVALID_CONTEXT;
}

int cuCtxPopCurrent_v2(void **context) {
    *context = &contexts;
    contexts--;
    return 0;
}

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
    MAY_FAIL();
    *free_bytes = *total_bytes = (size_t)number("FAKE_FREE", "30e9");
    return contexts > 0 ? 0 : INVALID_CONTEXT;
}

int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
    MAY_FAIL();
    if ((double)bytes > number("FAKE_LIMIT", "30e9")) {
        return OUT_OF_MEMORY;
    }
    *address = (uint64_t)1 << 40;
    allocated_bytes = bytes;
    held++;
    return 0;
}

int cuMemFree_v2(uint64_t address) {
    held--;
    return address ? 0 : INVALID_VALUE;
}

static int acquire(void **handle, void *resource) {
    *handle = resource;
    held++;
    return resource ? 0 : OUT_OF_MEMORY;
}

static int release(void *resource) {
    free(resource);
    held--;
    return 0;
}

int cuMemAllocHost_v2(void **pointer, size_t bytes) {
    MAY_FAIL();
    return acquire(pointer, malloc(bytes));
}

int cuMemFreeHost(void *pointer) {
    return release(pointer);
}

int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t bytes, void *stream) {
    MAY_FAIL();
    clock_ns += (double)bytes / TO_DEVICE_BYTES_PER_NS;
    return to && from && bytes <= allocated_bytes && !stream ? 0 : INVALID_VALUE;
}

int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t bytes, void *stream) {
    MAY_FAIL();
    clock_ns += (double)bytes / TO_HOST_BYTES_PER_NS;
    return to && from && bytes <= allocated_bytes && !stream ? 0 : INVALID_VALUE;
}

int cuModuleLoadData(void **module, const void *image) {
    MAY_FAIL();
    // Close enough: CUDA 12.0 takes PTX 8.0, and CUDA 12.4 takes 8.4.
    double cuda = number("FAKE_CUDA", "13000");
    double newest = cuda >= 13000 ? 9 : 8 + (cuda - 12000) / 100;
    const char *version = strstr(image, "\n.version ");
    if (!version || strtod(version + strlen("\n.version "), NULL) > newest + 0.01) {
        return UNSUPPORTED_PTX;
    }
    char name[32];
    snprintf(name, sizeof name, "%d.ptx", modules++);
    FILE *log = open_log(name);
    if (log) {
        fputs(image, log);
        fclose(log);
    }
    return acquire(module, strdup(image));
}

int cuModuleUnload(void *module) {
    return release(module);
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
    MAY_FAIL();
    char entry[sizeof kernel_name + 16];
    snprintf(kernel_name, sizeof kernel_name, "%s", name);
    snprintf(entry, sizeof entry, ".entry %s(", kernel_name);
    *function = kernel_name;
    return strstr(module, entry) ? 0 : NOT_FOUND;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *count, void *function, int threads,
                                                size_t shared_bytes) {
    MAY_FAIL();
    *count = RESIDENT_BLOCKS;
    return function && threads > 0 && shared_bytes == 0 ? 0 : INVALID_VALUE;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **parameters, void **extra) {
    MAY_FAIL();
    uint64_t bytes = *(uint64_t *)parameters[1];
    uint32_t rounds = *(uint32_t *)parameters[2];
    if (grid_x == 0 || grid_y * grid_z * block_y * block_z != 1 || shared_bytes || stream ||
        extra || bytes > allocated_bytes) {
        return INVALID_VALUE;
    }
    char *rest;
    double factor = strtod(setting("FAKE_SLOW", "1,1"), &rest);
    factor = ++launches % strtol(rest + 1, NULL, 10) == 0 ? factor : 1;
    clock_ns += factor * (rounds ? rounds * ROUND_NS : (double)bytes / SWEEP_BYTES_PER_NS);
    FILE *log = open_log("launches.txt");
    if (log) {
        fprintf(log, "%s %u %u %llu %u\n", (char *)function, grid_x, block_x,
                (unsigned long long)bytes, rounds);
        fclose(log);
    }
    return 0;
}

int cuEventCreate(void **event, unsigned flags) {
    MAY_FAIL();
    return flags ? INVALID_VALUE : acquire(event, calloc(1, sizeof clock_ns));
}

int cuEventDestroy_v2(void *event) {
    return release(event);
}

int cuEventRecord(void *event, void *stream) {
    MAY_FAIL();
    *(double *)event = clock_ns;
    return stream ? INVALID_VALUE : 0;
}

int cuEventSynchronize(void *event) {
    MAY_FAIL();
    return event ? 0 : INVALID_VALUE;
}

#ifndef FAKE_INCOMPLETE
int cuEventElapsedTime(float *ms, void *start, void *end) {
    MAY_FAIL();
    *ms = (float)((*(double *)end - *(double *)start) / 1e6);
    return 0;
}
#endif
