#pragma once

#include <string>
#include <vector>

#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof {

inline std::string peaks_options(const Device& device) {
    return device.kind == DeviceKind::cpu ? "-DCPU_DEVICE" : "";
}

inline std::unique_ptr<Kernel> peaks_kernel(TrialContext& context, const std::string& name) {
    return context.driver().kernel("peaks", name, peaks_options(context.device()));
}

// A command with a kernel of its own vector width and work-group size for each variant. Each writes its own
// buffer of sums.
class TunedCommand : public Command {
public:
    Operation prepare(const NextLaunch& next) override {
        const TunedKernel& tuned = kernels.at(next.variant);
        return op::Launch{tuned.kernel.get(), tuned.items, tuned.group};
    }

protected:
    struct TunedKernel {
        std::unique_ptr<Kernel> kernel;
        std::size_t width = 0;
        std::size_t group = 0;
        std::size_t items = 0;
        std::unique_ptr<Buffer> sums;
    };

    explicit TunedCommand(TrialContext& context)
        : driver(context.driver()), seed(static_cast<std::uint32_t>(context.seed())), context_(context) {}

    // A group that the kernel cannot have is lowered to one that it can, and the series `group` says what was
    // used.
    TunedKernel& add_kernel(const std::string& kernel_prefix, std::size_t width, std::size_t group) {
        TunedKernel& tuned = kernels.emplace_back(
            TunedKernel{peaks_kernel(context_, kernel_prefix + std::to_string(width)), width});
        tuned.group = std::min(group, largest_group(driver, *tuned.kernel));
        context_.record("group", static_cast<std::int64_t>(tuned.group));
        return tuned;
    }

    DeviceContext& driver;
    std::uint32_t seed;
    std::vector<TunedKernel> kernels;

private:
    TrialContext& context_;
};

}  // namespace tickproof
