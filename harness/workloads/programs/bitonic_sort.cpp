#include "workloads/programs/host_versions.hpp"
#include "workloads/programs/program.hpp"
#include "workloads/workload.hpp"

namespace tickproof::programs {
namespace {

// Sorts `size` keys, a power of two.
class BitonicSort : public Program {
public:
    BitonicSort(TrialContext& context, std::size_t size)
        : group_(common_group(context.driver(), "programs", {"bitonic_pass"})),
          keys_(seeded_words(size, context.seed())),
          scratch_(size),
          expected_(size),
          sorted_(size) {}

    void run_on_host() override { radix_sort(keys_, scratch_, expected_); }

    std::vector<Form> forms() override {
        return {{"copied", [this](CallTimer& calls) { sort(calls, true); }},
                {"resident", [this](CallTimer& calls) { sort(calls, false); }}};
    }

    void verify() override { verify_and_poison(sorted_, expected_); }

private:
    void sort(CallTimer& calls, bool copy_every_pass) {
        const auto count = static_cast<cl_uint>(keys_.size());
        cl::Kernel& pass = calls.kernel("programs", "bitonic_pass");
        const cl::Memory& buffer = calls.buffer(count * sizeof(cl_uint));
        calls.upload(buffer, keys_);
        for (cl_uint run = 2; run <= count; run *= 2) {
            for (cl_uint stride = run / 2; stride > 0; stride /= 2) {
                if (copy_every_pass && run > 2) {
                    calls.download(buffer, sorted_);
                    calls.upload(buffer, sorted_);
                }
                calls.launch(pass, count / 2, group_, buffer, count / 2, run, stride);
            }
        }
        calls.download(buffer, sorted_);
    }

    std::size_t group_;
    std::vector<std::uint32_t> keys_;
    std::vector<std::uint32_t> scratch_;
    std::vector<std::uint32_t> expected_;
    std::vector<std::uint32_t> sorted_;
};

const Registration<Workload> sort_program{
    {.name = workload::Program("sort").name,
     .description = "A whole bitonic sort: copied both ways on every pass, and resident.",
     .run = sweep<BitonicSort>}};

}  // namespace
}  // namespace tickproof::programs
