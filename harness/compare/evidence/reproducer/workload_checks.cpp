#include "compare/evidence/reproducer/workload_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "device/built_in_program.hpp"
#include "workloads/chain.hpp"
#include "workloads/peaks/tuned_kernels.hpp"

namespace tickproof::reproducer {
namespace {

std::string program_definition(std::string_view text, const std::string& options) {
    return fmt::format("static const char options[] = {};\n\n{}\n", c_string(options),
                       kernel_definition(text));
}

std::optional<Check> sized_check(const Job& job, const char* claim, const std::string& code) {
    std::set<std::int64_t> sizes;
    for (const Variant& variant : job.timing.variants) {
        if (variant.kind != VariantKind::marker) {
            sizes.insert(variant.size);
        }
    }
    if (sizes.empty()) {
        return std::nullopt;
    }
    return Check{
        .claim = claim,
        .code = fmt::format("static const uint64_t sizes[] = {{{}}};\n{}", fmt::join(sizes, ", "), code)};
}

std::string kernel_code(const std::string& name, const std::string& options, const Device& device) {
    return program_definition(built_in_program(device, name, options), options) + part(name);
}

std::optional<Check> transfer_check(const Job& job, const Device& device) {
    using enum workload::TransferCommand;
    const auto transfer = job.workload.as<workload::Transfer>();
    const workload::TransferCommand command = transfer.command;
    const bool mapped = transfer.memory == workload::HostMemory::mapped;
    std::optional<Check> check =
        sized_check(job,
                    command == fill ? "A buffer that is filled with a word must hold it throughout."
                                    : "Bytes that are moved to or from a buffer must arrive unchanged.",
                    fmt::format("enum {{ READS = {:d}, WRITES = {:d}, COPIES = {:d}, FILLS = {:d} }};\n"
                                "enum {{ PINNED = {:d}, MAPPED = {:d}, BLOCKING = {:d} }};\n\n{}",
                                command == read || command == duplex || command == map,
                                command == write || command == duplex, command == copy, command == fill,
                                transfer.memory == workload::HostMemory::pinned, mapped || command == map,
                                mapped || transfer.blocking, part("transfer")));
    if (check) {
        check->own_calls = "\n" + part(is_cuda(device) ? "cuda_transfer" : "opencl_transfer");
    }
    return check;
}

// The PTX of all the peaks' kernels has thousands of lines. OpenCL's source has no entries, and stays whole.
std::string with_only_entries(const std::string& text, const std::set<std::string>& names) {
    constexpr std::string_view keyword = ".entry ";
    std::string kept;
    bool dropping = false;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        if (const std::size_t at = line.find(keyword); at != std::string::npos) {
            const std::size_t name = at + keyword.size();
            dropping = !names.contains(line.substr(name, line.find('(') - name));
        }
        kept += dropping ? "" : line + "\n";
        dropping = dropping && line != "}";
    }
    return kept;
}

struct Column {
    const char* name;
    const std::vector<int>* values;
};

// Defines the table `kernels`, with a row for each variant. The first column is the vector width, which ends
// the kernel's name.
std::optional<Check> tuned_check(const std::string& kernel_prefix, const std::vector<Column>& columns,
                                 const Device& device, Check check) {
    const std::vector<int>& widths = *columns.front().values;
    if (widths.empty() || std::ranges::any_of(columns, [&](const Column& column) {
            return column.values->size() != widths.size();
        })) {
        return std::nullopt;
    }
    std::string table = "static const struct {\n    const char* name;\n";
    for (const Column& column : columns) {
        table += fmt::format("    size_t {};\n", column.name);
    }
    table += "} kernels[] = {\n";
    std::set<std::string> names;
    for (std::size_t row = 0; row < widths.size(); ++row) {
        table += "    {" + c_string(*names.insert(kernel_prefix + std::to_string(widths[row])).first);
        for (const Column& column : columns) {
            table += fmt::format(", {}", column.values->at(row));
        }
        table += "},\n";
    }
    const std::string options = peaks_options(device);
    check.code = fmt::format(
        "{}}};\n{}{}", table,
        program_definition(with_only_entries(built_in_program(device, "peaks", options), names), options),
        check.code);
    return check;
}

std::optional<Check> arithmetic_rate_check(const workload::ArithmeticRate& rate, const Device& device) {
    if (rate.type != "float" && rate.type != "double" && rate.type != "uint") {
        return std::nullopt;
    }
    return tuned_check(
        fmt::format("rate_{}_", rate.type),
        {{"width", &rate.width}, {"group", &rate.group}, {"items", &rate.items}}, device,
        {.claim = "Chains of multiplications and additions of whole numbers must end where the host's do.",
         .code = fmt::format("typedef {} Scalar;\nenum {{ MULTIPLY_ADDS = {} }};\n\n{}",
                             rate.type == "uint" ? "uint32_t" : rate.type, rate.multiply_adds,
                             part("arithmetic_rate"))});
}

std::optional<Check> read_rate_check(const workload::ReadRate& rate, const Device& device) {
    if (rate.footprint.empty()) {
        return std::nullopt;
    }
    return tuned_check("read_",
                       {{"width", &rate.width},
                        {"group", &rate.group},
                        {"contiguous", &rate.contiguous},
                        {"log2_bytes", &rate.total},
                        {"log2_footprint", &rate.footprint}},
                       device,
                       {.claim = "A kernel that sums what it reads must give what the host does.",
                        .code = fmt::format("#define INPUT_WORDS (((size_t)1 << {}) / 4)\n\n{}",
                                            std::ranges::max(rate.footprint), part("read_rate"))});
}

}  // namespace

std::optional<Check> workload_check(const Job& job, const Trial& trial, const Device& device) {
    const WorkloadCall& call = job.workload;
    if (call.is<workload::Chain>()) {
        // The label holds the driver's refusal to build it with a clock.
        const std::string options =
            trial.labels.contains("own_clock") ? "" : chain_options(device, call.as<workload::Chain>());
        return sized_check(job,
                           "One work-item that takes dependent steps in a loop must end where the host does.",
                           kernel_code("chain", options, device));
    }
    if (call.is<workload::Gain>()) {
        return sized_check(job, "A kernel that brightens pixels must give what the host does.",
                           kernel_code("gain", call.as<workload::Gain>().options, device));
    }
    if (call.is<workload::Transfer>()) {
        return transfer_check(job, device);
    }
    if (call.is<workload::ArithmeticRate>()) {
        return arithmetic_rate_check(call.as<workload::ArithmeticRate>(), device);
    }
    if (call.is<workload::ReadRate>()) {
        return read_rate_check(call.as<workload::ReadRate>(), device);
    }
    return std::nullopt;
}

}  // namespace tickproof::reproducer
