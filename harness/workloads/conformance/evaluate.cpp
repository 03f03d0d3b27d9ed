#include "workloads/conformance/evaluate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/opencl/backend.hpp"
#include "model/error.hpp"
#include "workloads/pattern.hpp"

namespace tickproof::conformance {
namespace {

// The unsigned type of the same size.
std::string bits_type(const std::string& type) {
    if (type == "float" || type == "double") {
        return type == "float" ? "uint" : "ulong";
    }
    return type.starts_with('u') ? type : "u" + type;
}

std::string program_text(const std::vector<Expression>& expressions) {
    std::string text;
    if (expressions.front().operand_type == "double") {
        text = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    }
    text += "#define BUILT_INS";
    for (std::size_t number = 0; number < expressions.size(); ++number) {
        const Expression& expression = expressions[number];
        text += fmt::format(" \\\n BUILT_IN({}, {}, {}, {}, {}, {})", number, expression.operand_type,
                            bits_type(expression.operand_type), expression.result_type,
                            bits_type(expression.result_type), expression.text);
    }
    return text + "\n" + kernel_source("built_ins");
}

}  // namespace

std::vector<std::uint64_t> evaluate(TrialContext& context, const std::vector<Expression>& expressions,
                                    const std::vector<OperandBits>& operands) {
    Session& session = opencl_session(context.driver());
    if (session.device().getInfo<CL_DEVICE_ENDIAN_LITTLE>() == CL_FALSE) {
        throw Unsupported("the device is big-endian");
    }
    context.progress();
    cl::Kernel kernel(build_program(session.context(), program_text(expressions)), "evaluate");
    context.progress();

    std::vector<std::uint64_t> results(operands.size());
    const std::size_t operand_bytes = operands.size() * sizeof(OperandBits);
    const std::size_t result_bytes = results.size() * sizeof(std::uint64_t);
    const cl::Buffer input(session.context(), CL_MEM_READ_ONLY, operand_bytes);
    const cl::Buffer output = unwrap(*poisoned_buffer(context.driver(), result_bytes));
    kernel.setArg(0, input);
    kernel.setArg(1, output);

    const cl::CommandQueue& queue = session.queue();
    queue.enqueueWriteBuffer(input, CL_TRUE, 0, operand_bytes, operands.data());
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, operands.size() / expressions.size());
    queue.enqueueReadBuffer(output, CL_TRUE, 0, result_bytes, results.data());
    context.progress();
    return results;
}

std::size_t cases_each(const TrialContext& context) {
    return static_cast<std::size_t>(
        std::max<std::int64_t>(context.parameters<workload::IntegerBuiltIns>().cases, 1));
}

std::string show_operands(const std::string& expression, const std::array<std::string, 3>& values) {
    std::string text = "x = " + values[0];
    if (expression.find(" y") != std::string::npos) {
        text += ", y = " + values[1];
    }
    if (expression.find(" z") != std::string::npos) {
        text += ", z = " + values[2];
    }
    return text;
}

}  // namespace tickproof::conformance
