#include "judge/job_kinds.hpp"

#include <fmt/format.h>

#include "model/cost.hpp"
#include "model/workload_source.hpp"

namespace tickproof {

std::string form_of(const Job& job) {
    // A form is published, and the user's source is not.
    Job published{.texts = job.texts};
    remove_source(published);
    std::string form = job.workload;
    for (const auto& [key, text] : published.texts) {
        form += text.empty() ? " " + key : fmt::format(" {}={}", key, text);
    }
    return form;
}

std::vector<CommandKind> planned_kinds(const Job& job) {
    if (job.text("memory") == "mapped") {
        return {CommandKind::unmap};
    }
    if (job.text("command") == "duplex") {
        return {CommandKind::read, CommandKind::write};
    }
    if (job.number("markers") != 0) {
        return {CommandKind::kernel, CommandKind::marker};
    }
    return {named<CommandKind>(job.text("command")).value_or(CommandKind::kernel)};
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
        if (planned.back() == CommandKind::marker) {
            kinds[index] = job.timing.variants.at(trial.samples[index].variant).size == 0 ? planned.back()
                                                                                          : planned.front();
        } else {
            kinds[index] = planned[index % planned.size()];  // two kinds take turns
        }
    }
    return kinds;
}

}  // namespace tickproof
