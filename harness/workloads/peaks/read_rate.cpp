#include <fmt/format.h>

#include <algorithm>

#include "model/error.hpp"
#include "workloads/peaks/tuned_kernels.hpp"

namespace tickproof {
namespace {

// Lists: `width`, `group`, `contiguous` (1: each item reads on), and the base-2 logarithms of the bytes that
// are read in all, `total`, and of those that they are read from, `footprint`.
class ReadRate : public TunedCommand {
public:
    explicit ReadRate(TrialContext& context)
        : TunedCommand(context),
          input_(patterned_buffer(session, std::size_t{1} << std::ranges::max(job.lists.at("footprint")),
                                  seed)) {
        for (std::size_t index = 0; index < job.timing.variants.size(); ++index) {
            TunedKernel& tuned = add_kernel("read_");
            tuned.items = vectors(index, "total") / reads_an_item;
            tuned.sums = poisoned_buffer(session, (tuned.items / tuned.group + 1) * sizeof(cl_uint));
            const bool contiguous = setting("contiguous", index) != 0;
            tuned.kernel.setArg(0, input_);
            tuned.kernel.setArg(1, tuned.sums);
            tuned.kernel.setArg(2, static_cast<cl_uint>(vectors(index, "footprint") - 1));
            tuned.kernel.setArg(3, static_cast<cl_uint>(contiguous ? reads_an_item / quarters : 1));
            tuned.kernel.setArg(4, static_cast<cl_uint>(read_stride(index)));
        }
    }

    void verify(std::span<Sample> /*samples*/) override {
        constexpr std::size_t groups_checked = 256;
        for (std::size_t index = 0; index < kernels.size(); ++index) {
            const TunedKernel& tuned = kernels[index];
            std::vector<cl_uint> sums(tuned.items / tuned.group);
            session.queue().enqueueReadBuffer(tuned.sums, CL_TRUE, 0, sums.size() * sizeof(cl_uint),
                                              sums.data());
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

    std::size_t vectors(std::size_t index, const char* list) const {
        return (std::size_t{1} << setting(list, index)) / sizeof(cl_uint) / kernels[index].width;
    }
    std::size_t read_stride(std::size_t index) const {
        return setting("contiguous", index) != 0 ? 1 : kernels[index].group;
    }

    cl_uint first_items_sum(std::size_t index, std::size_t group) const {
        const TunedKernel& tuned = kernels[index];
        const std::size_t first = group * reads_an_item * tuned.group % vectors(index, "footprint");
        cl_uint sum = 0;
        for (std::size_t read = 0; read < reads_an_item; ++read) {
            const std::size_t vector = first + read % quarters * (reads_an_item / quarters) * tuned.group +
                                       read / quarters * read_stride(index);
            for (std::size_t lane = 0; lane < tuned.width; ++lane) {
                sum += pattern_word(seed, vector * tuned.width + lane);
            }
        }
        return sum;
    }

    cl::Buffer input_;
};

const Registration<Workload> read_rate_workload{
    {.name = "read_rate",
     .description = "Reads memory, in any vector width and work-group size.",
     .run = sample_command<ReadRate>}};

}  // namespace
}  // namespace tickproof
