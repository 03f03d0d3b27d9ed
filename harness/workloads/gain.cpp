#include <algorithm>
#include <set>
#include <vector>

#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// Brightens `size` RGBA pixels. Texts: `options` for the build.
class Gain : public Command {
public:
    explicit Gain(TrialContext& context)
        : session_(context.session()),
          timing_(context.job().timing),
          seed_(static_cast<cl_uint>(context.seed())),
          regions_(timing_, pixel_bytes),
          kernel_(session_.kernel("gain", "gain", context.job().text("options"))),
          group_(group_size(session_, kernel_)),
          input_(patterned_buffer(session_, regions_.total_bytes(), seed_)) {
        // Queues that write one buffer at once would be undefined.
        for (int queue = 0; queue < timing_.queues(); ++queue) {
            outputs_.push_back(poisoned_buffer(session_, regions_.total_bytes()));
        }
        kernel_.setArg(0, input_);
        kernel_.setArg(4, factor);
        context.trial().work = "gain";
    }

    void prepare(std::size_t index, std::int64_t size) override {
        kernel_.setArg(1, outputs_.at(timing_.queue_of(index)));
        kernel_.setArg<cl_ulong>(2, regions_.of(size).offset / pixel_bytes);
        kernel_.setArg<cl_ulong>(3, size);
        items_ = round_up(size, group_);
    }

    cl_int enqueue(const Launch& launch) override {
        return clEnqueueNDRangeKernel(launch.queue, kernel_(), 1, nullptr, &items_, &group_,
                                      launch.wait_count, launch.wait_list, launch.event);
    }

    void verify(std::span<Sample> samples) override {
        std::set<std::pair<int, std::int64_t>> written;
        for (const Sample& sample : samples) {
            written.emplace(sample.queue, timing_.variants.at(sample.variant).size);
        }
        for (const auto& [queue, size] : written) {
            verify_buffer(session_, outputs_.at(queue), regions_.of(size),
                          [this](std::size_t index) { return brightened(pattern_word(seed_, index)); });
        }
    }

private:
    static constexpr std::size_t pixel_bytes = 4;
    static constexpr cl_uint factor = 320;  // in 256ths

    static std::uint32_t brightened(std::uint32_t pixel) {
        const auto channel = [pixel](unsigned shift) {
            return std::min(((pixel >> shift) & 255U) * factor / 256, 255U) << shift;
        };
        return channel(0) | channel(8) | channel(16) | channel(24);
    }

    Session& session_;
    const Timing& timing_;
    cl_uint seed_;
    Regions regions_;
    cl::Kernel kernel_;
    std::size_t group_;
    std::size_t items_ = 0;
    cl::Buffer input_;
    std::vector<cl::Buffer> outputs_;
};

const Registration<Workload> gain_workload{{.name = "gain",
                                            .description = "Image gain: reads and writes 4 bytes a pixel.",
                                            .run = sample_command<Gain>}};

}  // namespace
}  // namespace tickproof
