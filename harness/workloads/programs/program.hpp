#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "workloads/programs/ledger.hpp"

namespace tickproof::programs {

struct Form {
    std::string_view name;
    std::function<void(Ledger&)> run;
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

using MakeProgram = std::unique_ptr<Program> (*)(Bench&, std::size_t size);

// Runs the host version and every form at the size of each arm in turn. It stops after the first size at
// which one run of each, builds apart, exceeds Timing::budget_ns, but not before Timing::min_blocks sizes.
void sweep_sizes(Bench& bench, MakeProgram make);

template <typename ProgramType>
void sweep(Bench& bench) {
    sweep_sizes(bench, [](Bench& own, std::size_t size) -> std::unique_ptr<Program> {
        return std::make_unique<ProgramType>(own, size);
    });
}

// A power of two that every one of the file's named kernels can use as its work-group size.
std::size_t common_group(Session& session, const char* file, std::initializer_list<const char*> kernels);

// Builds the kernel. Throws Unsupported if it cannot run in work-groups of this size.
cl::Kernel kernel_for_group(Session& session, const char* file, const char* name, std::size_t group);

std::vector<std::uint32_t> seeded_words(std::size_t count, std::uint64_t seed);
std::vector<float> seeded_floats(std::size_t count, std::uint64_t seed, float low, float high);

// Both throw WrongAnswer, and poison `found`. Floats may differ by what another order of summation explains.
void verify_and_poison(std::vector<std::uint32_t>& found, const std::vector<std::uint32_t>& expected);
void verify_and_poison(std::vector<float>& found, const std::vector<float>& expected);

}  // namespace tickproof::programs
