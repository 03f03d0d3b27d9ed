#include "cli/commands.hpp"
#include "instruments/counters.hpp"
#include "suite/suite.hpp"
#include "workloads/registry.hpp"

namespace tickproof {

int list_command() {
    fmt::print("Suites\n");
    for (const Suite* suite : all_suites()) {
        fmt::print("  {:<18}{}\n", suite->name, suite->question);
    }
    fmt::print("\nWorkloads\n");
    for (const auto& [name, workload] : registered<Workload>()) {
        fmt::print("  {:<18}{}\n", name, workload.description);
    }
    fmt::print("\nCounters in every trial (`tickproof doctor` says which work here)\n  {}\n",
               fmt::join(default_events(), ", "));
    return 0;
}

}  // namespace tickproof
