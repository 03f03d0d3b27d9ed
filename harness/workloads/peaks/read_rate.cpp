#include <fmt/format.h>

#include <algorithm>

#include "model/error.hpp"
#include "workloads/peaks/tuned_kernels.hpp"

namespace tickproof {
namespace {

class ReadRate : public TunedCommand {
public:
    explicit ReadRate(TrialContext& context)
        : TunedCommand(context),
          parameters_(context.parameters<workload::ReadRate>()),
          input_(patterned_buffer(driver, std::size_t{1} << std::ranges::max(parameters_.footprint), seed)) {
        for (std::size_t index = 0; index < parameters_.total.size(); ++index) {
            TunedKernel& tuned =
                add_kernel("read_", parameters_.width.at(index), parameters_.group.at(index));
            tuned.items = vectors(index, parameters_.total) / reads_an_item;
            tuned.sums = poisoned_buffer(driver, (tuned.items / tuned.group + 1) * sizeof(std::uint32_t));
            const bool contiguous = parameters_.contiguous.at(index) != 0;
            tuned.kernel->set_all(input_, tuned.sums,
                                  static_cast<std::uint32_t>(vectors(index, parameters_.footprint) - 1),
                                  static_cast<std::uint32_t>(contiguous ? reads_an_item / quarters : 1),
                                  static_cast<std::uint32_t>(read_stride(index)));
        }
    }

    void verify(std::span<Sample> /*samples*/) override {
        constexpr std::size_t groups_checked = 256;
        for (std::size_t index = 0; index < kernels.size(); ++index) {
            const TunedKernel& tuned = kernels[index];
            std::vector<std::uint32_t> sums(tuned.items / tuned.group);
            driver.untimed_queue().run(
                op::Read{tuned.sums.get(), {0, sums.size() * sizeof(std::uint32_t)}, sums.data()});
            for (std::size_t check = 0; check < groups_checked; ++check) {
                const std::size_t group = (sums.size() - 1) * check / (groups_checked - 1);
                if (sums[group] != first_items_sum(index, group)) {
                    throw WrongAnswer(fmt::format("work-group {} summed its uint{} reads to {:#x}, not {:#x}",
                                                  group, tuned.width, sums[group],
                                                  first_items_sum(index, group)));
                }
            }
        }
    }

private:
    static constexpr std::size_t reads_an_item = 16;
    static constexpr std::size_t quarters = 4;

    std::size_t vectors(std::size_t index, const std::vector<int>& log2_bytes) const {
        return (std::size_t{1} << log2_bytes.at(index)) / sizeof(std::uint32_t) / kernels[index].width;
    }
    std::size_t read_stride(std::size_t index) const {
        return parameters_.contiguous.at(index) != 0 ? 1 : kernels[index].group;
    }

    std::uint32_t first_items_sum(std::size_t index, std::size_t group) const {
        const TunedKernel& tuned = kernels[index];
        const std::size_t first = group * reads_an_item * tuned.group % vectors(index, parameters_.footprint);
        std::uint32_t sum = 0;
        for (std::size_t read = 0; read < reads_an_item; ++read) {
            const std::size_t vector = first + read % quarters * (reads_an_item / quarters) * tuned.group +
                                       read / quarters * read_stride(index);
            for (std::size_t lane = 0; lane < tuned.width; ++lane) {
                sum += pattern_word(seed, vector * tuned.width + lane);
            }
        }
        return sum;
    }

    workload::ReadRate parameters_;
    std::unique_ptr<Buffer> input_;
};

const Registration<Workload> read_rate_workload{
    {.name = workload::ReadRate::name,
     .description = "Reads memory, in any vector width and work-group size.",
     .run = sample_command<ReadRate>}};

}  // namespace
}  // namespace tickproof
