#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "model/integer_types.hpp"
#include "stats/random.hpp"
#include "workloads/conformance/cases.hpp"
#include "workloads/conformance/evidence.hpp"
#include "workloads/workload.hpp"

namespace tickproof::conformance {
namespace {

using Wide = __int128_t;

struct IntegerType {
    int bits = 0;
    bool is_signed = false;

    Wide lowest() const { return is_signed ? -(Wide{1} << (bits - 1)) : 0; }
    Wide highest() const { return lowest() + (Wide{1} << bits) - 1; }
    std::uint64_t low_bits(Wide value) const {
        return static_cast<std::uint64_t>(value & (highest() - lowest()));
    }
    Wide wrap(Wide value) const { return low_bits(low_bits(value) - lowest()) + lowest(); }
    Wide saturate(Wide value) const { return std::clamp(value, lowest(), highest()); }

    // Unsigned arithmetic wraps, and signed overflow is undefined.
    std::optional<Wide> unless_overflow(Wide value) const {
        return is_signed && value != saturate(value) ? std::nullopt : std::optional(value);
    }

    std::size_t index() const { return 2U * std::countr_zero(bits / 8U) + (is_signed ? 0 : 1); }
    std::string name() const { return integer_types.at(index()); }
};

struct IntegerCase {
    IntegerType type;
    Wide x = 0;
    Wide y = 0;
    Wide z = 0;
};

// Empty where the specification defines no result.
using Exact = std::optional<Wide>;
using In = const IntegerCase&;

Wide high_half(In in) {
    const auto product = static_cast<__uint128_t>(in.x) * static_cast<__uint128_t>(in.y);
    return in.type.wrap(static_cast<Wide>(product >> in.type.bits));
}

Exact saturated_mad(In in) {
    Wide sum = 0;
    // Only ulong operands can overflow 128 bits.
    const bool huge = __builtin_mul_overflow(in.x, in.y, &sum) || __builtin_add_overflow(sum, in.z, &sum);
    return huge ? in.type.highest() : in.type.saturate(sum);
}

Exact rotated(In in) {
    const __uint128_t pattern = in.type.low_bits(in.x);
    const int by = static_cast<int>(in.y & (in.type.bits - 1));
    return static_cast<Wide>(pattern << by | pattern >> (in.type.bits - by));
}

bool divisible(In in) {
    return in.y != 0 && in.type.unless_overflow(in.x / in.y);
}

// Narrow scalars are promoted to int first, and the count is taken modulo the promoted width.
int shift_count(In in) {
    return static_cast<int>(in.y & (std::max(in.type.bits, 32) - 1));
}

enum class Shape { same, unsigned_result, double_width, operands_24_bits };

struct IntegerBuiltIn {
    const char* name;
    const char* text;  // {} is the unsigned twin of the operands' type
    Exact (*reference)(In);
    Shape shape = Shape::same;
};

const std::vector<IntegerBuiltIn> integer_built_ins{
    {"mul_hi", "mul_hi(x, y)", [](In in) -> Exact { return high_half(in); }},
    {"mad_hi", "mad_hi(x, y, z)", [](In in) { return in.type.unless_overflow(high_half(in) + in.z); }},
    {"mad_sat", "mad_sat(x, y, z)", saturated_mad},
    {"add_sat", "add_sat(x, y)", [](In in) -> Exact { return in.type.saturate(in.x + in.y); }},
    {"sub_sat", "sub_sat(x, y)", [](In in) -> Exact { return in.type.saturate(in.x - in.y); }},
    {"hadd", "hadd(x, y)", [](In in) -> Exact { return (in.x + in.y) >> 1; }},
    {"rhadd", "rhadd(x, y)", [](In in) -> Exact { return (in.x + in.y + 1) >> 1; }},
    {"rotate", "rotate(x, y)", rotated},
    {"clz", "clz(x)",
     [](In in) -> Exact { return std::countl_zero(in.type.low_bits(in.x)) - (64 - in.type.bits); }},
    {"popcount", "popcount(x)", [](In in) -> Exact { return std::popcount(in.type.low_bits(in.x)); }},
    {"abs", "abs(x)", [](In in) -> Exact { return std::max(in.x, -in.x); }, Shape::unsigned_result},
    {"abs_diff", "abs_diff(x, y)", [](In in) -> Exact { return std::max(in.x - in.y, in.y - in.x); },
     Shape::unsigned_result},
    {"clamp", "clamp(x, y, z)",
     [](In in) { return in.y <= in.z ? Exact(std::clamp(in.x, in.y, in.z)) : Exact(); }},
    {"min", "min(x, y)", [](In in) -> Exact { return std::min(in.x, in.y); }},
    {"max", "max(x, y)", [](In in) -> Exact { return std::max(in.x, in.y); }},
    {"mul24", "mul24(x, y)", [](In in) { return in.type.unless_overflow(in.x * in.y); },
     Shape::operands_24_bits},
    {"mad24", "mad24(x, y, z)",
     [](In in) {
         return in.type.unless_overflow(in.x * in.y) ? in.type.unless_overflow(in.x * in.y + in.z) : Exact();
     },
     Shape::operands_24_bits},
    {"upsample", "upsample(x, ({}) y)",
     [](In in) -> Exact { return in.x << in.type.bits | in.type.low_bits(in.y); }, Shape::double_width},
    {"divide", "x / y", [](In in) { return divisible(in) ? Exact(in.x / in.y) : Exact(); }},
    {"remainder", "x % y", [](In in) { return divisible(in) ? Exact(in.x % in.y) : Exact(); }},
    {"shift_left", "x << y", [](In in) -> Exact { return in.x << shift_count(in); }},
    {"shift_right", "x >> y", [](In in) -> Exact { return in.x >> shift_count(in); }},
};

// The built-ins that are instructions of PTX, which has no 8-bit arithmetic. {t} is the operands' type, {u}
// its unsigned twin and {n} its bits. PTX clamps the count of a shift, so {mask} cuts it as OpenCL does.
struct PtxIntegers {
    const char* text;
    int least_bits = 16;
    int most_bits = 64;
    bool only_signed = false;
};

const std::map<std::string, PtxIntegers> ptx_integers{
    {"mul_hi", {"mul.hi.{t} r, x, y"}},
    {"mad_hi", {"mad.hi.{t} r, x, y, z"}},
    {"add_sat", {"add.sat.{t} r, x, y", 32, 32, true}},
    {"sub_sat", {"sub.sat.{t} r, x, y", 32, 32, true}},
    {"rotate", {"shf.l.wrap.b32 r, x, x, y", 32, 32}},
    {"clz", {"clz.b{n} w, x; cvt.{u}.u32 r, w", 32}},
    {"popcount", {"popc.b{n} w, x; cvt.{u}.u32 r, w", 32}},
    {"abs", {"abs.{t} r, x", 16, 64, true}},
    {"abs_diff", {"sad.{t} r, x, y, 0"}},
    {"min", {"min.{t} r, x, y"}},
    {"max", {"max.{t} r, x, y"}},
    {"mul24", {"mul24.lo.{t} r, x, y"}},
    {"mad24", {"mad24.lo.{t} r, x, y, z"}},
    {"divide", {"div.{t} r, x, y"}},
    {"remainder", {"rem.{t} r, x, y"}},
    {"shift_left", {"cvt.u32.{u} w, y; and.b32 w, w, {mask}; shl.b{n} r, x, w"}},
    {"shift_right", {"cvt.u32.{u} w, y; and.b32 w, w, {mask}; shr.{t} r, x, w"}}};

// Empty where the API has no such operation.
std::string text_of(const IntegerBuiltIn& built_in, IntegerType type, bool in_ptx) {
    if (!in_ptx) {
        return fmt::format(fmt::runtime(built_in.text), IntegerType{type.bits, false}.name());
    }
    const auto found = ptx_integers.find(built_in.name);
    if (found == ptx_integers.end() || type.bits < found->second.least_bits ||
        type.bits > found->second.most_bits || (found->second.only_signed && !type.is_signed)) {
        return {};
    }
    return fmt::format(fmt::runtime(found->second.text),
                       fmt::arg("t", fmt::format("{}{}", type.is_signed ? 's' : 'u', type.bits)),
                       fmt::arg("u", fmt::format("u{}", type.bits)), fmt::arg("n", type.bits),
                       fmt::arg("mask", std::max(type.bits, 32) - 1));
}

// One built-in at one type.
struct Overload {
    const IntegerBuiltIn* built_in;
    IntegerType operand;
    IntegerType result;
    std::string text;
};

std::vector<Overload> all_overloads(bool in_ptx) {
    std::vector<Overload> overloads;
    for (const IntegerBuiltIn& built_in : integer_built_ins) {
        const Shape shape = built_in.shape;
        for (const int bits : {8, 16, 32, 64}) {
            const int result_bits = shape == Shape::double_width ? 2 * bits : bits;
            if (result_bits <= 64 && (shape != Shape::operands_24_bits || bits == 32)) {
                overloads.push_back(
                    {&built_in, {bits, true}, {result_bits, shape != Shape::unsigned_result}});
                overloads.push_back({&built_in, {bits, false}, {result_bits, false}});
            }
        }
    }
    for (Overload& overload : overloads) {
        overload.text = text_of(*overload.built_in, overload.operand, in_ptx);
    }
    std::erase_if(overloads, [](const Overload& overload) { return overload.text.empty(); });
    return overloads;
}

constexpr std::size_t integer_edges = 10;

Wide integer_edge(IntegerType type, std::size_t index) {
    const Wide half_width = Wide{1} << (type.bits / 2);
    const Wide top_bit = Wide{1} << (type.bits - 1);
    const std::array<Wide, integer_edges> edges{
        0, 1, -1, -2, type.bits, top_bit - 1, top_bit, top_bit + 1, half_width, half_width - 1};
    return type.wrap(edges.at(index % integer_edges));
}

// Half are of full width. Without the rest, nearly every product would saturate and every quotient be tiny.
Wide random_integer(IntegerType type, Random& random) {
    const Wide full = type.wrap(random());
    return random() % 2 == 0 ? full : full >> (random() % type.bits);
}

// Every pair of edges, then random values.
IntegerCase draw_integers(const Overload& overload, std::size_t attempt, Random& random) {
    const IntegerType type = overload.operand;
    const IntegerType range{overload.built_in->shape == Shape::operands_24_bits ? 24 : type.bits,
                            type.is_signed};
    if (attempt < integer_edges * integer_edges) {
        return {type, integer_edge(range, attempt), integer_edge(range, attempt / integer_edges),
                integer_edge(type, random())};
    }
    return {type, random_integer(range, random), random_integer(range, random), random_integer(type, random)};
}

std::string describe_input(const Overload& overload, const OperandBits& bits) {
    const auto shown = [&](std::size_t index) {
        return fmt::to_string(overload.operand.wrap(bits.at(index)));
    };
    return fmt::format("{} {} with {} gave ", overload.operand.name(), overload.text,
                       show_operands(overload.text, {shown(0), shown(1), shown(2)}));
}

// Each overload has an expression, and an equal share of the rest.
struct IntegerInputs {
    std::vector<Expression> expressions;
    std::vector<OperandBits> operands;
    std::vector<Wide> answers;
};

IntegerInputs draw_inputs(const std::vector<Overload>& overloads, std::uint64_t seed, std::size_t each) {
    Random random(seed);
    IntegerInputs inputs;
    auto& [expressions, operands, answers] = inputs;
    for (const Overload& overload : overloads) {
        const IntegerType type = overload.operand;
        expressions.push_back({type.name(), overload.result.name(), overload.text});
        for (std::size_t attempt = 0; operands.size() < each * expressions.size(); ++attempt) {
            const IntegerCase in = draw_integers(overload, attempt, random);
            if (const Exact answer = overload.built_in->reference(in)) {
                operands.push_back({type.low_bits(in.x), type.low_bits(in.y), type.low_bits(in.z)});
                answers.push_back(overload.result.wrap(*answer));
            }
        }
    }
    return inputs;
}

// Numbers: `cases` for each built-in and type.
void run_integers(TrialContext& context) {
    const std::size_t each = cases_each(context);
    const std::vector<Overload> overloads = all_overloads(is_cuda(context.device()));
    const IntegerInputs inputs = draw_inputs(overloads, context.seed(), each);
    const std::vector<std::uint64_t> results = evaluate(context, inputs.expressions, inputs.operands);
    for (std::size_t number = 0; number < overloads.size(); ++number) {
        const Overload& overload = overloads[number];
        ExactCheck exact(context.trial(), overload.built_in->name);
        const auto of_type = [&](const std::string& prefix) -> std::int64_t& {
            std::vector<std::int64_t>& counts = context.trial().series[prefix + overload.built_in->name];
            counts.resize(integer_types.size());
            return counts.at(overload.operand.index());
        };
        of_type("cases_by_type/") = static_cast<std::int64_t>(each);
        std::int64_t& wrong = of_type("wrong_by_type/");
        for (std::size_t at = number * each; at < (number + 1) * each; ++at) {
            const Wide result = overload.result.wrap(results[at]);
            const Wide answer = inputs.answers[at];
            wrong += result == answer ? 0 : 1;
            exact.expect(result == answer, [&] {
                return fmt::format("{}{} instead of {}", describe_input(overload, inputs.operands[at]),
                                   result, answer);
            });
        }
    }
}

const Registration<Workload> integers_workload{
    {.name = workload::IntegerBuiltIns::name,
     .description = "Integer built-ins of 8 to 64 bits, against exact arithmetic.",
     .run = run_integers,
     .untimed = true}};

}  // namespace

std::vector<BuiltInCase> integer_cases(const std::string& name, const CaseSettings& settings) {
    std::vector<Overload> overloads = all_overloads(settings.in_ptx);
    // Those before it use up random numbers, and those after it do not matter.
    while (!overloads.empty() && overloads.back().built_in->name != name) {
        overloads.pop_back();
    }
    const IntegerInputs inputs = draw_inputs(overloads, settings.seed, settings.cases_each);
    std::vector<BuiltInCase> cases;
    for (std::size_t at = 0; at < inputs.operands.size(); ++at) {
        const std::size_t number = at / settings.cases_each;
        if (const Overload& overload = overloads[number]; overload.built_in->name == name) {
            BuiltInCase& own =
                cases.emplace_back(BuiltInCase{.expression = inputs.expressions[number],
                                               .answer = static_cast<long double>(inputs.answers[at]),
                                               .example = describe_input(overload, inputs.operands[at])});
            std::ranges::transform(inputs.operands[at], own.operands.begin(), [&](std::uint64_t bits) {
                return static_cast<long double>(overload.operand.wrap(bits));
            });
        }
    }
    return cases;
}

}  // namespace tickproof::conformance
