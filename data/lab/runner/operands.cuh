// The buffers of one case: its inputs as they were made, the copies that a variant is given, and
// what the reference made of them. They are made afresh for each round.
#pragma once

#include "plan.cuh"
#include "region.cuh"

#include <array>
#include <deque>
#include <map>

namespace ww_lab {

// A NaN, and then a huge number, since fmax and comparisons swallow a NaN. They differ as integers
// too, so that an element left unwritten cannot match both times.
constexpr uint8_t POISONS[] = {0xff, 0x7b};
constexpr int WORKSPACE_SLOTS = 4; // as in lab.cuh

// However loose the tolerance, an output whose differences have this share of the reference's norm
// is not its result. Among fewer elements, the norm itself can be small by chance.
constexpr double MAX_NORM_ERROR = 0.25;
constexpr int64_t MIN_NORM_ELEMENTS = 64;

struct Operand {
    const Buffer *buffer;
    Region original, given, expected;
    double expected_squares = 0;

    Elements elements(const Region &region) const {
        return {region.data(), buffer->count, buffer->type, buffer->element_bytes};
    }
};

class Operands {
  public:
    // Without guards there is no reference either, and a buffer ends where its allocation does.
    Operands(const Case &planned, bool is_checked)
        : shape(planned), guard_bytes(is_checked ? GUARD_BYTES : 0),
          tallies((planned.buffers.size() + WORKSPACE_SLOTS) * TALLY_KINDS) {
        for (const Buffer &buffer : shape.buffers) {
            Operand &operand = operands.emplace_back();
            size_t bytes = buffer.count * buffer.element_bytes;
            operand.buffer = &buffer;
            operand.given.allocate(bytes, guard_bytes,
                                   buffer.is_written ? OUTPUT_GUARD : INPUT_GUARD);
            if (buffer.is_read) {
                operand.original.allocate(bytes);
            }
            if (buffer.is_written && is_checked) {
                operand.expected.allocate(buffer.count * sizeof(double));
            }
            given.push_back(operand.given.data());
        }
    }

    std::vector<void *> given; // to a variant

    void draw_inputs(uint64_t seed, int round) {
        poison = POISONS[round % sizeof POISONS];
        for (Operand &operand : operands) {
            const Buffer &buffer = *operand.buffer;
            seed = scramble(seed + round);
            if (buffer.is_read) {
                fill_elements<<<blocks_for(buffer.count), PASS_THREADS>>>(
                    operand.elements(operand.original), buffer.fill, buffer.first, buffer.second,
                    seed);
            }
        }
    }

    std::vector<Region *> regions_to_prepare() {
        std::vector<Region *> regions;
        for (Operand &operand : operands) {
            regions.push_back(operand.buffer->is_read ? &operand.original : &operand.given);
        }
        return regions;
    }

    // Poisons the reference's outputs, or fills them if they are read too.
    std::vector<Region *> regions_for_reference() {
        std::vector<Region *> regions;
        for (Operand &operand : operands) {
            const Buffer &buffer = *operand.buffer;
            if (buffer.is_written && buffer.is_read) {
                widen_elements<<<blocks_for(buffer.count), PASS_THREADS>>>(
                    operand.elements(operand.original), operand.expected.data<double>());
            } else if (buffer.is_written) {
                operand.expected.set(POISONS[0], nullptr);
            }
            regions.push_back(buffer.is_written ? &operand.expected : &operand.original);
        }
        return regions;
    }

    // What is wrong with the reference's outputs, or nothing.
    std::string survey() {
        tallies.clear(nullptr);
        for (size_t i = 0; i < operands.size(); i++) {
            int64_t count = operands[i].buffer->is_written ? operands[i].buffer->count : 0;
            survey_reference<<<blocks_for(count), PASS_THREADS>>>(
                operands[i].expected.data<double>(), count, tally(i, VALUES));
        }
        tallies.fetch();
        for (size_t i = 0; i < operands.size(); i++) {
            const Tally &found = tallies[i * TALLY_KINDS + VALUES];
            operands[i].expected_squares = found.squares;
            if (found.faults) {
                return format("it leaves %s unwritten or NaN",
                              element_name(operands[i], found.first()).c_str());
            }
        }
        return "";
    }

    // Gives the next variant no trace of the last.
    void reset(cudaStream_t stream) {
        for (Operand &operand : operands) {
            operand.given.set_guards(stream);
            if (!operand.buffer->is_written) {
                operand.given.copy_from(operand.original, stream);
            }
        }
        for (Region &region : *workspaces) {
            if (region.is_allocated()) {
                region.set_guards(stream);
            }
        }
        tallies.clear(stream);
    }

    void restore_written(bool poisons, cudaStream_t stream) {
        for (Operand &operand : operands) {
            if (operand.buffer->is_written && operand.buffer->is_read) {
                operand.given.copy_from(operand.original, stream);
            } else if (operand.buffer->is_written && poisons) {
                operand.given.set(poison, stream);
            }
        }
        for (Region &region : *workspaces) {
            if (region.is_allocated() && poisons) {
                region.set(poison, stream);
            }
        }
    }

    // Of exactly this size, so that a guard zone follows.
    void *workspace(size_t bytes, int slot, cudaStream_t stream) {
        Region &region = (*workspaces)[slot];
        if (!region.is_allocated() || region.bytes() < bytes) {
            region.allocate(bytes, guard_bytes, OUTPUT_GUARD);
            region.set_guards(stream);
            region.set(poison, stream);
        }
        return region.data();
    }

    // Each keeps its workspaces, so that no allocation falls into its timed runs.
    void change_variant(int id) { workspaces = &all_workspaces[id]; }

    // Follows the variant on its stream, with no wait that would let stray work catch up.
    void compare(cudaStream_t stream) {
        for (size_t i = 0; i < operands.size(); i++) {
            Operand &operand = operands[i];
            if (operand.buffer->is_written) {
                compare_elements<<<blocks_for(operand.buffer->count), PASS_THREADS, 0, stream>>>(
                    operand.elements(operand.given), operand.expected.data<double>(),
                    shape.tolerance, scale_of(operand), poison, tally(i, VALUES));
            }
        }
    }

    // After `compare`: what the variant did wrong, or nothing. Raises `worst_error`.
    std::string judge(double &worst_error) {
        CHECK(cudaDeviceSynchronize());
        for (size_t i = 0; i < operands.size() + WORKSPACE_SLOTS; i++) {
            if (region(i).is_allocated()) {
                region(i).check_guards(tally(i, BEFORE), tally(i, AFTER), nullptr);
            }
            if (i < operands.size() && !operands[i].buffer->is_written) {
                region(i).check_same_as(operands[i].original, tally(i, CHANGES), nullptr);
            }
        }
        tallies.fetch();
        std::string fault;
        for (size_t i = 0; i < operands.size() + WORKSPACE_SLOTS && fault.empty(); i++) {
            fault = trespass(i);
        }
        for (size_t i = 0; i < operands.size() && fault.empty(); i++) {
            const Tally &found = tallies[i * TALLY_KINDS + VALUES];
            double error;
            memcpy(&error, &found.worst_error, sizeof error);
            worst_error = fmax(worst_error, error);
            fault = operands[i].buffer->is_written ? mismatch(operands[i], found) : "";
        }
        return fault;
    }

  private:
    enum {
        VALUES,
        CHANGES,
        BEFORE,
        AFTER,
        TALLY_KINDS
    };

    const Case &shape;
    size_t guard_bytes;
    std::deque<Operand> operands;
    std::map<int, std::array<Region, WORKSPACE_SLOTS>> all_workspaces;
    std::array<Region, WORKSPACE_SLOTS> *workspaces = &all_workspaces[NO_VARIANT];
    Tallies tallies;
    uint8_t poison = POISONS[0];

    Tally *tally(size_t i, int kind) const { return tallies.on_device(i * TALLY_KINDS + kind); }

    // The operands, and then the workspaces.
    Region &region(size_t i) {
        return i < operands.size() ? operands[i].given : (*workspaces)[i - operands.size()];
    }

    double scale_of(const Operand &operand) const {
        return shape.scale >= 0 ? shape.scale
                                : sqrt(operand.expected_squares / fmax(operand.buffer->count, 1));
    }

    static std::string element_name(const Operand &operand, int64_t index) {
        std::string indexes;
        for (size_t axis = operand.buffer->shape.size(); axis-- > 0;) {
            int64_t extent = operand.buffer->shape[axis];
            indexes = format(axis ? ", %lld" : "%lld", (long long)(index % extent)) + indexes;
            index /= extent;
        }
        return operand.buffer->name + (indexes.empty() ? "" : "[" + indexes + "]");
    }

    static double value_at(Elements all, int64_t index) {
        double bytes = 0;
        CHECK(cudaMemcpy(&bytes, static_cast<char *>(all.data) + index * all.element_bytes,
                         all.element_bytes, cudaMemcpyDeviceToHost));
        return with_element({&bytes, 1, all.type, all.element_bytes}, 0, Load{});
    }

    // A 32-bit integer has a digit more than a float needs.
    static std::string number_text(double value) {
        return format(value == floor(value) && fabs(value) < 1e15 ? "%.0f" : "%.9g", value);
    }

    std::string trespass(size_t i) const {
        const char *name = i < operands.size() ? operands[i].buffer->name.c_str() : "its workspace";
        const Tally *found = &tallies[i * TALLY_KINDS];
        if (found[AFTER].faults) {
            return format("it writes past the end of %s: %llu bytes, from byte %lld beyond it",
                          name, found[AFTER].faults, (long long)found[AFTER].first());
        }
        if (found[BEFORE].faults) {
            return format("it writes %llu bytes before the start of %s", found[BEFORE].faults,
                          name);
        }
        return found[CHANGES].faults ? format("it changes its input %s", name) : "";
    }

    std::string mismatch(const Operand &operand, const Tally &found) const {
        const char *name = operand.buffer->name.c_str();
        long long count = operand.buffer->count;
        if (found.faults) {
            std::string first = element_name(operand, found.first());
            if (found.unwritten == found.faults) {
                return format("%llu of %lld elements are not written%s, the first being %s",
                              found.faults, count,
                              poison == INPUT_GUARD ? " or are from beyond an input" : "",
                              first.c_str());
            }
            double value = value_at(operand.elements(operand.given), found.first());
            double expected = value_at({operand.expected.data(), count, 'd', 8}, found.first());
            // What is added to NaN stays NaN, and counters that get nothing keep their poison.
            bool looks_uncleared = !operand.buffer->is_read && (long long)found.faults == count &&
                                   (isnan(value) || found.unwritten > 0);
            return format(
                "%llu of %lld elements are beyond the tolerance of %g: %s is %s, not %s%s",
                found.faults, count, shape.tolerance, first.c_str(), number_text(value).c_str(),
                number_text(expected).c_str(),
                looks_uncleared
                    ? ". An output starts poisoned, so if `run` adds to it, it must clear it first"
                    : "");
        }
        bool is_many = count >= MIN_NORM_ELEMENTS;
        if (operand.expected_squares > 0 && !found.has_nonzero && (is_many || shape.scale < 0)) {
            return format("%s is all zeros, and the reference's is not", name);
        }
        double norm_error = sqrt(found.squares / operand.expected_squares);
        return is_many && operand.expected_squares > 0 && norm_error > MAX_NORM_ERROR
                   ? format("%s is off by %.0f%% of the reference's norm; the tolerance or scale "
                            "in cases.ini is too loose to say so",
                            name, 100 * norm_error)
                   : "";
    }
};

} // namespace ww_lab
