#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <numbers>

#include "device/opencl/backend.hpp"
#include "model/error.hpp"
#include "stats/random.hpp"
#include "workloads/conformance/evaluate.hpp"
#include "workloads/conformance/ulp.hpp"
#include "workloads/workload.hpp"

namespace tickproof::conformance {
namespace {

using Precise = long double;
static_assert(std::numeric_limits<Precise>::digits >= 64, "the reference must be finer than double");

struct RealCase {
    Precise x = 0;
    Precise y = 0;
    Precise z = 0;
};
using At = const RealCase&;

// The reduction is exact, so the zeros stay zeros.
Precise sine_of_half_turns(Precise x) {
    const Precise whole = std::round(x);
    return std::sin(std::numbers::pi_v<Precise> * (x - whole)) * (std::fmod(whole, 2) == 0 ? 1 : -1);
}

struct MathsBuiltIn {
    const char* name;
    const char* text;
    Precise (*reference)(At);
};

// One operation each, which leaves a compiler nothing to contract.
const std::vector<MathsBuiltIn> maths_built_ins{
    {"add", "x + y", [](At at) { return at.x + at.y; }},
    {"subtract", "x - y", [](At at) { return at.x - at.y; }},
    {"multiply", "x * y", [](At at) { return at.x * at.y; }},
    {"divide", "x / y", [](At at) { return at.x / at.y; }},
    {"fma", "fma(x, y, z)", [](At at) { return std::fma(at.x, at.y, at.z); }},
    {"sqrt", "sqrt(x)", [](At at) { return std::sqrt(at.x); }},
    {"rsqrt", "rsqrt(x)", [](At at) { return 1 / std::sqrt(at.x); }},
    {"cbrt", "cbrt(x)", [](At at) { return std::cbrt(at.x); }},
    {"hypot", "hypot(x, y)", [](At at) { return std::hypot(at.x, at.y); }},
    {"pow", "pow(x, y)", [](At at) { return std::pow(at.x, at.y); }},
    {"exp", "exp(x)", [](At at) { return std::exp(at.x); }},
    {"exp2", "exp2(x)", [](At at) { return std::exp2(at.x); }},
    {"exp10", "exp10(x)", [](At at) { return std::pow(10.0L, at.x); }},
    {"expm1", "expm1(x)", [](At at) { return std::expm1(at.x); }},
    {"log", "log(x)", [](At at) { return std::log(at.x); }},
    {"log2", "log2(x)", [](At at) { return std::log2(at.x); }},
    {"log10", "log10(x)", [](At at) { return std::log10(at.x); }},
    {"log1p", "log1p(x)", [](At at) { return std::log1p(at.x); }},
    {"sin", "sin(x)", [](At at) { return std::sin(at.x); }},
    {"cos", "cos(x)", [](At at) { return std::cos(at.x); }},
    {"tan", "tan(x)", [](At at) { return std::tan(at.x); }},
    {"sinpi", "sinpi(x)", [](At at) { return sine_of_half_turns(at.x); }},
    {"asin", "asin(x)", [](At at) { return std::asin(at.x); }},
    {"acos", "acos(x)", [](At at) { return std::acos(at.x); }},
    {"atan", "atan(x)", [](At at) { return std::atan(at.x); }},
    {"atan2", "atan2(x, y)", [](At at) { return std::atan2(at.x, at.y); }},
    {"sinh", "sinh(x)", [](At at) { return std::sinh(at.x); }},
    {"cosh", "cosh(x)", [](At at) { return std::cosh(at.x); }},
    {"tanh", "tanh(x)", [](At at) { return std::tanh(at.x); }},
    {"asinh", "asinh(x)", [](At at) { return std::asinh(at.x); }},
    {"acosh", "acosh(x)", [](At at) { return std::acosh(at.x); }},
    {"atanh", "atanh(x)", [](At at) { return std::atanh(at.x); }},
    {"erf", "erf(x)", [](At at) { return std::erf(at.x); }},
    {"erfc", "erfc(x)", [](At at) { return std::erfc(at.x); }},
    {"fmod", "fmod(x, y)", [](At at) { return std::fmod(at.x, at.y); }},
    {"floor", "floor(x)", [](At at) { return std::floor(at.x); }},
    {"ceil", "ceil(x)", [](At at) { return std::ceil(at.x); }},
    {"trunc", "trunc(x)", [](At at) { return std::trunc(at.x); }},
    {"round", "round(x)", [](At at) { return std::round(at.x); }},
    {"rint", "rint(x)", [](At at) { return std::rint(at.x); }},
};

// Those that are instructions of PTX. The rest come from the toolkit's library, which no driver upgrade
// changes.
std::vector<MathsBuiltIn> ptx_maths(bool is_double) {
    const std::map<std::string_view, std::array<const char*, 2>> instructions{
        {"add", {"add.rn.f32 r, x, y", "add.rn.f64 r, x, y"}},
        {"subtract", {"sub.rn.f32 r, x, y", "sub.rn.f64 r, x, y"}},
        {"multiply", {"mul.rn.f32 r, x, y", "mul.rn.f64 r, x, y"}},
        {"divide", {"div.rn.f32 r, x, y", "div.rn.f64 r, x, y"}},
        {"fma", {"fma.rn.f32 r, x, y, z", "fma.rn.f64 r, x, y, z"}},
        {"sqrt", {"sqrt.rn.f32 r, x", "sqrt.rn.f64 r, x"}},
        {"rsqrt", {"rsqrt.approx.f32 r, x"}},
        {"exp2", {"ex2.approx.f32 r, x"}},
        {"floor", {"cvt.rmi.f32.f32 r, x", "cvt.rmi.f64.f64 r, x"}},
        {"ceil", {"cvt.rpi.f32.f32 r, x", "cvt.rpi.f64.f64 r, x"}},
        {"trunc", {"cvt.rzi.f32.f32 r, x", "cvt.rzi.f64.f64 r, x"}},
        {"rint", {"cvt.rni.f32.f32 r, x", "cvt.rni.f64.f64 r, x"}}};
    std::vector<MathsBuiltIn> built_ins;
    for (MathsBuiltIn built_in : maths_built_ins) {
        const auto found = instructions.find(built_in.name);
        built_in.text = found == instructions.end() ? nullptr : found->second.at(is_double ? 1 : 0);
        if (built_in.text != nullptr) {
            built_ins.push_back(built_in);
        }
    }
    return built_ins;
}

template <typename Real>
class MathsTrial {
public:
    MathsTrial(TrialContext& context, cl_device_fp_config config)
        : context_(context), random_(context.seed()), denormals_((config & CL_FP_DENORM) != 0) {}

    void run(const std::string& type) {
        const std::size_t each = cases_each(context_);
        const std::vector<MathsBuiltIn> built_ins =
            is_cuda(context_.device()) ? ptx_maths(std::is_same_v<Real, double>) : maths_built_ins;
        std::vector<Expression> expressions;
        for (const MathsBuiltIn& built_in : built_ins) {
            expressions.push_back({type, type, built_in.text});
            for (std::size_t attempt = 0; operands_.size() < each * expressions.size(); ++attempt) {
                add_if_defined(built_in, draw(attempt));
            }
            context_.progress();
        }
        const std::vector<std::uint64_t> results = evaluate(context_, expressions, operands_);
        for (std::size_t number = 0; number < built_ins.size(); ++number) {
            record_worst(built_ins[number], results, number * each, each);
        }
    }

private:
    using Limits = std::numeric_limits<Real>;
    using Bits = std::conditional_t<sizeof(Real) == sizeof(std::uint32_t), std::uint32_t, std::uint64_t>;

    static constexpr Real pi = std::numbers::pi_v<Real>;
    static constexpr std::array<Real, 12> edges{0,
                                                1,
                                                0.5,
                                                2.5,
                                                10,
                                                pi,
                                                pi / 2,
                                                1 + Limits::epsilon(),
                                                1 - Limits::epsilon() / 2,
                                                Limits::min(),
                                                Limits::denorm_min(),
                                                Limits::max()};

    static Real from_bits(std::uint64_t bits) { return std::bit_cast<Real>(static_cast<Bits>(bits)); }
    static std::uint64_t to_bits(Precise value) { return std::bit_cast<Bits>(static_cast<Real>(value)); }

    // A quarter are any pattern of bits. The rest lie from 1/256 to 256, where most functions do their work.
    Real random_real() {
        if (random_() % 4 == 0) {
            return from_bits(random_());
        }
        const Precise fraction = std::scalbn(static_cast<Precise>(random_()), -64);
        const auto size = static_cast<Real>(std::scalbn(1 + fraction, static_cast<int>(random_() % 16) - 8));
        return random_() % 2 == 0 ? size : -size;
    }

    // Every edge of x with either sign, then random values.
    RealCase draw(std::size_t attempt) {
        if (attempt < 2 * edges.size()) {
            const Real x = edges.at(attempt / 2);
            return {attempt % 2 == 0 ? x : -x, edges.at(random_() % edges.size()), random_real()};
        }
        return {random_real(), random_real(), random_real()};
    }

    // A device without denormals may flush a value below `least` to zero.
    bool held(Precise value, Precise least) const {
        return std::isfinite(value) && (denormals_ || value == 0 || std::abs(value) >= least);
    }

    // A result near either end of the range may overflow or be flushed within its bound, so it proves
    // nothing.
    void add_if_defined(const MathsBuiltIn& built_in, At at) {
        if (!held(at.x, Limits::min()) || !held(at.y, Limits::min()) || !held(at.z, Limits::min())) {
            return;
        }
        const Precise truth = built_in.reference(at);
        if (held(truth, 2 * Limits::min()) && std::abs(truth) <= Limits::max() / 2) {
            operands_.push_back({to_bits(at.x), to_bits(at.y), to_bits(at.z)});
            truths_.push_back(truth);
        }
    }

    void record_worst(const MathsBuiltIn& built_in, const std::vector<std::uint64_t>& results,
                      std::size_t first, std::size_t count) {
        const auto error = [&](std::size_t at) { return ulp_error(from_bits(results[at]), truths_[at]); };
        std::size_t worst = first;
        for (std::size_t at = first; at < first + count; ++at) {
            worst = error(at) > error(worst) ? at : worst;
        }
        const auto shown = [&](std::size_t index) {
            return fmt::to_string(from_bits(operands_[worst].at(index)));
        };
        constexpr Precise most_stored_ulp = 1e12;
        const std::string name = built_in.name;
        context_.record("cases/" + name, static_cast<std::int64_t>(count));
        context_.record("error_micro_ulp/" + name,
                        std::llround(std::min(error(worst), most_stored_ulp) * 1e6L));
        context_.trial().labels["example/" + name] =
            fmt::format("{} with {} gave {} for a true {}", built_in.text,
                        show_operands(built_in.text, {shown(0), shown(1), shown(2)}),
                        from_bits(results[worst]), static_cast<double>(truths_[worst]));
    }

    TrialContext& context_;
    Random random_;
    bool denormals_;
    std::vector<OperandBits> operands_;
    std::vector<Precise> truths_;
};

// Texts: `type`, float or double. Numbers: `cases` for each built-in.
void run_maths(TrialContext& context) {
    const bool is_double = context.parameters<workload::MathsBuiltIns>().type == "double";
    if (is_double && !context.driver().limits().double_precision) {
        throw Unsupported("the device has no double precision");
    }
    auto& labels = context.trial().labels;
    cl_device_fp_config config = CL_FP_ROUND_TO_NEAREST | CL_FP_DENORM;
    labels["profile"] = "PTX";
    if (!is_cuda(context.device())) {
        const cl::Device& device = opencl_session(context.driver()).device();
        config = is_double ? device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>()
                           : device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>();
        labels["profile"] = device.getInfo<CL_DEVICE_PROFILE>();
    }
    labels["rounding"] = (config & CL_FP_ROUND_TO_NEAREST) != 0 ? "nearest" : "zero";
    labels["denormals"] = (config & CL_FP_DENORM) != 0 ? "kept" : "flushed";
    if (is_double) {
        MathsTrial<double>(context, config).run("double");
    } else {
        MathsTrial<float>(context, config).run("float");
    }
}

const Registration<Workload> maths_workload{
    {.name = workload::MathsBuiltIns::name,
     .description = "Maths built-ins in float or double, against the host's long double.",
     .run = run_maths}};

}  // namespace
}  // namespace tickproof::conformance
