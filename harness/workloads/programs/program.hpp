#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string_view>
#include <vector>

#include "workloads/programs/call_timer.hpp"

namespace tickproof::programs {

struct Form {
    std::string_view name;
    std::function<void(CallTimer&)> run;
};

// A whole program at one size, from input in host memory to answer in host memory.
class Program {
public:
    virtual ~Program() = default;

    // The optimised host version, whose answer is the reference.
    virtual void run_on_host() = 0;

    // The ways to run it on the device. The last is the right one.
    virtual std::vector<Form> forms() = 0;

    // Throws WrongAnswer unless the last form gave the reference. Poisons the answer for the next.
    virtual void verify() = 0;
};

using MakeProgram = std::unique_ptr<Program> (*)(TrialContext&, std::size_t size);

// Runs the host version and every form at the size of each variant in turn. It stops after the first size at
// which one run of each, builds apart, exceeds Timing::budget_ns, but not before Timing::min_blocks sizes.
// Sizes above `largest_size` are left out.
void sweep_sizes(TrialContext& context, MakeProgram make, std::int64_t largest_size);

template <typename ProgramType>
std::unique_ptr<Program> make_program(TrialContext& context, std::size_t size) {
    return std::make_unique<ProgramType>(context, size);
}

template <typename ProgramType>
void sweep(TrialContext& context) {
    sweep_sizes(context, make_program<ProgramType>, std::numeric_limits<std::int64_t>::max());
}

// A power of two that every one of the file's named kernels can use as its work-group size.
std::size_t common_group(DeviceContext& driver, const char* file, std::initializer_list<const char*> kernels);

std::vector<std::uint32_t> seeded_words(std::size_t count, std::uint64_t seed);
std::vector<float> seeded_floats(std::size_t count, std::uint64_t seed, float low, float high);

// Both throw WrongAnswer, and poison `found`. Floats may differ by what another order of summation explains.
void verify_and_poison(std::vector<std::uint32_t>& found, const std::vector<std::uint32_t>& expected);
void verify_and_poison(std::vector<float>& found, const std::vector<float>& expected);

}  // namespace tickproof::programs
