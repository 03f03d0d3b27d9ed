#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <numbers>

#include "device/opencl/backend.hpp"
#include "model/error.hpp"
#include "stats/random.hpp"
#include "workloads/conformance/cases.hpp"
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

// The inputs of one built-in after another.
template <typename Real>
class MathsInputs {
public:
    explicit MathsInputs(const CaseSettings& settings)
        : built_ins(settings.in_ptx ? ptx_maths(std::is_same_v<Real, double>) : maths_built_ins),
          each_(settings.cases_each),
          random_(settings.seed),
          denormals_(settings.denormals) {}

    void draw_next(const std::string& type) {
        const MathsBuiltIn& built_in = built_ins.at(expressions.size());
        expressions.push_back({type, type, built_in.text});
        for (std::size_t attempt = 0; operands.size() < each_ * expressions.size(); ++attempt) {
            add_if_defined(built_in, draw(attempt));
        }
    }

    std::string describe(std::size_t at) const {
        const auto shown = [&](std::size_t index) {
            return fmt::to_string(from_bits(operands[at].at(index)));
        };
        const std::string& text = expressions[at / each_].text;
        return fmt::format("{} with {} gave ", text, show_operands(text, {shown(0), shown(1), shown(2)}));
    }

    static Real from_bits(std::uint64_t bits) { return std::bit_cast<Real>(static_cast<Bits>(bits)); }

    std::vector<MathsBuiltIn> built_ins;
    std::vector<Expression> expressions;
    std::vector<OperandBits> operands;
    std::vector<Precise> truths;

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
            operands.push_back({to_bits(at.x), to_bits(at.y), to_bits(at.z)});
            truths.push_back(truth);
        }
    }

    std::size_t each_;
    Random random_;
    bool denormals_;
};

template <typename Real>
void record_worst_cases(TrialContext& context, const std::string& type, const CaseSettings& settings) {
    MathsInputs<Real> inputs(settings);
    while (inputs.expressions.size() < inputs.built_ins.size()) {
        inputs.draw_next(type);
        context.progress();
    }
    const std::vector<std::uint64_t> results = evaluate(context, inputs.expressions, inputs.operands);
    const auto result = [&](std::size_t at) { return MathsInputs<Real>::from_bits(results[at]); };
    const auto error = [&](std::size_t at) { return ulp_error(result(at), inputs.truths[at]); };
    const std::size_t each = settings.cases_each;
    for (std::size_t first = 0; first < results.size(); first += each) {
        std::size_t worst = first;
        for (std::size_t at = first; at < first + each; ++at) {
            worst = error(at) > error(worst) ? at : worst;
        }
        constexpr Precise most_stored_ulp = 1e12;
        const std::string name = inputs.built_ins[first / each].name;
        context.record("cases/" + name, static_cast<std::int64_t>(each));
        context.record("error_micro_ulp/" + name,
                       std::llround(std::min(error(worst), most_stored_ulp) * 1e6L));
        context.trial().labels["example/" + name] =
            fmt::format("{}{} for a true {}", inputs.describe(worst), result(worst),
                        static_cast<double>(inputs.truths[worst]));
    }
}

template <typename Real>
std::vector<BuiltInCase> real_cases(const std::string& name, const std::string& type,
                                    const CaseSettings& settings) {
    MathsInputs<Real> inputs(settings);
    std::vector<BuiltInCase> cases;
    for (const MathsBuiltIn& built_in : inputs.built_ins) {
        const std::size_t first = inputs.operands.size();
        inputs.draw_next(type);
        if (built_in.name == name) {
            for (std::size_t at = first; at < inputs.operands.size(); ++at) {
                BuiltInCase& own = cases.emplace_back(BuiltInCase{.expression = inputs.expressions.back(),
                                                                  .answer = inputs.truths[at],
                                                                  .example = inputs.describe(at)});
                std::ranges::transform(inputs.operands[at], own.operands.begin(),
                                       MathsInputs<Real>::from_bits);
            }
            break;
        }
    }
    return cases;
}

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
    const CaseSettings settings{.seed = context.seed(),
                                .cases_each = cases_each(context),
                                .in_ptx = is_cuda(context.device()),
                                .denormals = (config & CL_FP_DENORM) != 0};
    if (is_double) {
        record_worst_cases<double>(context, "double", settings);
    } else {
        record_worst_cases<float>(context, "float", settings);
    }
}

const Registration<Workload> maths_workload{
    {.name = workload::MathsBuiltIns::name,
     .description = "Maths built-ins in float or double, against the host's long double.",
     .run = run_maths,
     .untimed = true}};

}  // namespace

std::vector<BuiltInCase> maths_cases(const std::string& name, const std::string& type,
                                     const CaseSettings& settings) {
    return type == "double" ? real_cases<double>(name, type, settings)
                            : real_cases<float>(name, "float", settings);
}

}  // namespace tickproof::conformance
