#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "workloads/workload.hpp"

namespace tickproof::conformance {

// An OpenCL C expression of x, y and z, and the names of its types. Under CUDA it is PTX instructions that
// leave their result in r, and may use the 32-bit w.
struct Expression {
    std::string operand_type;
    std::string result_type;
    std::string text;
};

// The bits of x, y and z.
using OperandBits = std::array<std::uint64_t, 3>;

// Evaluates the expressions on the device, in one launch of one program. Each has an equal share of the
// operands, in order. A result narrower than 64 bits is in the low ones.
std::vector<std::uint64_t> evaluate(TrialContext& context, const std::vector<Expression>& expressions,
                                    const std::vector<OperandBits>& operands);

// The job's number `cases`: how many inputs each expression gets.
std::size_t cases_each(const TrialContext& context);

// The PTX of the kernel `evaluate(operands, results)`, which has a 64-bit word for each of either.
std::string ptx_text(const std::vector<Expression>& expressions);

// The unsigned type of the same size.
std::string bits_type(const std::string& type);

// How many of x, y and z the expression uses.
std::size_t operand_count(const std::string& expression);

// "x = 1, y = 2": as many of the values as the expression uses.
std::string show_operands(const std::string& expression, const std::array<std::string, 3>& values);

}  // namespace tickproof::conformance
