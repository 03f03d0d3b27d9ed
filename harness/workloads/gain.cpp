#include <algorithm>
#include <set>
#include <vector>

#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

class GainCommand : public Command {
public:
    explicit GainCommand(TrialContext& context)
        : driver_(context.driver()),
          timing_(context.job().timing),
          seed_(static_cast<std::uint32_t>(context.seed())),
          regions_(timing_, pixel_bytes),
          kernel_(driver_.kernel("gain", "gain", context.parameters<workload::Gain>().options)),
          group_(group_size(driver_, *kernel_)),
          input_(patterned_buffer(driver_, regions_.total_bytes(), seed_)) {
        // Queues that write one buffer at once would be undefined.
        for (int queue = 0; queue < timing_.queues(); ++queue) {
            outputs_.push_back(poisoned_buffer(driver_, regions_.total_bytes()));
        }
        kernel_->set(0, input_);
        kernel_->set(4, factor);
        context.trial().work = "gain";
    }

    Operation prepare(const NextLaunch& next) override {
        kernel_->set(1, outputs_.at(timing_.queue_of(next.index)));
        kernel_->set<std::uint64_t>(2, regions_.of(next.size).offset / pixel_bytes);
        kernel_->set<std::uint64_t>(3, next.size);
        return op::Launch{kernel_.get(), round_up(next.size, group_), group_};
    }

    void verify(std::span<Sample> samples) override {
        std::set<std::pair<int, std::int64_t>> written;
        for (const Sample& sample : samples) {
            written.emplace(sample.queue, timing_.variants.at(sample.variant).size);
        }
        for (const auto& [queue, size] : written) {
            verify_buffer(driver_, *outputs_.at(queue), regions_.of(size),
                          [this](std::size_t index) { return brightened(pattern_word(seed_, index)); });
        }
    }

private:
    static constexpr std::size_t pixel_bytes = 4;
    static constexpr std::uint32_t factor = 320;  // in 256ths

    static std::uint32_t brightened(std::uint32_t pixel) {
        const auto channel = [pixel](unsigned shift) {
            return std::min(((pixel >> shift) & 255U) * factor / 256, 255U) << shift;
        };
        return channel(0) | channel(8) | channel(16) | channel(24);
    }

    DeviceContext& driver_;
    const Timing& timing_;
    std::uint32_t seed_;
    Regions regions_;
    std::unique_ptr<Kernel> kernel_;
    std::size_t group_;
    std::unique_ptr<Buffer> input_;
    std::vector<std::unique_ptr<Buffer>> outputs_;
};

const Registration<Workload> gain_workload{{.name = workload::Gain::name,
                                            .description = "Image gain: reads and writes 4 bytes a pixel.",
                                            .run = sample_command<GainCommand>}};

}  // namespace
}  // namespace tickproof
