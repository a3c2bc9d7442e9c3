// The accesses through one pointer are split into passes. A new one begins where a load goes to an
// address that the current one has been to, in another loop or after the threads have met.
#include "advise/passes.h"

#include "advise/address.h"
#include "base/map.h"

#include <math.h>

enum {
    MAX_PASSES = 16, // a pointer's further ones count towards its last
};

// A pass that is this much smaller than the largest is a look at a few elements.
static const double MIN_PASS_SHARE = 0.5;
// The second pass begins to miss when the stretches in flight fill this share of L2, and misses
// throughout at the second. What is written meanwhile needs room too, and on GPUs with two halves
// of L2 each keeps a copy. From the launches in faults/ and kernels/softmax, on an H200.
static const double FIRST_MISSES = 0.25, ALL_MISSES = 0.8;
// Under this share they cannot be what DRAM is busy with.
static const double NO_MISSES = 0.1;
static const double USUAL_L2_BYTES = 6 << 20;

typedef struct {
    WW_LIST(ww_site *) accesses;
    size_t starts[MAX_PASSES]; // in `accesses`
    size_t count;
    ww_map seen;   // the current pass's addresses, to a site that goes there
    double rounds; // of the loop around the passes, for each warp
    bool has_barrier;
} buffer;

// What lies behind, on the way through the sites.
typedef struct {
    const ww_site *barrier, *meeting; // the latest; a shuffle is a meeting too
    WW_LIST(const ww_site *) jumps;   // that lead past here, so that no thread comes from before
} trail;

static bool is_direct_access(const ww_site *site) {
    return ww_site_is_global(site) && site->instruction->arithmetic.kind == WW_ARITHMETIC_ACCESS;
}

static double bytes_of(const ww_site *site) {
    return site->counts[WW_AT_SECTORS] * WW_SECTOR_BYTES;
}

static void follow(ww_arena *arena, trail *behind, const ww_site *site) {
    const ww_instruction *here = site->instruction;
    while (behind->jumps.count > 0) {
        const ww_site *jump = behind->jumps.items[behind->jumps.count - 1];
        if (jump->operation == WW_OP_EXIT || jump->instruction->target > here->address) {
            break;
        }
        behind->jumps.count--;
    }
    if (here->always_jumps) {
        WW_PUSH(arena, behind->jumps, site);
    }
    behind->barrier = site->operation == WW_OP_BARRIER ? site : behind->barrier;
    behind->meeting = site->operation == WW_OP_BARRIER || site->operation == WW_OP_SHUFFLE
                          ? site
                          : behind->meeting;
}

static bool comes_back_to(const ww_site *earlier, const ww_site *site, const trail *behind) {
    bool is_other_arm =
        behind->jumps.count > 0 && behind->jumps.items[behind->jumps.count - 1] > earlier;
    return site->operation == WW_OP_LOAD && !is_other_arm &&
           (earlier->loop != site->loop || (behind->meeting && behind->meeting > earlier));
}

static double rounds_around(const ww_subject *subject, const ww_site *first, const ww_site *last) {
    for (const ww_site *site = last; site < subject->sites.items + subject->sites.count; site++) {
        if (site->operation == WW_OP_BRANCH && site->instruction->target > 0 &&
            site->instruction->target <= first->instruction->address) {
            return fmax(1, site->executed / subject->warps);
        }
    }
    return 1;
}

static ww_slice key_of(const ww_address *address) {
    return (ww_slice){(const char *)&address->fingerprint, sizeof address->fingerprint};
}

static void add_access(const ww_subject *subject, const ww_address *addresses, buffer *through,
                       ww_site *site, const trail *behind) {
    const ww_site *sites = subject->sites.items;
    const ww_site *earlier = ww_map_get(&through->seen, key_of(&addresses[site - sites]));
    size_t start = through->accesses.count;
    WW_PUSH(subject->arena, through->accesses, site);
    if (earlier && through->count < MAX_PASSES && comes_back_to(earlier, site, behind)) {
        // An unrolled loop may have begun with addresses that the last one did not list.
        while (site->loop && site->loop != earlier->loop &&
               through->accesses.items[start - 1]->loop == site->loop) {
            start--;
        }
        through->starts[through->count++] = start;
        through->seen = (ww_map){.arena = subject->arena};
        through->rounds = rounds_around(subject, earlier, site);
        through->has_barrier |= behind->barrier && behind->barrier > earlier;
    }
    for (size_t i = start; i < through->accesses.count; i++) {
        ww_site *access = through->accesses.items[i];
        ww_map_put(&through->seen, key_of(&addresses[access - sites]), access);
    }
}

// A pass repeats no more than the largest before it has touched.
static void weigh(ww_subject *subject, const buffer *through, double held_bytes[2]) {
    ww_passes *passes = &subject->passes;
    double touched = 0, stored = 0, sizes[MAX_PASSES];
    for (size_t pass = 0; pass < through->count; pass++) {
        size_t end =
            pass + 1 < through->count ? through->starts[pass + 1] : through->accesses.count;
        double bytes[2] = {0}; // loaded and stored
        for (size_t i = through->starts[pass]; i < end; i++) {
            const ww_site *site = through->accesses.items[i];
            bytes[site->operation == WW_OP_STORE] += bytes_of(site);
        }
        double repeated[2] = {fmin(bytes[0], touched), fmin(bytes[1], stored)};
        for (size_t i = through->starts[pass]; i < end; i++) {
            ww_site *site = through->accesses.items[i];
            bool stores = site->operation == WW_OP_STORE;
            site->pass = (int)pass;
            site->repeated_share = bytes[stores] > 0 ? repeated[stores] / bytes[stores] : 0;
        }
        passes->loaded_bytes += repeated[0];
        passes->stored_bytes += repeated[1];
        sizes[pass] = fmax(bytes[0], bytes[1]);
        touched = fmax(touched, sizes[pass]);
        stored = fmax(stored, bytes[1]);
    }
    int count = 0;
    for (size_t pass = 0; pass < through->count; pass++) {
        count += sizes[pass] >= MIN_PASS_SHARE * touched;
    }
    if (count > 1) {
        passes->count = count > passes->count ? count : passes->count;
        bool is_intermediate = through->accesses.items[0]->operation == WW_OP_STORE;
        held_bytes[is_intermediate] += touched / subject->blocks / through->rounds;
        passes->is_by_block |= through->has_barrier;
    }
}

static double l2_bytes(const ww_subject *subject) {
    return subject->l2_bytes > 0 ? subject->l2_bytes : USUAL_L2_BYTES;
}

// What all blocks ask for alike comes from DRAM once, if L2 can hold it.
static void add_up_the_rest(ww_subject *subject, const ww_address *addresses) {
    double own = 0, common = 0;
    WW_EACH_SITE(site, subject) {
        double bytes = (1 - site->repeated_share) * bytes_of(site) +
                       site->counts[WW_AT_LOCAL_SECTORS] * WW_SECTOR_BYTES;
        if (site->operation == WW_OP_STORE || ww_site_is_atomic(site)) {
            subject->passes.other_stored_bytes += bytes;
        }
        bool is_common =
            is_direct_access(site) && !addresses[site - subject->sites.items].varies_by_block;
        *(is_common ? &common : &own) += site->operation == WW_OP_STORE ? 0 : bytes;
    }
    bool fits = common / subject->blocks < l2_bytes(subject) / 2;
    subject->passes.other_loaded_bytes = own + (fits ? common / subject->blocks : common);
}

void ww_passes_find(ww_subject *subject) {
    const ww_address *addresses = ww_address_trace(subject);
    ww_map by_pointer = {.arena = subject->arena};
    WW_LIST(buffer *) buffers = {0};
    trail behind = {0};
    WW_EACH_SITE(site, subject) {
        const ww_address *address = &addresses[site - subject->sites.items];
        // What textures and bulk copies fetch is not counted, so DRAM's bytes cannot be explained.
        if (site->operation == WW_OP_TEXTURE || site->operation == WW_OP_BULK_COPY) {
            return;
        }
        follow(subject->arena, &behind, site);
        if (!is_direct_access(site) || address->buffer == 0 || !address->varies_by_block) {
            continue;
        }
        buffer *through = WW_MAP_ENTRY(&by_pointer, address->buffer, buffer);
        if (through->count == 0) {
            *through = (buffer){.count = 1, .seen.arena = subject->arena};
            WW_PUSH(subject->arena, buffers, through);
        }
        add_access(subject, addresses, through, site, &behind);
    }
    // An intermediate result takes the place of the input that it is made from.
    double held_bytes[2] = {0};
    for (size_t i = 0; i < buffers.count; i++) {
        weigh(subject, buffers.items[i], held_bytes);
    }
    subject->passes.block_bytes = fmax(held_bytes[0], held_bytes[1]);
    add_up_the_rest(subject, addresses);
}

static double share_of_l2(const ww_subject *subject) {
    double per_sm = floor(subject->theoretical_warps * subject->blocks / subject->warps);
    return subject->passes.block_bytes * fmin(subject->blocks, per_sm * subject->sm_count) /
           l2_bytes(subject);
}

double ww_passes_expected_misses(const ww_subject *subject) {
    double misses = (share_of_l2(subject) - FIRST_MISSES) / (ALL_MISSES - FIRST_MISSES);
    return misses > 0 ? fmin(1, misses) : 0;
}

double ww_passes_dram_bytes(const ww_subject *subject) {
    const ww_passes *passes = &subject->passes;
    double read = ww_subject_metric(subject, WW_DRAM_READ_BYTES) - passes->other_loaded_bytes;
    double written = ww_subject_metric(subject, WW_DRAM_WRITE_BYTES) - passes->other_stored_bytes;
    if (passes->count < 2 || !(share_of_l2(subject) >= NO_MISSES)) {
        return 0;
    }
    return fmin(passes->loaded_bytes, fmax(0, read)) + fmin(passes->stored_bytes, fmax(0, written));
}
