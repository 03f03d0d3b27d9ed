// The smt suite's false-alarm rate on this machine: a hundred real comparisons in which nothing differs.

#include <algorithm>

#include "../suites/smt/conditions.hpp"
#include "judge/events/stamp_audit.hpp"
#include "runner/measure.hpp"
#include "runner/survey.hpp"
#include "runner/worker.hpp"
#include "system/topology.hpp"
#include "target.hpp"

namespace {

using namespace tickproof;
namespace smt = suites::smt;

constexpr int comparisons = 100;
constexpr int most_false_alarms = 10;

Jobs plan_comparisons(const Planning& planning) {
    const Jobs conditions = smt::condition_jobs(planning, smt::lay_out(planning.readings.topology()));
    Job job = *std::ranges::find(conditions, "neighbours/alone", &Job::name);
    Jobs jobs;
    for (int index = 0; index < 2 * comparisons && planning.round == 1; ++index) {
        job.block = std::to_string(index / 2);
        job.name = std::to_string(index);
        jobs.push_back(job);
    }
    return jobs;
}

int count_false_alarms() {
    const Registration<Suite> registration{{.name = "alone", .plan = plan_comparisons}};
    const Drivers drivers("");
    const Device device = choose_device(survey(drivers), drivers, "");
    const ScratchFolder folder;
    const Run run = measure({.plan = {.suites = {"alone"}, .deadline_s = 20},
                             .device = device,
                             .topology = read_topology(device)},
                            drivers.environment(), folder.path());
    const StampAudit audit = audit_stamps(run);
    const Readings readings(run, "alone", audit);
    Targets targets;
    for (const smt::Quantity& quantity : smt::quantities) {
        int shown = 0;
        for (int pair = 0; pair < comparisons; ++pair) {
            const std::vector<double> ratios =
                smt::ratios_by_process(readings.of(std::to_string(2 * pair)),
                                       readings.of(std::to_string(2 * pair + 1)), quantity.measure);
            shown += judge_effect(ratios, quantity.tolerance).value().shown() ? 1 : 0;
        }
        targets.at_most(fmt::format("{}, effects in {} comparisons", quantity.label, comparisons), shown,
                        most_false_alarms);
    }
    return targets.exit_code();
}

}  // namespace

int main(int argc, char** argv) {
    try {
        if (argc == 2 && std::string_view(argv[1]) == worker_argument) {
            serve_as_worker();
        }
        return count_false_alarms();
    } catch (const std::exception& failure) {
        std::fputs(failure.what(), stderr);
        return 2;
    }
}
