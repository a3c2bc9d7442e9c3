// The accesses through one pointer are split into passes. A new one begins where a load goes to an
// address that the current one has been to, in another loop or after the threads have met. Passes
// over the same data make a chain, and a pointer has a chain for each row that the code spells out.
#include "advise/passes.h"

#include "advise/address.h"
#include "base/map.h"

#include <math.h>

enum {
    MAX_PASSES = 16, // a chain's further ones count towards its last
    MAX_CHAINS = 256,
};

// A pass that is this much smaller than the largest is a look at a few elements.
static const double MIN_PASS_SHARE = 0.5;
// The second pass begins to miss when the stretches in flight fill this share of L2, and misses
// throughout at the second. What is written meanwhile needs room too, and on GPUs with two halves
// of L2 each keeps a copy. From the launches in faults/ and kernels/softmax, on an H200.
static const double FIRST_MISSES = 0.25, ALL_MISSES = 0.8;
// Under this share they cannot be what DRAM is busy with.
static const double NO_MISSES = 0.1;
// Of the bytes of the first passes, this many are distinct where each block has rows of its own.
static const double MIN_OWN_SHARE = 0.7;

typedef struct {
    WW_LIST(ww_site *) accesses;
    size_t starts[MAX_PASSES]; // in `accesses`
    size_t count;
    ww_map seen;                // the current pass's addresses, to a site that goes there
    const ww_site *last_return; // the latest access that went back to an earlier pass's address
    ww_map seen_before;         // by the pass before the current one
    double rounds;              // of the loop around the passes, for each warp
    double block_bytes;         // of its largest pass in one round; 0 if none repeats it
    bool has_barrier;
} chain;

typedef WW_LIST(chain *) chain_list;

// What lies behind, on the way through the sites.
typedef struct {
    const ww_site *barrier, *meeting; // the latest; a shuffle is a meeting too
    const ww_site *atomic;            // likewise, on global memory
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
    behind->atomic =
        ww_site_is_atomic(site) && site->space != WW_SPACE_SHARED ? site : behind->atomic;
    behind->barrier = site->operation == WW_OP_BARRIER ? site : behind->barrier;
    behind->meeting = site->operation == WW_OP_BARRIER || site->operation == WW_OP_SHUFFLE
                          ? site
                          : behind->meeting;
}

// Beyond a global atomic, the blocks may have waited for each other or changed each other's data,
// and then cannot simply keep what they have read.
static bool comes_back_to(const ww_site *earlier, const ww_site *site, const trail *behind) {
    bool is_other_arm =
        behind->jumps.count > 0 && behind->jumps.items[behind->jumps.count - 1] > earlier;
    return site->operation == WW_OP_LOAD && !is_other_arm &&
           !(behind->atomic && behind->atomic > earlier) &&
           (earlier->loop != site->loop || (behind->meeting && behind->meeting > earlier));
}

static double rounds_around(const ww_subject *subject, const ww_site *first, const ww_site *last) {
    const ww_site *sites = subject->sites.items;
    for (const ww_site *site = last; site < sites + subject->sites.count; site++) {
        uint64_t head = site->operation == WW_OP_BRANCH ? site->instruction->target : 0;
        if (head > 0 && head <= first->instruction->address) {
            while (first > sites && first[-1].instruction->address >= head) {
                first--;
            }
            // The branch may be left out in the last round, and the model may undercount the head.
            return fmax(1, fmax(first->executed, site->executed) / subject->warps);
        }
    }
    return 1;
}

typedef struct {
    ww_subject *subject;
    const ww_address *addresses;
    trail behind;
    chain_list chains;
} search;

static ww_slice key_of(const search *all, const ww_site *site) {
    const uint32_t *fingerprint = &all->addresses[site - all->subject->sites.items].fingerprint;
    return (ww_slice){(const char *)fingerprint, sizeof *fingerprint};
}

static chain *add_chain(search *all) {
    ww_arena *arena = all->subject->arena;
    chain *added = WW_NEW(arena, chain);
    *added = (chain){.count = 1, .seen.arena = arena, .seen_before.arena = arena};
    WW_PUSH(arena, all->chains, added);
    return added;
}

// Where the accesses of the loop of the one at `index` begin. An unrolled loop may begin with
// addresses that the loop before it did not list.
static size_t start_of_loop(const chain *over, size_t index, const ww_loop *unless) {
    const ww_loop *loop = over->accesses.items[index]->loop;
    while (loop && loop != unless && index > over->starts[over->count - 1] &&
           over->accesses.items[index - 1]->loop == loop) {
        index--;
    }
    return index;
}

// What seemed the end of a later pass may be the first pass over another row. Returns the chain
// that `earlier` belongs to.
static chain *chain_of(search *all, chain *over, const ww_site *earlier) {
    const ww_site *known = over->last_return;
    if (!known || earlier <= known || (earlier->loop && earlier->loop == known->loop) ||
        all->chains.count >= MAX_CHAINS) {
        return over;
    }
    size_t start = over->accesses.count - 1;
    while (over->accesses.items[start] != earlier) {
        start--;
    }
    start = start_of_loop(over, start, NULL);
    chain *next = add_chain(all);
    for (size_t i = start; i < over->accesses.count; i++) {
        WW_PUSH(all->subject->arena, next->accesses, over->accesses.items[i]);
    }
    over->accesses.count = start;
    return next;
}

// Returns the chain that the pointer's next access goes on with.
static chain *add_access(search *all, chain *over, ww_site *site) {
    const ww_site *earlier = ww_map_get(&over->seen, key_of(all, site));
    bool begins = earlier && over->count < MAX_PASSES && comes_back_to(earlier, site, &all->behind);
    over = begins ? chain_of(all, over, earlier) : over;
    size_t start = over->accesses.count;
    WW_PUSH(all->subject->arena, over->accesses, site);
    if (begins) {
        start = start_of_loop(over, start, earlier->loop);
        over->starts[over->count++] = start;
        over->seen_before = over->seen;
        over->seen = (ww_map){.arena = all->subject->arena};
        over->rounds = rounds_around(all->subject, earlier, site);
        over->has_barrier |= all->behind.barrier && all->behind.barrier > earlier;
    }
    if (begins || ww_map_get(&over->seen_before, key_of(all, site))) {
        over->last_return = site;
    }
    for (size_t i = start; i < over->accesses.count; i++) {
        ww_map_put(&over->seen, key_of(all, over->accesses.items[i]), over->accesses.items[i]);
    }
    return over;
}

// A pass repeats no more than the largest before it has touched.
static void weigh(ww_subject *subject, chain *over) {
    ww_passes *passes = &subject->passes;
    double touched = 0, stored = 0, sizes[MAX_PASSES];
    for (size_t pass = 0; pass < over->count; pass++) {
        size_t end = pass + 1 < over->count ? over->starts[pass + 1] : over->accesses.count;
        double bytes[2] = {0}; // loaded and stored
        for (size_t i = over->starts[pass]; i < end; i++) {
            const ww_site *site = over->accesses.items[i];
            bytes[site->operation == WW_OP_STORE] += bytes_of(site);
        }
        double repeated[2] = {fmin(bytes[0], touched), fmin(bytes[1], stored)};
        for (size_t i = over->starts[pass]; i < end; i++) {
            ww_site *site = over->accesses.items[i];
            bool stores = site->operation == WW_OP_STORE;
            site->pass = (int)pass;
            site->repeated_share = bytes[stores] > 0 ? repeated[stores] / bytes[stores] : 0;
        }
        passes->loaded_bytes += repeated[0];
        passes->stored_bytes += repeated[1];
        passes->first_loaded_bytes += pass == 0 && over->count > 1 ? bytes[0] : 0;
        sizes[pass] = fmax(bytes[0], bytes[1]);
        touched = fmax(touched, sizes[pass]);
        stored = fmax(stored, bytes[1]);
    }
    int count = 0;
    for (size_t pass = 0; pass < over->count; pass++) {
        count += sizes[pass] >= MIN_PASS_SHARE * touched;
    }
    if (count > 1) {
        passes->count = count > passes->count ? count : passes->count;
        passes->is_by_block |= over->has_barrier;
        over->block_bytes = touched / subject->blocks / over->rounds;
    }
}

// The most that a block has to come back to at one time. An intermediate result takes the place of
// the input that it is made from.
static double most_held(chain_list chains) {
    double most = 0;
    for (size_t i = 0; i < chains.count; i++) {
        const chain *own = chains.items[i];
        double held[2] = {0};
        for (size_t k = 0; own->block_bytes > 0 && k < chains.count; k++) {
            const chain *other = chains.items[k];
            const ww_site *now = own->accesses.items[own->starts[1]];
            if (other->block_bytes > 0 && other->accesses.items[0] <= now &&
                now <= other->last_return) {
                held[other->accesses.items[0]->operation == WW_OP_STORE] += other->block_bytes;
            }
        }
        most = fmax(most, fmax(held[0], held[1]));
    }
    return most;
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
        bool is_common = is_direct_access(site) && subject->blocks > 1 &&
                         addresses[site - subject->sites.items].block_axes == 0;
        *(is_common ? &common : &own) += site->operation == WW_OP_STORE ? 0 : bytes;
    }
    bool fits = common / subject->blocks < subject->l2_bytes / 2;
    subject->passes.other_loaded_bytes = own + (fits ? common / subject->blocks : common);
}

void ww_passes_find(ww_subject *subject) {
    search all = {subject, .addresses = ww_address_trace(subject, 0)};
    ww_map by_pointer = {.arena = subject->arena};
    WW_EACH_SITE(site, subject) {
        ww_address address = all.addresses[site - subject->sites.items];
        // What textures and bulk copies fetch is not counted, so DRAM's bytes cannot be explained.
        if (site->operation == WW_OP_TEXTURE || site->operation == WW_OP_BULK_COPY) {
            return;
        }
        follow(subject->arena, &all.behind, site);
        if (!is_direct_access(site) || address.buffer == 0 ||
            !ww_address_is_by_block(subject, address)) {
            continue;
        }
        chain **latest = WW_MAP_ENTRY(&by_pointer, address.buffer, chain *);
        if (*latest || all.chains.count < MAX_CHAINS) {
            *latest = add_access(&all, *latest ? *latest : add_chain(&all), site);
        }
    }
    for (size_t i = 0; i < all.chains.count; i++) {
        weigh(subject, all.chains.items[i]);
    }
    subject->passes.block_bytes = most_held(all.chains);
    add_up_the_rest(subject, all.addresses);
}

static double share_of_l2(const ww_subject *subject) {
    double per_sm = floor(subject->theoretical_warps * subject->blocks / subject->warps);
    return subject->passes.block_bytes * fmin(subject->blocks, per_sm * subject->sm_count) /
           subject->l2_bytes;
}

double ww_passes_expected_misses(const ww_subject *subject) {
    // Blocks that share their rows leave fewer distinct bytes than their first passes ask for.
    if (ww_subject_metric(subject, WW_DRAM_READ_BYTES) <
        MIN_OWN_SHARE * subject->passes.first_loaded_bytes) {
        return 0;
    }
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

double ww_passes_dram_share(const ww_subject *subject) {
    return ww_passes_dram_bytes(subject) / ww_subject_metric(subject, WW_DRAM_BYTES);
}
