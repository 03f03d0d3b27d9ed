#include "tools/stat/runs.hpp"

#include <fcntl.h>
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

void require_success(const Ending& ending, const std::string& operation) {
    if (!ending.succeeded()) {
        throw Error(operation, "it " + ending.describe(),
                    "Mend the command. If that status is normal for it, use `sh -c 'COMMAND || true'`.");
    }
}

// What goes before a counted run. Everything throws Error when a command fails, and returns early when
// interrupted.
class RunPreparation {
public:
    RunPreparation(const Plan& plan, const std::vector<Spawn>& sides) : plan_(plan), sides_(sides) {}

    void before_run_of(std::size_t side) {
        // Just before the command's first counted run, so that the other command cannot cool it again.
        if (warm_.insert(side).second) {
            for (int run = 0; run < plan_.warmups && !interrupted(); ++run) {
                prepare(side);
                run_uncounted(sides_.at(side), fmt::format("warm up `{}`", plan_.commands.at(side)));
            }
        }
        prepare(side);
    }

private:
    static void run_uncounted(const Spawn& spawn, const std::string& operation) {
        if (const std::optional<TimedEnding> ended = interrupted() ? std::nullopt : HeldChild(spawn).run()) {
            require_success(ended->ending, operation);
        }
    }

    void prepare(std::size_t side) const {
        if (!plan_.prepare.empty()) {
            // It must not use up the command's input.
            const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
            Spawn spawn{.arguments = {"/bin/sh", "-c", plan_.prepare},
                        .descriptors = sides_.at(side).descriptors};
            spawn.descriptors[STDIN_FILENO] = nothing.get();
            run_uncounted(spawn, fmt::format("prepare with `{}`", plan_.prepare));
        }
        if (input_start_ >= 0) {
            lseek(STDIN_FILENO, input_start_, SEEK_SET);
        }
    }

    const Plan& plan_;
    const std::vector<Spawn>& sides_;
    std::set<std::size_t> warm_;
    off_t input_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
};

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
    require_success(ended->ending, fmt::format("measure `{}`", line));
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
    RunPreparation preparation(manifest.plan, sides);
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
        std::optional<Trial> trial;
        try {
            preparation.before_run_of(side);
            if (!interrupted()) {
                trial =
                    count_one_run(sides.at(side), manifest.plan.commands.at(side), job, descendants, open);
            }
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
