#include <array>
#include <numeric>

#include "model/error.hpp"
#include "workloads/peaks/variants.hpp"

namespace tickproof {
namespace {

// Lists: `width`, `group` and `items`. Texts: `type`, float, double or uint. Numbers: `multiply_adds` an
// item.
class ArithmeticRate : public VariantCommand {
public:
    explicit ArithmeticRate(Bench& bench) : VariantCommand(bench), type_(job.text("type")) {
        if (type_ == "double" &&
            session.device().getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") == std::string::npos) {
            throw Unsupported("the device has no double precision");
        }
        lanes_ = type_ == "double"  ? lane_numbers<cl_double>()
                 : type_ == "float" ? lane_numbers<cl_float>()
                                    : lane_numbers<cl_uint>();
        for (std::size_t index = 0; index < job.timing.arms.size(); ++index) {
            Variant& variant = add_variant("rate_" + type_ + "_");
            variant.items = setting("items", index);
            variant.sums = poisoned_buffer(session, variant.items * sizeof(cl_uint));
            variant.kernel.setArg(0, lanes_);
            variant.kernel.setArg(1, variant.sums);
            variant.kernel.setArg(2, static_cast<cl_uint>(steps(variant) / steps_a_turn));
            variant.kernel.setArg(3, factor());
            variant.kernel.setArg(4, addend());
        }
    }

    void verify(std::span<Sample> /*samples*/) override {
        for (const Variant& variant : variants) {
            // All the steps together are one map, x to scale x + shift.
            cl_uint scale = 1;
            cl_uint shift = 0;
            for (std::size_t step = 0; step < steps(variant); ++step) {
                scale *= factor();
                shift = shift * factor() + addend();
            }
            const auto lanes = static_cast<cl_uint>(variant.width);
            const cl_uint first_starts = chains * lanes * (lanes + 1) / 2 + lanes * chains * (chains - 1) / 2;
            verify_buffer(session, variant.sums, {0, variant.items * sizeof(cl_uint)}, [&](std::size_t item) {
                return scale * (first_starts + chains * lanes * static_cast<cl_uint>(item % 64)) +
                       chains * lanes * shift;
            });
        }
    }

private:
    static constexpr cl_uint chains = 8;
    static constexpr std::size_t steps_a_turn = 16;

    std::size_t steps(const Variant& variant) const {
        return static_cast<std::size_t>(job.number("multiply_adds")) / chains / variant.width;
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
