#include <fmt/format.h>

#include <algorithm>

#include "model/error.hpp"
#include "workloads/peaks/variants.hpp"

namespace tickproof {
namespace {

// Lists: `width`, `group`, `contiguous` (1: each item reads on), and the base-2 logarithms of the bytes that
// are read in all, `total`, and of those that they are read from, `footprint`.
class ReadRate : public VariantCommand {
public:
    explicit ReadRate(Bench& bench)
        : VariantCommand(bench),
          input_(patterned_buffer(session, std::size_t{1} << std::ranges::max(job.lists.at("footprint")),
                                  seed)) {
        for (std::size_t index = 0; index < job.timing.arms.size(); ++index) {
            Variant& variant = add_variant("read_");
            variant.items = vectors(index, "total") / reads_an_item;
            variant.sums = poisoned_buffer(session, (variant.items / variant.group + 1) * sizeof(cl_uint));
            const bool contiguous = setting("contiguous", index) != 0;
            variant.kernel.setArg(0, input_);
            variant.kernel.setArg(1, variant.sums);
            variant.kernel.setArg(2, static_cast<cl_uint>(vectors(index, "footprint") - 1));
            variant.kernel.setArg(3, static_cast<cl_uint>(contiguous ? reads_an_item / quarters : 1));
            variant.kernel.setArg(4, static_cast<cl_uint>(read_stride(index)));
        }
    }

    void verify(std::span<Sample> /*samples*/) override {
        constexpr std::size_t groups_checked = 256;
        for (std::size_t index = 0; index < variants.size(); ++index) {
            const Variant& variant = variants[index];
            std::vector<cl_uint> sums(variant.items / variant.group);
            session.queue().enqueueReadBuffer(variant.sums, CL_TRUE, 0, sums.size() * sizeof(cl_uint),
                                              sums.data());
            for (std::size_t check = 0; check < groups_checked; ++check) {
                const std::size_t group = (sums.size() - 1) * check / (groups_checked - 1);
                if (sums[group] != first_items_sum(index, group)) {
                    throw WrongAnswer(fmt::format("work-group {} summed its uint{} reads to {:#x}, not {:#x}",
                                                  group, variant.width, sums[group],
                                                  first_items_sum(index, group)));
                }
            }
        }
    }

private:
    static constexpr std::size_t reads_an_item = 16;
    static constexpr std::size_t quarters = 4;

    std::size_t vectors(std::size_t index, const char* list) const {
        return (std::size_t{1} << setting(list, index)) / sizeof(cl_uint) / variants[index].width;
    }
    std::size_t read_stride(std::size_t index) const {
        return setting("contiguous", index) != 0 ? 1 : variants[index].group;
    }

    cl_uint first_items_sum(std::size_t index, std::size_t group) const {
        const Variant& variant = variants[index];
        const std::size_t first = group * reads_an_item * variant.group % vectors(index, "footprint");
        cl_uint sum = 0;
        for (std::size_t read = 0; read < reads_an_item; ++read) {
            const std::size_t vector = first + read % quarters * (reads_an_item / quarters) * variant.group +
                                       read / quarters * read_stride(index);
            for (std::size_t lane = 0; lane < variant.width; ++lane) {
                sum += pattern_word(seed, vector * variant.width + lane);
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
