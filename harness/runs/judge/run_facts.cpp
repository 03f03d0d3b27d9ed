#include "runs/judge/run_facts.hpp"

#include <fmt/format.h>

#include <set>

#include "model/units.hpp"
#include "suite/suite.hpp"

namespace tickproof {
namespace {

// "2026-01-31T11:56:02Z" becomes "2026-01-31 11:56 UTC". Any other form stays.
std::string show_minute(const std::string& time) {
    constexpr std::string_view form = "YYYY-MM-DDThh:mm:ssZ";
    return time.size() == form.size() && time.ends_with('Z')
               ? fmt::format("{} {} UTC", time.substr(0, form.find('T')),
                             time.substr(form.find('h'), std::size("hh:mm") - 1))
               : time;
}

}  // namespace

std::vector<std::string> run_notices(const Run& run) {
    std::vector<std::string> notices{device_notice(run.manifest.device)};
    if (!run.manifest.complete) {
        notices.push_back(fmt::format("The run is incomplete; this is what its {} can show.",
                                      show_count(std::ssize(run.trials), "finished trial")));
    }
    notices.insert(notices.end(), run.manifest.notices.begin(), run.manifest.notices.end());
    std::erase(notices, "");
    return notices;
}

std::vector<std::pair<std::string, Facts>> run_facts(const Run& run) {
    const Manifest& manifest = run.manifest;
    const Device& device = manifest.device;
    std::set<int> processes;
    std::int64_t samples = 0;
    for (const Trial& trial : run.trials) {
        processes.insert(trial.process);
        samples += std::ssize(trial.samples);
    }
    const Facts of_run{
        {"Started", manifest.started},
        {"Measured for", show_time(manifest.duration_s * second)},
        {"Profile", manifest.plan.profile},
        {"Seed", std::to_string(manifest.plan.seed)},
        {"Readings", fmt::format("{}{} from {}", samples > 0 ? show_count(samples, "sample") + " in " : "",
                                 show_count(std::ssize(run.trials), "trial"),
                                 show_count(std::ssize(processes), "process", "processes"))},
        {"tickproof", manifest.version}};
    Facts about_device{{"Name", device.name},
                       {"Kind", std::string(name_of(device.kind))},
                       {"API", api_title(device.api)},
                       {"Vendor", device.vendor},
                       {"Platform", device.platform},
                       {"Version", device.version},
                       {"Driver version", device.driver_version},
                       {"Driver library", device.library},
                       {"Loader", manifest.loader},
                       {"PCI address", device.pci_address},
                       {"UUID", device.uuid},
                       {"Compute units", std::to_string(device.compute_units)},
                       {"Memory", show_bytes(static_cast<double>(device.memory_bytes))}};
    std::erase_if(about_device, [](const auto& fact) { return fact.second.empty(); });
    Facts libraries;
    for (const Library& library : manifest.libraries) {
        libraries.emplace_back(library.path, library.sha256.substr(0, 16));
    }
    std::vector<std::pair<std::string, Facts>> facts{
        {"Run", of_run},
        {"Device", about_device},
        {"Machine", Facts(manifest.machine.begin(), manifest.machine.end())},
        {"Libraries that the driver mapped, with the start of their SHA-256", libraries}};
    if (is_cuda(device)) {
        Facts& left_out = facts.emplace_back("What does not apply under CUDA", Facts{}).second;
        for (const Suite* suite : all_suites()) {
            if (!suite->not_under_cuda.empty()) {
                left_out.emplace_back(suite->name, as_sentence(suite->not_under_cuda));
            }
        }
    }
    return facts;
}

Facts about_run(const Manifest& manifest) {
    const bool has_device = !manifest.device.name.empty();
    Facts facts{{"API", has_device ? api_title(manifest.device.api) : ""},
                {"Driver", manifest.device.driver_version},
                {"Host", machine_fact(manifest, "hostname")},
                {"Date", show_minute(manifest.started)},
                {"Profile", has_device ? manifest.plan.profile : ""}};
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    return facts;
}

}  // namespace tickproof
