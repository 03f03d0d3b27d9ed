#include <array>
#include <numeric>

#include "model/error.hpp"
#include "workloads/peaks/tuned_kernels.hpp"

namespace tickproof {
namespace {

class ArithmeticRate : public TunedCommand {
public:
    explicit ArithmeticRate(TrialContext& context)
        : TunedCommand(context), parameters_(context.parameters<workload::ArithmeticRate>()) {
        const std::string& type = parameters_.type;
        if (type == "double" && !driver.limits().double_precision) {
            throw Unsupported("the device has no double precision");
        }
        lanes_ = type == "double"  ? lane_numbers<double>()
                 : type == "float" ? lane_numbers<float>()
                                   : lane_numbers<std::uint32_t>();
        for (std::size_t index = 0; index < parameters_.items.size(); ++index) {
            TunedKernel& tuned =
                add_kernel("rate_" + type + "_", parameters_.width.at(index), parameters_.group.at(index));
            tuned.items = parameters_.items[index];
            tuned.sums = poisoned_buffer(driver, tuned.items * sizeof(std::uint32_t));
            tuned.kernel->set_all(lanes_, tuned.sums, static_cast<std::uint32_t>(steps(tuned) / steps_a_turn),
                                  factor(), addend());
        }
    }

    void verify(std::span<Sample> /*samples*/) override {
        for (const TunedKernel& tuned : kernels) {
            // All the steps together are one map, x to scale x + shift.
            std::uint32_t scale = 1;
            std::uint32_t shift = 0;
            for (std::size_t step = 0; step < steps(tuned); ++step) {
                scale *= factor();
                shift = shift * factor() + addend();
            }
            const auto lanes = static_cast<std::uint32_t>(tuned.width);
            const std::uint32_t first_starts =
                chains * lanes * (lanes + 1) / 2 + lanes * chains * (chains - 1) / 2;
            verify_buffer(
                driver, *tuned.sums, {0, tuned.items * sizeof(std::uint32_t)}, [&](std::size_t item) {
                    return scale * (first_starts + chains * lanes * static_cast<std::uint32_t>(item % 64)) +
                           chains * lanes * shift;
                });
        }
    }

private:
    static constexpr std::uint32_t chains = 8;
    static constexpr std::size_t steps_a_turn = 16;

    std::size_t steps(const TunedKernel& tuned) const {
        return static_cast<std::size_t>(parameters_.multiply_adds) / chains / tuned.width;
    }

    // The kernel cannot know that floats are multiplied by one, which keeps them whole, and so exact.
    std::uint32_t factor() const { return parameters_.type == "uint" ? seed | 1U : 1; }
    std::uint32_t addend() const { return 1 + seed % 7; }

    template <typename Scalar>
    std::unique_ptr<Buffer> lane_numbers() {
        std::array<Scalar, 16> numbers{};
        std::iota(numbers.begin(), numbers.end(), Scalar{1});
        std::unique_ptr<Buffer> buffer = driver.allocate(sizeof numbers);
        driver.untimed_queue().run(op::Write{buffer.get(), {0, sizeof numbers}, numbers.data()});
        return buffer;
    }

    workload::ArithmeticRate parameters_;
    std::unique_ptr<Buffer> lanes_;
};

const Registration<Workload> arithmetic_rate_workload{
    {.name = workload::ArithmeticRate::name,
     .description = "Multiplies and adds, in any type, vector width and work-group size.",
     .run = sample_command<ArithmeticRate>}};

}  // namespace
}  // namespace tickproof
