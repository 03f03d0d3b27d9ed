#include <array>
#include <numeric>

#include "model/error.hpp"
#include "workloads/peaks/tuned_kernels.hpp"

namespace tickproof {
namespace {

// Lists: `width`, `group` and `items`. Texts: `type`, float, double or uint. Numbers: `multiply_adds` an
// item.
class ArithmeticRate : public TunedCommand {
public:
    explicit ArithmeticRate(TrialContext& context) : TunedCommand(context), type_(job.text("type")) {
        if (type_ == "double" &&
            session.device().getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") == std::string::npos) {
            throw Unsupported("the device has no double precision");
        }
        lanes_ = type_ == "double"  ? lane_numbers<cl_double>()
                 : type_ == "float" ? lane_numbers<cl_float>()
                                    : lane_numbers<cl_uint>();
        for (std::size_t index = 0; index < job.timing.variants.size(); ++index) {
            TunedKernel& tuned = add_kernel("rate_" + type_ + "_");
            tuned.items = setting("items", index);
            tuned.sums = poisoned_buffer(session, tuned.items * sizeof(cl_uint));
            tuned.kernel.setArg(0, lanes_);
            tuned.kernel.setArg(1, tuned.sums);
            tuned.kernel.setArg(2, static_cast<cl_uint>(steps(tuned) / steps_a_turn));
            tuned.kernel.setArg(3, factor());
            tuned.kernel.setArg(4, addend());
        }
    }

    void verify(std::span<Sample> /*samples*/) override {
        for (const TunedKernel& tuned : kernels) {
            // All the steps together are one map, x to scale x + shift.
            cl_uint scale = 1;
            cl_uint shift = 0;
            for (std::size_t step = 0; step < steps(tuned); ++step) {
                scale *= factor();
                shift = shift * factor() + addend();
            }
            const auto lanes = static_cast<cl_uint>(tuned.width);
            const cl_uint first_starts = chains * lanes * (lanes + 1) / 2 + lanes * chains * (chains - 1) / 2;
            verify_buffer(session, tuned.sums, {0, tuned.items * sizeof(cl_uint)}, [&](std::size_t item) {
                return scale * (first_starts + chains * lanes * static_cast<cl_uint>(item % 64)) +
                       chains * lanes * shift;
            });
        }
    }

private:
    static constexpr cl_uint chains = 8;
    static constexpr std::size_t steps_a_turn = 16;

    std::size_t steps(const TunedKernel& tuned) const {
        return static_cast<std::size_t>(job.number("multiply_adds")) / chains / tuned.width;
    }

    // The kernel cannot know that floats are multiplied by one, which keeps them whole, and so exact.
    cl_uint factor() const { return type_ == "uint" ? seed | 1U : 1; }
    cl_uint addend() const { return 1 + seed % 7; }

    template <typename Scalar>
    cl::Buffer lane_numbers() {
        std::array<Scalar, 16> numbers{};
        std::iota(numbers.begin(), numbers.end(), Scalar{1});
        return {session.context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers.data()};
    }

    std::string type_;
    cl::Buffer lanes_;
};

const Registration<Workload> arithmetic_rate_workload{
    {.name = "arithmetic_rate",
     .description = "Multiplies and adds, in any type, vector width and work-group size.",
     .run = sample_command<ArithmeticRate>}};

}  // namespace
}  // namespace tickproof
