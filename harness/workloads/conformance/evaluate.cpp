#include "workloads/conformance/evaluate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/opencl/backend.hpp"
#include "model/error.hpp"
#include "workloads/pattern.hpp"

namespace tickproof::conformance {
namespace {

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

int bits_of(const std::string& type) {
    const std::string own = bits_type(type);
    return own == "ulong" ? 64 : own == "uint" ? 32 : 16;
}

std::unique_ptr<Kernel> evaluating_kernel(TrialContext& context, const std::vector<Expression>& expressions) {
    if (is_cuda(context.device())) {
        return context.driver().build({ptx_text(expressions)})->kernel("evaluate");
    }
    Session& session = opencl_session(context.driver());
    if (session.device().getInfo<CL_DEVICE_ENDIAN_LITTLE>() == CL_FALSE) {
        throw Unsupported("the device is big-endian");
    }
    return wrap({build_program(session.context(), program_text(expressions)), "evaluate"}, session);
}

}  // namespace

std::string bits_type(const std::string& type) {
    if (type == "float" || type == "double") {
        return type == "float" ? "uint" : "ulong";
    }
    return type.starts_with('u') ? type : "u" + type;
}

// The twin of kernels/built_ins.cl. What CUDA's driver compiles is PTX, so each instruction is put to it
// directly.
std::string ptx_text(const std::vector<Expression>& expressions) {
    std::string text = R"(.version 6.0
.target sm_50
.address_size 64
.visible .entry evaluate(.param .u64 operands, .param .u64 results) {
.reg .u32 item, cases, width, member, at;
.reg .u64 operand_start, result_start, from, to;
ld.param.u64 operand_start, [operands];
ld.param.u64 result_start, [results];
mov.u32 width, %ntid.x;
mov.u32 member, %tid.x;
mov.u32 item, %ctaid.x;
mad.lo.u32 item, item, width, member;
mov.u32 cases, %nctaid.x;
mul.lo.u32 cases, cases, width;
)";
    for (std::size_t number = 0; number < expressions.size(); ++number) {
        text += fmt::format(R"({{
.reg .b{1} x, y, z, r;
.reg .b32 w;
mad.lo.u32 at, cases, {0}, item;
mad.wide.u32 from, at, 24, operand_start;
mad.wide.u32 to, at, 8, result_start;
ld.global.b{1} x, [from];
ld.global.b{1} y, [from+8];
ld.global.b{1} z, [from+16];
{2};
st.global.b{1} [to], r;
}}
)",
                            number, bits_of(expressions[number].operand_type), expressions[number].text);
    }
    return text + "ret;\n}\n";
}

std::vector<std::uint64_t> evaluate(TrialContext& context, const std::vector<Expression>& expressions,
                                    const std::vector<OperandBits>& operands) {
    DeviceContext& driver = context.driver();
    context.progress();
    const std::unique_ptr<Kernel> kernel = evaluating_kernel(context, expressions);
    context.progress();

    std::vector<std::uint64_t> results(operands.size());
    const Region of_operands{0, operands.size() * sizeof(OperandBits)};
    const Region of_results{0, results.size() * sizeof(std::uint64_t)};
    const std::unique_ptr<Buffer> input = driver.allocate(of_operands.bytes);
    const std::unique_ptr<Buffer> output = poisoned_buffer(driver, of_results.bytes);
    kernel->set_all(input, output);

    Queue& queue = driver.untimed_queue();
    queue.run(op::Write{input.get(), of_operands, operands.data()});
    queue.run(op::Launch{kernel.get(), operands.size() / expressions.size()});
    queue.run(op::Read{output.get(), of_results, results.data()});
    context.progress();
    return results;
}

std::size_t cases_each(const TrialContext& context) {
    return static_cast<std::size_t>(
        std::max<std::int64_t>(context.parameters<workload::IntegerBuiltIns>().cases, 1));
}

std::size_t operand_count(const std::string& expression) {
    const auto uses = [&](const char* operand) { return expression.find(operand) != std::string::npos; };
    return uses(" z") ? 3 : uses(" y") ? 2 : 1;
}

std::string show_operands(const std::string& expression, const std::array<std::string, 3>& values) {
    std::string text = "x = " + values[0];
    for (std::size_t index = 1; index < operand_count(expression); ++index) {
        text += fmt::format(", {} = {}", std::string_view("xyz")[index], values.at(index));
    }
    return text;
}

}  // namespace tickproof::conformance
