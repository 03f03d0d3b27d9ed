// A stand-in for the driver's PTX compiler. It interprets the blocks of the program that checks the
// built-ins, by the PTX manual. STAND_IN_WRONG names an instruction, such as mul.hi.s64, that it gets wrong.
#include <cmath>
#include <regex>

#include "support/host_kernels.hpp"
#include "support/stand_in/settings.hpp"

namespace {

using Wide = __int128_t;
using Bits = std::uint64_t;

struct Instruction {
    std::string opcode;  // "mul.hi.s32"
    std::string name;    // "mul.hi"
    char kind = 'u';
    int width = 0;
    std::vector<std::string> operands;
};

Wide extend(Wide value, int width, bool is_signed) {
    const Wide low = value & ((Wide{1} << width) - 1);
    return is_signed && low >> (width - 1) != 0 ? low - (Wide{1} << width) : low;
}

Wide integer_result(const Instruction& instruction, const std::array<Bits, 3>& bits) {
    const int n = instruction.width;
    const int operand_width = instruction.name.ends_with("24.lo") ? 24 : n;
    const Wide a = extend(bits[0], operand_width, instruction.kind == 's');
    const Wide b = extend(bits[1], operand_width, instruction.kind == 's');
    const Wide c = bits[2];
    const auto product = static_cast<Wide>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b));
    const int shift = static_cast<int>(std::min<Bits>(bits[1] & 0xFFFFFFFF, n));
    const std::initializer_list<std::pair<std::string_view, Wide>> results{
        {"mul.hi", product >> n},
        {"mad.hi", (product >> n) + c},
        {"mul24.lo", product},
        {"mad24.lo", operand_width == 24 ? product + c : 0},
        {"add.sat", std::clamp<Wide>(a + b, INT32_MIN, INT32_MAX)},
        {"sub.sat", std::clamp<Wide>(a - b, INT32_MIN, INT32_MAX)},
        {"shf.l.wrap", ((b & 0xFFFFFFFF) << 32 | (a & 0xFFFFFFFF)) << (c & 31) >> 32},
        {"clz", std::countl_zero(static_cast<Bits>(a)) - (64 - n)},
        {"popc", std::popcount(static_cast<Bits>(a))},
        {"abs", std::max(a, -a)},
        {"sad", std::max(a - b, b - a) + c},
        {"min", std::min(a, b)},
        {"max", std::max(a, b)},
        {"div", b == 0 ? 0 : a / b},
        {"rem", b == 0 ? 0 : a % b},
        {"and", a & b},
        {"shl", a << shift},
        {"shr", a >> shift},
        {"cvt.u16", a},
        {"cvt.u32", a},
        {"cvt.u64", a}};
    return std::ranges::find(results, instruction.name, [](const auto& entry) { return entry.first; })
        ->second;
}

template <typename Real, typename Word>
Bits real_result(const std::string& name, const std::array<Bits, 3>& bits) {
    const auto real = [&](std::size_t index) {
        return std::bit_cast<Real>(static_cast<Word>(bits.at(index)));
    };
    const Real a = real(0);
    const Real b = real(1);
    const std::initializer_list<std::pair<std::string_view, Real>> results{
        {"add.rn", a + b},
        {"sub.rn", a - b},
        {"mul.rn", a * b},
        {"div.rn", a / b},
        {"fma.rn", std::fma(a, b, real(2))},
        {"sqrt.rn", std::sqrt(a)},
        {"rsqrt.approx", 1 / std::sqrt(a)},
        {"ex2.approx", std::exp2(a)},
        {"cvt.rmi", std::floor(a)},
        {"cvt.rpi", std::ceil(a)},
        {"cvt.rzi", std::trunc(a)},
        {"cvt.rni", std::rint(a)}};
    return std::bit_cast<Word>(std::ranges::find_if(results, [&](const auto& entry) {
                                   return name.starts_with(entry.first);
                               })->second);
}

Bits execute(const std::vector<Instruction>& block, const Bits* inputs) {
    static const std::string wrong = stand_in_setting("WRONG");
    std::map<std::string, Bits> registers{{"x", inputs[0]}, {"y", inputs[1]}, {"z", inputs[2]}};
    for (const Instruction& instruction : block) {
        std::array<Bits, 3> bits{};
        std::transform(instruction.operands.begin() + 1, instruction.operands.end(), bits.begin(),
                       [&](const std::string& operand) {
                           return registers.contains(operand) ? registers.at(operand) : std::stoull(operand);
                       });
        const Bits result = instruction.kind != 'f' ? static_cast<Bits>(integer_result(instruction, bits))
                            : instruction.width == 32
                                ? real_result<float, std::uint32_t>(instruction.name, bits)
                                : real_result<double, Bits>(instruction.name, bits);
        registers[instruction.operands.front()] = result + (instruction.opcode == wrong ? 1 : 0);
    }
    return registers.at("r");
}

std::vector<std::smatch> matches(const std::string& text, const char* pattern) {
    const std::regex expression(pattern);
    return {std::sregex_iterator(text.begin(), text.end(), expression), std::sregex_iterator()};
}

}  // namespace

extern "C" void interpret_ptx(const char* text, const tickproof::simulation::HostLaunch& launch) {
    const std::string ptx = text;
    std::size_t at = 0;
    for (const std::smatch& found : matches(ptx, R"(\[from\+16\];\n(.*)\nst\.global\.b(\d+))")) {
        const std::string line = found[1];
        std::vector<Instruction> block;
        for (const std::smatch& parts : matches(line, R"((([\w.]+)\.([usbf])(\d+)) ([^;]+);)")) {
            const std::string operands = parts[5];
            block.push_back({parts[1], parts[2], *parts[3].first, std::stoi(parts[4])});
            for (const std::smatch& operand : matches(operands, R"(\w+)")) {
                block.back().operands.push_back(operand[0]);
            }
        }
        for (std::size_t item = 0; item < launch.items; ++item, ++at) {
            const Bits result = execute(block, std::bit_cast<Bits*>(launch.arguments[0]) + 3 * at);
            std::memcpy(launch.words(1) + 2 * at, &result, std::stoul(found[2]) / 8);
        }
    }
}
