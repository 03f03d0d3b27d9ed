#include "cli/commands.hpp"
#include "instruments/counters.hpp"
#include "instruments/gpu_counters.hpp"
#include "instruments/perf/event_catalogue.hpp"
#include "instruments/perf/generic_events.hpp"
#include "instruments/perf/portable_events.hpp"
#include "suite/suite.hpp"
#include "workloads/registry.hpp"

namespace tickproof {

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
