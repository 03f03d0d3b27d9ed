#include <cmath>

#include "workloads/linear_algebra.hpp"
#include "workloads/programs/host_versions.hpp"
#include "workloads/programs/program.hpp"
#include "workloads/workload.hpp"

namespace tickproof::programs {
namespace {

// Multiplies a matrix of side `size`, a multiple of 128, by another, over and over.
class ProductChain : public Program {
public:
    ProductChain(TrialContext& context, std::size_t size)
        : session_(opencl_session(context.driver())),
          side_(static_cast<cl_uint>(size)),
          source_(kernel_source("product")),
          binaries_(unwrap(*linear_algebra_kernel(context.driver(), "product", "product"))
                        .getInfo<CL_KERNEL_PROGRAM>()
                        .getInfo<CL_PROGRAM_BINARIES>()),
          start_(seeded_floats(size * size, context.seed(), -1, 1)),
          factor_(seeded_floats(size * size, ~context.seed(), -steady_limit(), steady_limit())),
          scratch_(size * size),
          expected_(size * size),
          answer_(size * size) {}

    void run_on_host() override {
        for (int step = 0; step < steps; step += 2) {
            multiply_matrices((step == 0 ? start_ : expected_).data(), factor_.data(), scratch_.data(),
                              side_);
            multiply_matrices(scratch_.data(), factor_.data(), expected_.data(), side_);
        }
    }

    std::vector<Form> forms() override {
        std::vector<Form> all{{"rebuilt", [this](CallTimer& calls) { chain(calls, Origin::source); }}};
        if (!binaries_.front().empty()) {
            all.push_back({"binary", [this](CallTimer& calls) { chain(calls, Origin::binary); }});
        }
        all.push_back({"reused", [this](CallTimer& calls) { chain(calls, Origin::kept); }});
        return all;
    }

    void verify() override { verify_and_poison(answer_, expected_); }

private:
    enum class Origin { source, binary, kept };

    // Even, so that the answer overwrites the input and no stale buffer can pass for it.
    static constexpr int steps = 4;

    // Entries up to this keep the product's magnitude from step to step.
    float steady_limit() const { return std::sqrt(3.0F / static_cast<float>(side_)); }

    cl::Kernel make_kernel(Origin origin) {
        if (origin == Origin::kept) {
            return session_.kernel("product", "product");
        }
        if (origin == Origin::source) {
            return {build_program(session_.context(), source_), "product"};
        }
        const cl::Program program(session_.context(), {session_.device()}, binaries_);
        program.build();
        return {program, "product"};
    }

    void chain(CallTimer& calls, Origin origin) {
        const std::size_t bytes = start_.size() * sizeof(float);
        const cl::Memory& factor = calls.buffer(bytes);
        const std::array turns{&calls.buffer(bytes), &calls.buffer(bytes)};
        calls.upload(factor, factor_);
        calls.upload(*turns[0], start_);
        cl::Kernel* kernel = nullptr;
        for (int step = 0; step < steps; ++step) {
            if (step == 0 || origin != Origin::kept) {
                calls.release_kernels();
                kernel = &calls.kernel([&] { return make_kernel(origin); });
            }
            calls.launch(product_shape(side_), *kernel, *turns.at(step % 2), factor, *turns.at(1 - step % 2),
                         side_);
        }
        calls.download(*turns[0], answer_);
    }

    Session& session_;
    cl_uint side_;
    std::string source_;
    cl::Program::Binaries binaries_;
    std::vector<float> start_;
    std::vector<float> factor_;
    std::vector<float> scratch_;
    std::vector<float> expected_;
    std::vector<float> answer_;
};

const Registration<Workload> product_program{
    {.name = workload::Program("product").name,
     .description = "A chain of matrix products: built anew, loaded from a binary, and with one kernel.",
     .run = sweep<ProductChain>}};

}  // namespace
}  // namespace tickproof::programs
