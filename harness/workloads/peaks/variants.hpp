#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "workloads/command.hpp"
#include "workloads/pattern.hpp"
#include "workloads/registry.hpp"

namespace tickproof {

inline cl::Kernel peaks_kernel(Session& session, const std::string& name) {
    const bool cpu = (session.device().getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
    return session.kernel("peaks", name, cpu ? "-DCPU_DEVICE" : "");
}

// A command whose arms are variants of a kernel: an arm's size is an index into each of the job's lists.
// Every variant writes its own buffer of sums.
class VariantCommand : public Command {
public:
    void prepare(std::size_t /*index*/, std::int64_t size) override { next_ = &variants.at(size); }

    cl_int enqueue(const Launch& launch) override {
        return clEnqueueNDRangeKernel(launch.queue, next_->kernel(), 1, nullptr, &next_->items, &next_->group,
                                      launch.wait_count, launch.wait_list, launch.event);
    }

protected:
    struct Variant {
        cl::Kernel kernel;
        std::size_t width = 0;
        std::size_t group = 0;
        std::size_t items = 0;
        cl::Buffer sums;
    };

    explicit VariantCommand(Bench& bench)
        : session(bench.session()),
          job(bench.job()),
          seed(static_cast<cl_uint>(bench.seed())),
          bench_(bench) {}

    std::size_t setting(const char* list, std::size_t variant) const {
        return static_cast<std::size_t>(job.lists.at(list).at(variant));
    }

    // Takes the next variant's `width` and `group`. A group that the kernel cannot have is lowered to one
    // that it can, and the series `group` says what was used.
    Variant& add_variant(const std::string& kernel_prefix) {
        const std::size_t index = variants.size();
        Variant& variant = variants.emplace_back(
            Variant{.width = setting("width", index), .group = setting("group", index)});
        variant.kernel = peaks_kernel(session, kernel_prefix + std::to_string(variant.width));
        variant.group = std::min(variant.group, largest_group(session, variant.kernel));
        bench_.record("group", static_cast<std::int64_t>(variant.group));
        return variant;
    }

    Session& session;
    const Job& job;
    cl_uint seed;
    std::vector<Variant> variants;

private:
    Bench& bench_;
    Variant* next_ = nullptr;
};

}  // namespace tickproof
