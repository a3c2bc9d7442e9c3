// Carries counts from PTX over to SASS. The line table says which PTX line each machine instruction
// comes from, but ptxas also unrolls, hoists and predicates. So each line has a home, the deepest
// loop with the most copies of it, and says how often its blocks there would run. A basic block
// runs as often as the median of its lines says. Accesses keep the totals of their PTX lines.
#include "advise/model/tally.h"

#include "advise/subject.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// An access or a floating-point operation has one machine instruction a copy. Integer work is split
// and merged, so it says less.
static const double EXACT_WEIGHT = 8;
// A wmma product is this many matrix instructions from Ampere on.
static const double INSTRUCTIONS_PER_WMMA = 2;
// Marking a loop takes as long as its body.
static const size_t MAX_LOOPS = 2000;

typedef struct {
    int32_t loop, depth; // the loop's last instruction, or 0; depth is -1 for out-of-line code
} region;

typedef struct {
    ww_instruction *instruction;
    ww_tally *tally; // or NULL
    int32_t line;
    region where;
    bool starts_block;
} slot;

typedef struct {
    region home;
    double copies;    // in the home
    double executed;  // by its machine accesses
    double accesses;  // their number
    size_t last_vote; // the end of the block in which it last voted
} line_state;

typedef struct {
    ww_arena *arena;
    slot *slots;
    size_t count;
    ww_map lines, copies;
} carrying;

typedef struct {
    double executed, weight;
    const ww_tally *tally;
} vote;

static bool is_compilers_own(const ww_instruction *instruction) {
    return instruction->subroutine && strncmp(instruction->subroutine, "__cuda_", 7) == 0;
}

static bool ends_block(ww_operation operation) {
    return operation == WW_OP_BRANCH || operation == WW_OP_EXIT;
}

static bool is_access(ww_operation operation) {
    return operation >= WW_OP_LOAD && operation <= WW_OP_ASYNC_COPY;
}

static line_state *state_of(carrying *all, const slot *at) {
    return WW_MAP_ENTRY(&all->lines, at->line, line_state);
}

// Code after the last exit that jumps back, such as that for a shuffle by a split warp, is no loop.
static void mark_regions(carrying *all, const ww_code *code) {
    size_t last_exit = 0, loops = 0;
    bool goes_on = false; // past an exit with a condition, which may be that of a loop
    for (size_t i = 0; i < all->count; i++) {
        const ww_instruction *instruction = all->slots[i].instruction;
        if (!instruction->subroutine && (instruction->operation == WW_OP_EXIT || goes_on)) {
            last_exit = i;
            goes_on = !instruction->always_jumps;
        }
    }
    for (size_t i = 0; i < all->count; i++) {
        const ww_instruction *instruction = all->slots[i].instruction;
        bool is_out_of_line = i > last_exit && !instruction->subroutine;
        all->slots[i].where.depth -= is_out_of_line;
        all->slots[i].starts_block |= i == 0 || ends_block(instruction[-1].operation);
        const ww_instruction *target =
            instruction->target ? ww_code_find(code, instruction->target) : NULL;
        size_t first = target ? (size_t)(target - code->instructions.items) : i;
        all->slots[first].starts_block |= target != NULL;
        if (instruction->operation != WW_OP_BRANCH || first >= i || loops++ >= MAX_LOOPS ||
            (is_out_of_line && first <= last_exit)) {
            continue;
        }
        for (size_t k = first; k <= i; k++) {
            all->slots[k].where.loop =
                all->slots[k].where.loop ? all->slots[k].where.loop : (int32_t)i;
            all->slots[k].where.depth++;
        }
    }
}

// Whether the instruction is the one that its PTX line stands for, rather than one of its helpers.
static bool is_exact(const slot *at) {
    ww_operation own = at->instruction->operation;
    const ww_warp_site *site = at->tally->site;
    bool is_single = is_access(own) || own == WW_OP_FP32 || own == WW_OP_FP32_FMA ||
                     own == WW_OP_FP64 || own == WW_OP_FP16 ||
                     (own >= WW_OP_TEXTURE && own <= WW_OP_BARRIER);
    bool is_wmma_access = is_access(own) && ww_slice_starts_with(site->instruction->name, "wmma");
    return is_single && own == site->operation && !is_wmma_access && !site->is_merged &&
           (!is_access(own) || at->instruction->width_bytes == site->width_bytes);
}

static double *copies_of(carrying *all, const slot *at) {
    int32_t key[] = {at->line, at->where.loop, at->where.depth,
                     (int32_t)at->instruction->operation};
    return WW_MAP_ENTRY(&all->copies, key, double);
}

// A line's copies in a region are those of its exact instruction, or else of its rarest.
static void find_homes(carrying *all) {
    for (slot *at = all->slots; at < all->slots + all->count; at++) {
        *copies_of(all, at) += 1;
    }
    for (slot *at = all->slots; at < all->slots + all->count; at++) {
        line_state *line = state_of(all, at);
        double copies = *copies_of(all, at);
        if (at->tally && (line->copies == 0 || at->where.depth > line->home.depth ||
                          (at->where.depth == line->home.depth && copies > line->copies))) {
            line->home = at->where;
            line->copies = copies;
        }
    }
    for (slot *at = all->slots; at < all->slots + all->count; at++) {
        line_state *line = state_of(all, at);
        if (at->where.loop == line->home.loop && at->where.depth == line->home.depth) {
            line->copies = fmin(line->copies, *copies_of(all, at));
        }
    }
}

static vote vote_of(carrying *all, const slot *at, size_t block_end) {
    line_state *line = state_of(all, at);
    const ww_instruction *instruction = at->instruction;
    if (!at->tally || (instruction->is_predicated && !ends_block(instruction->operation))) {
        return (vote){0};
    }
    bool exact = is_exact(at), has_voted = line->last_vote == block_end;
    bool is_home = at->where.loop == line->home.loop && at->where.depth == line->home.depth;
    bool is_wmma = ww_slice_starts_with(at->tally->site->instruction->name, "wmma");
    double copies =
        exact ? *copies_of(all, at) / (is_wmma ? INSTRUCTIONS_PER_WMMA : 1) : line->copies;
    // Away from its home a line is a copy in a loop's remainder, unless it was hoisted there.
    bool is_hoisted = !is_home && at->where.depth < line->home.depth;
    bool counts = !is_hoisted && !has_voted && !is_wmma && !is_access(instruction->operation);
    line->last_vote = exact || counts ? block_end : line->last_vote;
    return (vote){is_home ? at->tally->counts[WW_WARP_EXECUTED] / copies : 0,
                  exact ? EXACT_WEIGHT : counts, at->tally};
}

static int compare_votes(const void *left, const void *right) {
    const vote *a = left, *b = right;
    return (a->executed > b->executed) - (a->executed < b->executed);
}

// Exact divisions and roots call a routine only for zeros, infinities and subnormals.
static bool calls_rare_path(const ww_code *code, const ww_instruction *call) {
    const ww_instruction *callee = call->operation == WW_OP_CALL && !call->is_predicated
                                       ? ww_code_find(code, call->target)
                                       : NULL;
    return callee && callee->subroutine && strncmp(callee->subroutine, "__", 2) == 0 &&
           (strstr(callee->subroutine, "path") || strstr(callee->subroutine, "_full"));
}

static vote elect(carrying *all, const ww_code *code, size_t first, size_t end, vote *votes) {
    size_t count = 0;
    double weight = 0;
    for (size_t i = first; i < end; i++) {
        if (calls_rare_path(code, all->slots[i].instruction)) {
            return (vote){.weight = 1};
        }
        votes[count] = vote_of(all, &all->slots[i], end);
        weight += votes[count].weight;
        count += votes[count].weight > 0;
    }
    qsort(votes, count, sizeof *votes, compare_votes);
    double below = 0;
    for (size_t i = 0; i < count; i++) {
        below += votes[i].weight;
        if (2 * below >= weight) {
            return votes[i];
        }
    }
    return (vote){0};
}

// The branch that closes a loop may have no line of its own, and then runs as often as the head.
static vote vote_of_loop(const ww_code *code, const slot *closing, const vote *elected) {
    const ww_instruction *branch = closing->instruction;
    const ww_instruction *head = branch->operation == WW_OP_BRANCH && closing->where.depth > 0
                                     ? ww_code_find(code, branch->target)
                                     : NULL;
    return head && head < branch ? elected[head - code->instructions.items] : (vote){0};
}

// No block outside a loop runs more often than its function is entered, whatever was hoisted to it.
static void count_blocks(carrying *all, const ww_code *code, double warps) {
    vote *votes = WW_NEW_ARRAY(all->arena, vote, all->count), last = {0};
    vote *elected = WW_NEW_ARRAY(all->arena, vote, all->count); // by a block's first instruction
    for (size_t first = 0, end = 1; first < all->count; first = end++) {
        while (end < all->count && !all->slots[end].starts_block) {
            end++;
        }
        const slot *head = &all->slots[first];
        vote chosen = elect(all, code, first, end, votes);
        bool follows =
            first > 0 && head[-1].where.loop == head->where.loop && head->where.depth >= 0;
        chosen = chosen.weight > 0 ? chosen
                 : follows         ? last
                                   : vote_of_loop(code, &all->slots[end - 1], elected);
        if (head->where.depth <= 0 && !head->instruction->subroutine) {
            chosen.executed = first == 0 ? warps : fmin(chosen.executed, warps);
        }
        for (size_t i = first; i < end && chosen.tally && !is_compilers_own(head->instruction);
             i++) {
            ww_tally_give_lanes(chosen.tally, chosen.executed, all->slots[i].instruction);
        }
        last = elected[first] = chosen;
    }
}

// The compiler's routines that are no rare paths, such as a 64-bit division, run straight through.
static void count_routines(carrying *all, ww_code *code) {
    const ww_instruction *end = code->instructions.items + all->count;
    for (const ww_instruction *call = code->instructions.items; call < end; call++) {
        ww_instruction *callee = call->operation == WW_OP_CALL && !call->is_predicated &&
                                         call->counts[WW_AT_EXECUTED] > 0
                                     ? ww_code_find(code, call->target)
                                     : NULL;
        const char *name = callee && is_compilers_own(callee) ? callee->subroutine : NULL;
        for (; name && name != call->subroutine && callee < end && callee->subroutine == name;
             callee++) {
            for (int counter = WW_AT_EXECUTED; counter <= WW_AT_THREADS_ON; counter++) {
                callee->counts[counter] += call->counts[counter];
            }
            if (callee->operation == WW_OP_BRANCH && callee->target == 0) {
                break;
            }
        }
    }
}

static bool is_own_access(const slot *at) {
    const ww_instruction *instruction = at->instruction;
    const ww_warp_site *site = at->tally ? at->tally->site : NULL;
    bool swaps = instruction->operation == WW_OP_COMPARE_AND_SWAP;
    return site && is_access(instruction->operation) && site->space != WW_SPACE_NONE &&
           (instruction->space == site->space || instruction->space == WW_SPACE_NONE) &&
           (instruction->operation == site->operation ||
            (swaps && site->operation == WW_OP_ATOMIC));
}

// ptxas gives a merged access the line of any of its parts.
static void find_merged(carrying *all, const ww_tallies *tallies) {
    static const int reach = 400;
    for (slot *at = all->slots; at < all->slots + all->count; at++) {
        for (int step = 2; is_own_access(at) && at->tally->site->is_merged && step < 2 * reach;
             step++) {
            int line = at->line + (step % 2 ? step / 2 : -step / 2);
            ww_tally *other = ww_tallies_find(tallies, line);
            if (other && !other->site->is_merged &&
                other->site->operation == at->tally->site->operation &&
                other->site->space == at->tally->site->space &&
                other->site->width_bytes == at->instruction->width_bytes) {
                at->tally = other;
                at->line = line;
            }
        }
    }
}

// Lanes on one shared address take turns: in the unit, or for floats in a loop around a swap.
static void take_turns(carrying *all, const slot *at, double share) {
    const double *counts = at->tally->counts;
    const ww_ptx_instruction *ptx = at->tally->site->instruction;
    ww_instruction *atomic = at->instruction;
    double turns =
        counts[WW_WARP_KNOWN] > 0 ? counts[WW_WARP_SAME_ADDRESS] / counts[WW_WARP_KNOWN] : 1;
    // Lanes that count up, or add integers to one address, are combined before they get there.
    const ww_ptx_operand *added =
        ptx->operand_count > 0 ? &ptx->operands[ptx->operand_count - 1] : NULL;
    bool is_combined = atomic->is_predicated &&
                       counts[WW_WARP_ADDRESSES] <= counts[WW_WARP_KNOWN] &&
                       counts[WW_WARP_KNOWN] > 0 && !ww_slice_find(ptx->name, ".f");
    if (is_combined) {
        atomic->counts[WW_AT_THREADS_ON] = atomic->counts[WW_AT_EXECUTED];
    } else if (at->tally->site->space != WW_SPACE_SHARED ||
               (added && added->kind == WW_PTX_INTEGER && added->bits == 1)) {
        return;
    } else if (atomic->operation == WW_OP_ATOMIC) {
        atomic->counts[WW_AT_WAVEFRONTS] =
            fmax(atomic->counts[WW_AT_WAVEFRONTS], share * counts[WW_WARP_SAME_ADDRESS]);
    } else if (at->tally->site->operation == WW_OP_ATOMIC && at->where.loop > 0) {
        for (slot *part = all->slots + at->where.loop;
             part > all->slots && part->where.loop == at->where.loop; part--) {
            part->instruction->counts[WW_AT_EXECUTED] *= turns;
            part->instruction->counts[WW_AT_THREADS] *= (turns + 1) / 2;
            part->instruction->counts[WW_AT_THREADS_ON] *= (turns + 1) / 2;
            part->instruction->counts[WW_AT_WAVEFRONTS] *= turns;
        }
    }
}

// A spill, or another access that PTX does not have, is taken to be free of conflicts.
static void give_plain_access(ww_instruction *instruction) {
    double *counts = instruction->counts;
    double bytes = counts[WW_AT_THREADS] * fmax(4, instruction->width_bytes);
    if (instruction->space == WW_SPACE_LOCAL) {
        counts[WW_AT_LOCAL_SECTORS] = bytes / WW_SECTOR_BYTES;
        instruction->is_spill = true;
    } else if (instruction->space == WW_SPACE_SHARED) {
        counts[WW_AT_WAVEFRONTS] = counts[WW_AT_IDEAL_WAVEFRONTS] = counts[WW_AT_EXECUTED];
    }
}

static void carry_access(carrying *all, const slot *at) {
    ww_instruction *instruction = at->instruction;
    const line_state *line = state_of(all, at);
    const double *counts = at->tally->counts;
    double share = line->executed > 0 ? instruction->counts[WW_AT_EXECUTED] / line->executed
                                      : 1 / line->accesses;
    if (is_exact(at) || line->executed == 0) {
        // Under a predicate, the warp's other lanes stay active.
        double lanes = instruction->counts[WW_AT_THREADS] / instruction->counts[WW_AT_EXECUTED];
        ww_tally_give_lanes(at->tally, share * counts[WW_WARP_REQUESTS], instruction);
        instruction->counts[WW_AT_THREADS_ON] = share * counts[WW_WARP_THREADS_ON];
        if (instruction->is_predicated && lanes > 0) {
            instruction->counts[WW_AT_THREADS] = lanes * instruction->counts[WW_AT_EXECUTED];
        }
    }
    ww_tally_give_accesses(at->tally, share, instruction);
    if (instruction->operation == WW_OP_ATOMIC ||
        instruction->operation == WW_OP_COMPARE_AND_SWAP) {
        take_turns(all, at, share);
    }
}

static void carry_accesses(carrying *all) {
    for (const slot *at = all->slots; at < all->slots + all->count; at++) {
        if (is_own_access(at)) {
            state_of(all, at)->executed += at->instruction->counts[WW_AT_EXECUTED];
            state_of(all, at)->accesses++;
        }
    }
    for (const slot *at = all->slots; at < all->slots + all->count; at++) {
        if (is_own_access(at)) {
            carry_access(all, at);
        } else if (at->instruction->operation == WW_OP_CONSTANT_LOAD && at->tally) {
            at->instruction->has_unknown_address =
                at->tally->site->unknown != 0 && at->tally->site->operation == WW_OP_CONSTANT_LOAD;
        } else if (is_access(at->instruction->operation)) {
            give_plain_access(at->instruction);
        }
    }
}

// Lines that count in another text than ours seldom fall on an access by chance.
static bool lines_fit(const carrying *all) {
    size_t accesses = 0, found = 0, placed = 0;
    for (const slot *at = all->slots; at < all->slots + all->count; at++) {
        bool is_global = at->instruction->space == WW_SPACE_GLOBAL;
        accesses += is_global;
        found += is_global && at->tally && is_access(at->tally->site->operation);
        placed += at->tally != NULL;
    }
    return placed > 0 && 2 * found >= accesses;
}

bool ww_carry_counts(ww_arena *arena, const ww_tallies *tallies, ww_line_rows ptx_lines,
                     double warps, ww_code *code) {
    carrying all = {arena,
                    WW_NEW_ARRAY(arena, slot, code->instructions.count + 1),
                    code->instructions.count,
                    {.arena = arena},
                    {.arena = arena}};
    for (size_t i = 0, row = 0; i < all.count; i++) {
        ww_instruction *instruction = &code->instructions.items[i];
        while (row < ptx_lines.count && ptx_lines.items[row].offset <= instruction->address) {
            row++;
        }
        int line =
            row > 0 && !is_compilers_own(instruction) ? ptx_lines.items[row - 1].place.line : 0;
        all.slots[i] = (slot){instruction, ww_tallies_find(tallies, line), .line = line};
    }
    if (!lines_fit(&all)) {
        return false;
    }
    find_merged(&all, tallies);
    mark_regions(&all, code);
    find_homes(&all);
    count_blocks(&all, code, warps);
    count_routines(&all, code);
    carry_accesses(&all);
    return true;
}
