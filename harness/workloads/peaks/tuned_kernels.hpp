#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof {

inline cl::Kernel peaks_kernel(Session& session, const std::string& name) {
    const bool cpu = (session.device().getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
    return session.kernel("peaks", name, cpu ? "-DCPU_DEVICE" : "");
}

// A command whose variants are variants of a kernel: a variant's size is an index into each of the job's
// lists. Every variant writes its own buffer of sums.
class TunedCommand : public Command {
public:
    void prepare(std::size_t /*index*/, std::int64_t size) override { next_ = &kernels.at(size); }

    cl_int enqueue(const Launch& launch) override {
        return clEnqueueNDRangeKernel(launch.queue, next_->kernel(), 1, nullptr, &next_->items, &next_->group,
                                      launch.wait_count, launch.wait_list, launch.event);
    }

protected:
    struct TunedKernel {
        cl::Kernel kernel;
        std::size_t width = 0;
        std::size_t group = 0;
        std::size_t items = 0;
        cl::Buffer sums;
    };

    explicit TunedCommand(TrialContext& context)
        : session(context.session()),
          job(context.job()),
          seed(static_cast<cl_uint>(context.seed())),
          context_(context) {}

    std::size_t setting(const char* list, std::size_t tuned) const {
        return static_cast<std::size_t>(job.lists.at(list).at(tuned));
    }

    // Takes the next variant's `width` and `group`. A group that the kernel cannot have is lowered to one
    // that it can, and the series `group` says what was used.
    TunedKernel& add_kernel(const std::string& kernel_prefix) {
        const std::size_t index = kernels.size();
        TunedKernel& tuned = kernels.emplace_back(
            TunedKernel{.width = setting("width", index), .group = setting("group", index)});
        tuned.kernel = peaks_kernel(session, kernel_prefix + std::to_string(tuned.width));
        tuned.group = std::min(tuned.group, largest_group(session, tuned.kernel));
        context_.record("group", static_cast<std::int64_t>(tuned.group));
        return tuned;
    }

    Session& session;
    const Job& job;
    cl_uint seed;
    std::vector<TunedKernel> kernels;

private:
    TrialContext& context_;
    TunedKernel* next_ = nullptr;
};

}  // namespace tickproof
