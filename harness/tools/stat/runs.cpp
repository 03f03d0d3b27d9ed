#include "tools/stat/runs.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <thread>

#include "model/units.hpp"
#include "runs/run_folder.hpp"
#include "stats/random.hpp"
#include "system/disturbances.hpp"
#include "system/interrupt.hpp"
#include "system/time.hpp"
#include "tools/stat/descendants.hpp"
#include "tools/stat/stored_trial.hpp"

namespace tickproof {
namespace {

// An idle window is as long as the run, but long enough for an energy counter, which steps about once a
// millisecond, and short enough not to double the wait for a long command.
constexpr std::int64_t shortest_idle_ns = 20 * millisecond;
constexpr std::int64_t longest_idle_ns = second;

using MachineTallies = std::map<std::string, std::optional<std::int64_t>>;

MachineTallies machine_tallies() {
    const PageAllocations pages = page_allocations();
    return {{command_trial::interrupts, interrupts_served()},
            {command_trial::local_pages, pages.local},
            {command_trial::remote_pages, pages.remote},
            {command_trial::huge_pages, pages.huge}};
}

void add_tallies_since(const MachineTallies& before, Trial& trial) {
    for (const auto& [name, tally] : machine_tallies()) {
        if (tally && before.at(name)) {
            trial.series[name] = {*tally - *before.at(name)};
        }
    }
}

bool sees_more_than_the_program(const Count& count) {
    return count.raw && (count.socket || count.reader == Reader::cupti);
}

void add_idle_window(Instrument& counters, Trial& trial) {
    std::set<std::string> shared;
    for (const Count& count : trial.counts) {
        if (sees_more_than_the_program(count)) {
            shared.insert(count.event);
        }
    }
    if (shared.empty()) {
        return;
    }
    Trial idle;
    counters.start();
    const std::int64_t begin_ns = host_now_ns();
    std::this_thread::sleep_for(std::chrono::nanoseconds(
        std::clamp(trial.end_ns - trial.begin_ns, shortest_idle_ns, longest_idle_ns)));
    trial.series[command_trial::idle_ns] = {host_now_ns() - begin_ns};
    counters.stop(idle);
    for (Count& count : idle.counts) {
        if (shared.contains(count.event)) {
            count.window = command_trial::idle_window;
            trial.counts.push_back(std::move(count));
        }
    }
}

// Empty when interrupted. Throws Error when the command fails.
std::optional<Trial> count_one_run(const Spawn& spawn, const std::string& line, const Job& job,
                                   const Descendants& descendants, const CounterOpener& open) {
    HeldChild child(spawn);
    const std::unique_ptr<Instrument> counters = open(job.events, {.command = child.id()}, {});
    const MachineTallies before = machine_tallies();
    counters->start();
    const std::optional<TimedEnding> ended = child.run();
    if (!ended) {
        descendants.end_all();
        return std::nullopt;
    }
    Trial trial{.begin_ns = ended->begin_ns, .end_ns = ended->end_ns};
    counters->stop(trial);
    add_tallies_since(before, trial);
    if (!ended->ending.succeeded()) {
        throw Error(fmt::format("measure `{}`", line), "it " + ended->ending.describe(),
                    "Mend the command. If that status is normal for it, use `sh -c 'COMMAND || true'`.");
    }
    trial.series[command_trial::user_ns] = {ended->user_ns};
    trial.series[command_trial::system_ns] = {ended->system_ns};
    trial.series[command_trial::sleeps] = {ended->sleeps};
    trial.series[command_trial::preemptions] = {ended->preemptions};
    trial.series[command_trial::peak_bytes] = {ended->peak_bytes};
    if (ended->cpu_wait_ns) {
        trial.series[command_trial::cpu_wait_ns] = {*ended->cpu_wait_ns};
    }
    trial.series[command_trial::left_running] = {std::ssize(descendants.running())};
    add_idle_window(*counters, trial);
    return trial;
}

// Every job once in each block, so that drift touches commands and passes alike.
std::vector<int> order_in_blocks(const Manifest& manifest) {
    Random random(manifest.plan.seed);
    std::vector<int> block(manifest.jobs.size());
    std::iota(block.begin(), block.end(), 0);
    std::vector<int> order;
    for (int repeat = 0; repeat < manifest.jobs.front().processes; ++repeat) {
        shuffle(block, random);
        order.insert(order.end(), block.begin(), block.end());
    }
    return order;
}

bool input_waits_in_a_pipe() {
    int bytes = 0;
    return isatty(STDIN_FILENO) == 0 && lseek(STDIN_FILENO, 0, SEEK_CUR) < 0 &&
           ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 && bytes > 0;
}

}  // namespace

CommandRuns measure_commands(Manifest manifest, const std::vector<Spawn>& sides,
                             const std::filesystem::path& folder, const CounterOpener& open) {
    if (input_waits_in_a_pipe()) {
        manifest.notices.emplace_back(
            "Standard input is a pipe, which only one run can read; redirect a file.");
    }
    const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    const std::vector<int> order = order_in_blocks(manifest);
    const RunWriter writer(folder);
    writer.write(manifest);

    CommandRuns result;
    std::vector<Trial>& trials = result.run.trials;
    const Descendants descendants;
    const std::int64_t begin_ns = host_now_ns();
    while (trials.size() < order.size() && !result.failure && !interrupted()) {
        const int index = order[trials.size()];
        const Job& job = manifest.jobs.at(index);
        const auto side = static_cast<std::size_t>(job.workload.as<workload::ShellCommand>().side);
        if (input_start >= 0) {
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        }
        std::optional<Trial> trial;
        try {
            trial = count_one_run(sides.at(side), manifest.plan.commands.at(side), job, descendants, open);
        } catch (const Error& failure) {
            result.failure = failure;
            trial = Trial{.status = Status::error, .message = failure.what()};
        }
        if (trial) {
            trial->job = index;
            trial->process = static_cast<int>(trials.size());
            writer.append(*trial);
            trials.push_back(std::move(*trial));
        }
    }
    if (interrupted()) {
        descendants.end_all();
    }
    manifest.complete = trials.size() == order.size() && !result.failure;
    manifest.trials = trials.size();
    manifest.duration_s = static_cast<double>(host_now_ns() - begin_ns) / second;
    writer.write(manifest);
    result.run.manifest = std::move(manifest);
    return result;
}

}  // namespace tickproof
