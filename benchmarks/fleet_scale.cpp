// The cost of one more night in a large store: fleet_scale RUN [MACHINES NIGHTS [STORE]]. It fills a store
// from a real run, and then times all that `nightly` does but measuring. The store is removed unless it is
// named.
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "compare/comparison.hpp"
#include "compare/sides.hpp"
#include "lab/nightly/night_files.hpp"
#include "lab/store/layout.hpp"
#include "model/units.hpp"
#include "stats/random.hpp"
#include "system/time.hpp"
#include "target.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

constexpr std::time_t day_s = 86'400;
constexpr double limit_s = 30;
constexpr double limit_mib = 1024;

std::string host_of(int machine) {
    return fmt::format("gpu{:03}", machine);
}

JudgedRun with_night_noise(JudgedRun run, Random& random) {
    std::lognormal_distribution<double> noise(0, 0.003);
    for (Metric& metric : run.judgement.metrics) {
        const double factor = noise(random);
        std::ranges::for_each(metric.values, [&](double& value) { value *= factor; });
    }
    return run;
}

// Gives the page something to show: most machines have a new driver, on which some are slower.
JudgedRun after_upgrade(JudgedRun run, int machine) {
    if (machine % 12 != 0) {
        run.manifest.device.driver_version += ".1";
        std::ranges::for_each(run.manifest.libraries, [](Library& library) { library.sha256 = "upgraded"; });
    }
    if (machine % 16 == 2) {
        Metric& slower = *std::ranges::find_if(run.judgement.metrics, [](const Metric& metric) {
            return metric.rule.gating && !metric.rule.higher_is_better;
        });
        std::ranges::for_each(slower.values, [&](double& value) { value *= 1.5 + 0.002 * machine; });
    }
    return run;
}

Night store_night(const LabStore& store, const DeviceKey& key, const JudgedRun& run,
                  const JudgedRun& baseline, std::time_t when) {
    NightWriter writer(store, key, utc_text(when));
    for (const char* name : layout::raw_files) {
        replace_file(writer.run_folder() / name, "");
    }
    return writer.commit({.summary = run, .verdict = compare({baseline}, {run}, {})});
}

// All but the oldest, which is to be the baseline, count as pruned.
void share_history(const LabStore& store, const DeviceKey& owner, const std::vector<std::string>& ids,
                   const DeviceKey& key) {
    for (const std::string& id : ids) {
        const fs::path source = store.night_folder(owner, id);
        const fs::path folder = store.night_folder(key, id);
        fs::create_directories(folder);
        if (id == ids.front()) {
            fs::copy(source, folder, fs::copy_options::recursive);
        } else {
            fs::create_hard_link(source / layout::night_file, folder / layout::night_file);
            fs::create_hard_link(source / layout::night_file, folder / layout::pruned_mark);
        }
    }
}

// The first machine's history is all its own. The others' older nights are hard links to its records, which
// saves gigabytes; their latest nights, which are all that another machine reads, are their own.
void fill(const LabStore& store, const JudgedRun& real, int machines, int nights) {
    Random random(1);
    const std::time_t now = std::time(nullptr);
    const DeviceKey first = store.key_for(host_of(1), real.manifest.device);
    for (int age = nights; age > 1; --age) {
        store_night(store, first, with_night_noise(real, random), real, now - age * day_s);
    }
    const std::vector<std::string> history = store.night_ids(first);
    const Night oldest = store.night(first, history.at(0));
    for (int machine = 1; machine <= machines; ++machine) {
        const DeviceKey key{host_of(machine), first.device};
        if (key != first) {
            share_history(store, first, history, key);
        }
        store.approve(key, {oldest}, "benchmark");
        if (machine % 64 != 3) {
            const JudgedRun run = after_upgrade(with_night_noise(real, random), machine);
            store_night(store, key, run, real, now - day_s / 2);
        }
    }
}

// Stores a finished run again in place of measuring.
class ReplayMachine : public nightly::MachineUnderTest {
public:
    explicit ReplayMachine(JudgedRun run) : run_(std::move(run)) {}

    nightly::DeviceSurvey survey() override { return {.devices = {run_.manifest.device}}; }
    bool stopping() const override { return false; }
    JudgedRun judge_again(const JudgedRun& summary) const override {
        std::vector<std::string> notices;
        return load_judged_runs(summary.source, notices).at(0);
    }
    Measure prepare(const Device& /*device*/, const Side& /*baseline*/,
                    const std::vector<std::string>& /*suites*/, std::size_t /*rerun*/) override {
        return [this](const fs::path& folder) {
            for (const char* name : layout::raw_files) {
                fs::copy_file(fs::path(run_.source) / name, folder / name);
            }
            return run_;
        };
    }

private:
    JudgedRun run_;
};

template <typename Work>
double seconds_of(const char* what, Work work) {
    const auto begun = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - begun;
    fmt::print("{:6.1f} s  {}\n", taken.count(), what);
    return taken.count();
}

std::int64_t peak_bytes(int who) {
    rusage usage{};
    getrusage(who, &usage);
    return usage.ru_maxrss * kibibyte;
}

int time_a_night(const std::vector<std::string>& arguments) {
    std::vector<std::string> notices;
    const JudgedRun real = load_judged_runs(arguments.at(0), notices).at(0);
    const int machines = arguments.size() > 2 ? std::stoi(arguments[1]) : 200;
    const int nights = arguments.size() > 2 ? std::stoi(arguments[2]) : 365;
    const ScratchFolder scratch;
    const LabStore store =
        LabStore::open_or_create(arguments.size() > 3 ? fs::path(arguments[3]) : scratch.path());
    seconds_of("filling the store, which does not count", [&] { fill(store, real, machines, nights); });

    ReplayMachine machine(real);
    const nightly::NightContext context{
        .machine = machine, .store = store, .log = [](const std::string& line) {
            fmt::print(stderr, "{}\n", line);
        }};
    nightly::MachineNight night;
    double total_s = seconds_of("comparing and storing the night",
                                [&] { night = nightly::run_machine(context, host_of(1), ""); });
    total_s += seconds_of("drawing its report, verdict and history, and the fleet's pages",
                          [&] { nightly::write_pages(context, night, {}, true); });
    if (!exists(store.root() / "index.html") ||
        !exists(store.history_folder(night.devices.at(0).lab_device.key) / "report.html")) {
        throw std::runtime_error("the pages were not drawn");
    }

    const std::int64_t own = peak_bytes(RUSAGE_SELF);
    const std::int64_t child = peak_bytes(RUSAGE_CHILDREN);
    Targets targets;
    targets.at_most(fmt::format("a night among {} machines of {} nights", machines, nights), total_s, limit_s,
                    " s");
    targets.at_most("memory, with that of the largest child", static_cast<double>(own + child) / mebibyte,
                    limit_mib, " MiB");
    return targets.exit_code();
}

}  // namespace
}  // namespace tickproof

int main(int argc, char** argv) {
    if (argc != 2 && argc != 4 && argc != 5) {
        fmt::print(stderr, "usage: fleet_scale RUN [MACHINES NIGHTS [STORE]]\n");
        return 2;
    }
    try {
        return tickproof::time_a_night({argv + 1, argv + argc});
    } catch (const std::exception& failure) {
        fmt::print(stderr, "{}\n", failure.what());
        return 2;
    }
}
