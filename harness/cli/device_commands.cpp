#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "cli/terminal.hpp"
#include "compare/evidence/reproducer/reproducer.hpp"
#include "compare/headline.hpp"
#include "compare/policy.hpp"
#include "compare/policy_file.hpp"
#include "counters/counters.hpp"
#include "counters/gpu/counters.hpp"
#include "counters/perf/event_catalogue.hpp"
#include "counters/perf/generic_events.hpp"
#include "counters/perf/portable_events.hpp"
#include "model/device.hpp"
#include "runner/measure.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/run_folder.hpp"
#include "suite/suite.hpp"
#include "tools/doctor/checkup.hpp"
#include "tools/doctor/doctor.hpp"
#include "tools/selftest/selftest.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

void announce(const Device& device) {
    fmt::print(stderr, "Measuring {}. {}\n", printable(label_of(device)), printable(device_notice(device)));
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
    const PreparedRun prepared = prepare_run(device, plan);
    const std::filesystem::path folder = claim_folder(output.out);
    announce(prepared.manifest.device);
    const Run run = measure(prepared.manifest, prepared.environment(), folder);
    Publisher publisher(folder, output);
    return publisher.publish(under_policy(with_reproducers(judge_run(run), run), policy));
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
    std::string topic;
    for (const Observation& observation : diagnosis.checkup) {
        if (observation.topic != topic) {
            topic = observation.topic;
            fmt::print("\n{}\n", topic);
        }
        fmt::print("  {:<5}{}\n", observation.is_gap() ? "gap" : "", printable(observation.text));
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

namespace {

void print_event_names(std::string_view heading, const Events& events) {
    constexpr std::size_t line_width = 100;
    fmt::print("\n{}\n", heading);
    std::string line;
    for (const std::string& event : events) {
        if (line.size() + event.size() > line_width) {
            fmt::print("{}\n", std::exchange(line, ""));
        }
        line += "  " + event;
    }
    fmt::print("{}\n", line);
}

void list_counters() {
    print_event_names("Counters in every trial (`tickproof doctor` says which work here)", default_events());
    print_event_names("Counters in trials on the device, where the machine allows it",
                      default_system_events());
    fmt::print("\nPortable events for -e\n");
    for (const auto& [name, event] : portable_events()) {
        fmt::print("  {:<27}{}\n", name, event.description);
    }
    Events generic;
    for (const auto& [name, encoding] : generic_events()) {
        generic.push_back(name);
    }
    print_event_names("The kernel's generic events; add :u or :k for one scope", generic);
    print_event_names("Events that this machine's PMUs list", EventCatalogue("/").listed_names());
    print_event_names("NVIDIA GPU events", gpu_event_aliases());
    print_event_names("Other forms", {"rNNN", "pmu/field=N,field=N/", "LIBPFM4_EVENT:UMASK", "PAPI_PRESET",
                                      "papi:NATIVE", "cupti__metric.sum"});
}

}  // namespace

int list_command() {
    fmt::print("Suites\n");
    for (const Suite* suite : all_suites()) {
        fmt::print("  {:<21}{}\n", suite->name, suite->question);
    }
    fmt::print("\nWorkloads\n");
    for (const auto& [name, workload] : registered<Workload>()) {
        fmt::print("  {:<21}{}\n", name, workload.description);
    }
    list_counters();
    return 0;
}

}  // namespace tickproof
