#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "cli/screen.hpp"
#include "cli/terminal.hpp"
#include "compare/evidence/reproducer/reproducer.hpp"
#include "compare/headline.hpp"
#include "compare/policy.hpp"
#include "compare/policy_file.hpp"
#include "model/device.hpp"
#include "runner/measure.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/run_folder.hpp"
#include "tools/doctor/checkup.hpp"
#include "tools/doctor/doctor.hpp"
#include "tools/selftest/selftest.hpp"

namespace tickproof {
namespace {

void announce(const Device& device) {
    print_progress(fmt::format("Measuring {}. {}", label_of(device), device_notice(device)));
}

}  // namespace

int run_command(const DeviceOptions& device, const PlanOptions& plan, const BaselineOptions& baseline,
                const PolicyOptions& policy_options, const OutputOptions& output) {
    const Policy policy = read_policy(policy_options.file, policy_options.tolerance_percent);
    if (!baseline.paths.empty()) {
        BaselineRun run(baseline, device, plan);
        const std::filesystem::path folder = claim_folder(output.out);
        announce(run.device());
        return publish(with_rollout_advice(run.measure_and_compare(
                           policy, folder, Redaction(output.include_source), print_error_line)),
                       folder, output);
    }
    Publisher publisher(output);
    const PreparedRun prepared = prepare_run(device, plan);
    const std::filesystem::path folder = claim_folder(output.out);
    announce(prepared.manifest.device);
    const Run run = measure(prepared, folder, [&] { publisher.await_idle(); });
    return publisher.publish(under_policy(with_reproducers(judge_run(run), run), policy), folder);
}

int selftest_command(const DeviceOptions& device, const std::vector<std::string>& only,
                     const OutputOptions& output) {
    const PreparedRun prepared = selftest::prepare(device);
    const std::vector<selftest::InjectedFault> injections =
        selftest::choose_injections(only, prepared.manifest.device);
    const std::filesystem::path folder = claim_folder(output.out);
    const auto not_injectable = only.empty() ? selftest::kinds_not_injectable(prepared.manifest.device)
                                             : std::vector<selftest::NotInjectable>();
    return publish(selftest::run(prepared, injections, not_injectable, folder), folder, output);
}

namespace {

// Lines are not wrapped, so that the commands in them can be pasted.
void print_diagnosis(const Diagnosis& diagnosis) {
    fmt::print("{}\n", printable(diagnosis.summary));
    const Screen screen = screen_size();
    std::string topic;
    for (const Observation& observation : diagnosis.checkup) {
        if (observation.topic != topic) {
            topic = observation.topic;
            fmt::print("\n{}\n", emphasised(topic, screen));
        }
        fmt::print("  {}  {}\n", observation.is_gap() ? coloured("gap", Tone::fair, screen) : "   ",
                   printable(observation.text));
        if (observation.is_gap()) {
            fmt::print("       {}\n", printable(observation.remedy));
        }
    }
}

}  // namespace

int doctor_command(const DeviceOptions& device, bool json) {
    const Diagnosis diagnosis = diagnose(device);
    if (json) {
        fmt::print("{}", diagnosis_text(diagnosis));
    } else {
        print_diagnosis(diagnosis);
    }
    if (!diagnosis.usable) {
        std::fflush(stdout);
        print_error("no device can be used", diagnosis.summary);
        return exit_wrong_call;
    }
    return 0;
}

}  // namespace tickproof
