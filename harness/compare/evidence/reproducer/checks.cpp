#include "compare/evidence/reproducer/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "compare/evidence/reproducer/workload_checks.hpp"
#include "device/built_in_program.hpp"
#include "runner/measurement.hpp"
#include "workloads/conformance/cases.hpp"

namespace tickproof::reproducer {
namespace {

using conformance::BuiltInCase;

// A trial, with what chose its inputs.
struct SeededTrial {
    const Job* job;
    const Trial* trial;
    std::uint64_t seed;

    std::string label(const std::string& key) const {
        return trial->labels.contains(key) ? trial->labels.at(key) : "";
    }
};

std::vector<SeededTrial> trials_of_suite(const Run& run, const std::string& suite) {
    std::vector<SeededTrial> trials;
    std::map<int, int> earlier;
    for (const Trial& trial : run.trials) {
        if (const Job& job = run.manifest.jobs.at(trial.job); job.suite == suite) {
            trials.push_back({&job, &trial, trial_seed(run.manifest.plan.seed, job, earlier[trial.job]++)});
        }
    }
    return trials;
}

bool is_real(const std::string& type) {
    return type == "float" || type == "double";
}

std::string host_type(const std::string& type) {
    static const std::map<std::string, int> bits{{"uchar", 8}, {"ushort", 16}, {"uint", 32}, {"ulong", 64}};
    return is_real(type) ? type
                         : fmt::format("{}int{}_t", type.starts_with('u') ? "u" : "",
                                       bits.at(conformance::bits_type(type)));
}

// Hexadecimal for a real, which is exact.
std::string c_number(long double value, bool real) {
    if (real) {
        return fmt::format("{:a}", static_cast<double>(value));
    }
    if (value == std::numeric_limits<std::int64_t>::min()) {
        return "INT64_MIN";
    }
    return value > std::numeric_limits<std::int64_t>::max()
               ? fmt::format("{}u", static_cast<std::uint64_t>(value))
               : fmt::to_string(static_cast<std::int64_t>(value));
}

std::string opencl_evaluation(const conformance::Expression& expression) {
    const auto& [operand, result, text] = expression;
    std::string kernel = operand == "double" ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "";
    kernel +=
        "kernel void evaluate(global const ulong* operands, global ulong* results) {\n"
        "    const uint item = get_global_id(0);\n";
    for (std::size_t at = 0; at < conformance::operand_count(text); ++at) {
        kernel += fmt::format("    const {0} {1} = as_{0}(({2})operands[3 * item + {3}]);\n", operand,
                              std::string_view("xyz")[at], conformance::bits_type(operand), at);
    }
    return kernel + fmt::format("    results[item] = as_{}(({})({}));\n}}\n", conformance::bits_type(result),
                                result, text);
}

// The twin of conformance::ulp_error(), with the same allowance for the reference as the suite makes.
std::string judging_code(const std::string& type, double bound_ulp) {
    if (!is_real(type)) {
        return "static int is_right(Result seen, Result expected) {\n    return seen == expected;\n}\n";
    }
    const auto code = [&]<typename Real>(Real /*tag*/) {
        using Limits = std::numeric_limits<Real>;
        return fmt::format(
            R"(// Within {0} units in the last place, and 0.01 more for the error of the expected value.
static int is_right(Result seen, long double expected) {{
    const int exponent = ilogbl(fmaxl(fabsl(expected), {1:a}));
    return scalbnl(fabsl(seen - expected), {2} - exponent) <= {0} + 0.01;
}}
)",
            bound_ulp, static_cast<double>(Limits::min()), Limits::digits - 1);
    };
    return type == "float" ? code(0.0F) : code(0.0);
}

std::string built_in_code(const std::vector<BuiltInCase>& cases, const Device& device, double bound_ulp) {
    constexpr int items = 256;
    const conformance::Expression& expression = cases.front().expression;
    const std::string& type = expression.operand_type;
    const bool real = is_real(type);
    const std::size_t operands = conformance::operand_count(expression.text);
    std::string rows;
    for (const BuiltInCase& input : cases) {
        std::vector<std::string> numbers(operands);
        std::transform(input.operands.begin(), input.operands.begin() + std::ssize(numbers), numbers.begin(),
                       [&](long double value) { return c_number(value, real); });
        rows += fmt::format("    {{{{{}}}, {}}},\n", fmt::join(numbers, ", "),
                            real ? fmt::format("{:.24e}L", input.answer) : c_number(input.answer, false));
    }
    const int digits = type == "float" ? std::numeric_limits<float>::max_digits10
                       : real          ? std::numeric_limits<double>::max_digits10
                                       : std::numeric_limits<std::uint64_t>::digits10 + 1;
    return fmt::format(R"({}
typedef {} Operand;
typedef {} Result;
enum {{ OPERANDS = {}, ITEMS = {}, DIGITS = {} }};

static const struct {{
    Operand operands[OPERANDS];
    {} expected;
}} cases[] = {{
{}}};

{}
{})",
                       kernel_definition(is_cuda(device) ? conformance::ptx_text({expression})
                                                         : opencl_evaluation(expression)),
                       host_type(type), host_type(expression.result_type), operands, items, digits,
                       real ? "long double" : "Result", rows, judging_code(type, bound_ulp),
                       part("built_in"));
}

// The input that the trial names as its example, found among all that its seed gives.
std::optional<BuiltInCase> example_of(const SeededTrial& seeded, const FaultScope& scope,
                                      const Device& device) {
    // Beyond any profile's, so a damaged manifest cannot ask for all memory.
    constexpr std::int64_t most_cases = 1 << 16;
    const WorkloadCall& call = seeded.job->workload;
    const bool maths = scope.site == FaultSite::maths;
    const std::int64_t each = call.as<workload::IntegerBuiltIns>().cases;
    const std::string example = seeded.label("example/" + scope.form);
    const bool of_the_scope =
        maths ? call.is<workload::MathsBuiltIns>() && call.as<workload::MathsBuiltIns>().type == scope.type
              : call.is<workload::IntegerBuiltIns>();
    if (!of_the_scope || example.empty() || each < 1 || each > most_cases) {
        return std::nullopt;
    }
    const conformance::CaseSettings settings{.seed = seeded.seed,
                                             .cases_each = static_cast<std::size_t>(each),
                                             .in_ptx = is_cuda(device),
                                             .denormals = seeded.label("denormals") != "flushed"};
    const std::vector<BuiltInCase> cases = maths ? conformance::maths_cases(scope.form, scope.type, settings)
                                                 : conformance::integer_cases(scope.form, settings);
    const auto found = std::ranges::find_if(
        cases, [&](const BuiltInCase& input) { return example.starts_with(input.example); });
    return found == cases.end() ? std::nullopt : std::optional(*found);
}

std::optional<Check> built_in_check(const Finding& finding, const std::vector<SeededTrial>& trials,
                                    const Device& device) {
    const FaultScope& scope = finding.reports.front().scope;
    std::vector<BuiltInCase> cases;
    Check check;
    for (const SeededTrial& seeded : trials) {
        const std::optional<BuiltInCase> input = example_of(seeded, scope, device);
        if (input && std::ranges::count(cases, input->example, &BuiltInCase::example) == 0 &&
            (cases.empty() || cases.front().expression.operand_type == input->expression.operand_type)) {
            cases.push_back(*input);
            check.seen.push_back(seeded.label("example/" + scope.form));
        }
    }
    if (cases.empty()) {
        return std::nullopt;
    }
    const conformance::Expression& expression = cases.front().expression;
    const auto bound = finding.details.find("bound_ulp");
    const double bound_ulp = bound == finding.details.end() ? 0 : std::get<double>(bound->second);
    check.claim =
        fmt::format("`{}` on {} must be {}.", expression.text, expression.operand_type,
                    bound_ulp > 0 ? fmt::format("within {} ULP of the true result", bound_ulp) : "exact");
    std::vector<std::string> other_types;
    for (const FaultReport& report : finding.reports) {
        if (!report.scope.type.empty() && report.scope.type != expression.operand_type) {
            other_types.push_back(report.scope.type);
        }
    }
    if (!other_types.empty()) {
        check.claim += fmt::format(" It was wrong on {} too, which this program does not try.",
                                   fmt::join(other_types, ", "));
    }
    check.code = built_in_code(cases, device, bound_ulp);
    return check;
}

std::string seed_definition(const SeededTrial& seeded) {
    return fmt::format("static const uint32_t seed = {}u;\n", static_cast<std::uint32_t>(seeded.seed));
}

std::optional<Check> cooperation_check(const std::string& name, const std::vector<SeededTrial>& trials,
                                       const Device& device) {
    const auto failed = std::ranges::find_if(trials, [&](const SeededTrial& seeded) {
        return seeded.job->workload.is<workload::Cooperation>() && !seeded.label("example/" + name).empty();
    });
    if (failed == trials.end() || std::ranges::count(conformance::cooperation_checks(), name) == 0) {
        return std::nullopt;
    }
    return Check{
        .claim = fmt::format(
            "Work-items that share memory must get a result that some order of them gives: {}.", name),
        .seen = {failed->label("example/" + name)},
        .code =
            fmt::format("static const char check[] = {};\n{}enum {{ GROUPS = {} }};\n\n{}\n{}\n{}",
                        c_string(name), seed_definition(*failed),
                        std::max<std::int64_t>(failed->job->workload.as<workload::Cooperation>().groups, 1),
                        kernel_definition(built_in_program(device, "cooperation", "")), part("pattern"),
                        part("cooperation"))};
}

std::optional<Check> first_workload_check(const std::vector<SeededTrial>& trials, const Device& device) {
    for (const SeededTrial& seeded : trials) {
        if (std::optional<Check> check = seeded.trial->status == Status::wrong_answer
                                             ? workload_check(*seeded.job, *seeded.trial, device)
                                             : std::nullopt) {
            check->seen = {seeded.trial->message};
            check->code = fmt::format("{}{}\n{}", seed_definition(seeded), part("pattern"), check->code);
            return check;
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<Check> check_for(const Finding& finding, const Run& run) {
    if (finding.reports.empty()) {
        return std::nullopt;
    }
    const std::vector<SeededTrial> trials = trials_of_suite(run, section_of(finding.id));
    const Device& device = run.manifest.device;
    switch (const FaultScope& scope = finding.reports.front().scope; scope.site) {
        case FaultSite::integers:
        case FaultSite::maths:
            return built_in_check(finding, trials, device);
        case FaultSite::cooperation:
            return cooperation_check(scope.form, trials, device);
        case FaultSite::workload:
            return first_workload_check(trials, device);
        default:
            return std::nullopt;
    }
}

}  // namespace tickproof::reproducer
