#include "judge/job_kinds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/cost.hpp"
#include "model/workloads.hpp"

namespace tickproof {

std::string form_of(const Job& job) {
    // A form is published, and the user's source is not. Sizes are no part of any form.
    if (job.workload.is<workload::UserKernel>()) {
        const auto user = job.workload.as<workload::UserKernel>();
        std::string form =
            fmt::format("user kernel={} source_checksum={}", user.kernel, source_checksum(job));
        for (std::size_t axis = 0; axis < std::min(user.axes.size(), user.values.size()); ++axis) {
            form +=
                user.axes[axis] == "size" ? "" : fmt::format(" {}={}", user.axes[axis], user.values[axis]);
        }
        return form;
    }
    std::string form = job.workload.name;
    for (const auto& [key, text] : job.workload.texts) {
        form += text.empty() ? " " + key : fmt::format(" {}={}", key, text);
    }
    return form + (job.timing.finish_queue ? " wait=clFinish" : "");
}

bool makes_user_events(const Job& job) {
    return job.timing.mode == Mode::gated || job.workload.as<workload::CheapCalls>().user_events;
}

std::vector<CommandKind> planned_kinds(const Job& job) {
    if (!job.workload.is<workload::Transfer>()) {
        const bool markers = std::ranges::count(job.timing.variants, VariantKind::marker, &Variant::kind) > 0;
        return markers ? std::vector{CommandKind::kernel, CommandKind::marker}
                       : std::vector{CommandKind::kernel};
    }
    const auto transfer = job.workload.as<workload::Transfer>();
    if (transfer.memory == workload::HostMemory::mapped) {
        return {CommandKind::unmap};
    }
    if (transfer.command == workload::TransferCommand::duplex) {
        return {CommandKind::read, CommandKind::write};
    }
    return {named<CommandKind>(name_of(transfer.command)).value()};
}

std::vector<CommandKind> command_kinds(const Job& job, const Trial& trial) {
    std::vector<CommandKind> kinds(trial.samples.size(), CommandKind::transfer);
    if (const auto kernels = trial.series.find(kernel_samples_series); kernels != trial.series.end()) {
        for (const std::int64_t index : kernels->second) {
            if (index >= 0 && index < std::ssize(kinds)) {
                kinds[index] = CommandKind::kernel;
            }
        }
        return kinds;
    }
    const std::vector<CommandKind> planned = planned_kinds(job);
    for (std::size_t index = 0; index < kinds.size(); ++index) {
        if (job.timing.variants.at(trial.samples[index].variant).kind == VariantKind::marker) {
            kinds[index] = CommandKind::marker;
        } else {
            // A read and a write take turns.
            kinds[index] =
                planned.back() == CommandKind::write ? planned[index % planned.size()] : planned.front();
        }
    }
    return kinds;
}

}  // namespace tickproof
