#include <gtest/gtest.h>

#include "runs/run_folder.hpp"
#include "tools/stat/judge.hpp"
#include "tools/stat/runs.hpp"
#include "tools/stat/stored_trial.hpp"

namespace tickproof {
namespace {

// "imc" sees a whole socket; any other event sees the program.
class StandInCounters final : public Instrument {
public:
    explicit StandInCounters(Events events) : events_(std::move(events)) {}
    void start() override {}
    void stop(Trial& trial) override {
        for (const std::string& event : events_) {
            trial.counts.push_back(
                {.event = event, .raw = 7, .socket = event == "imc" ? std::optional(0) : std::nullopt});
        }
    }

private:
    Events events_;
};

tickproof::Run count_true_in_two_passes(const ScratchFolder& folder) {
    const Manifest manifest{.plan = {.commands = {"true"}, .seed = 3},
                            .jobs = {{.events = {"cycles"}, .processes = 4},
                                     {.events = {"imc", "branches"}, .processes = 4, .counting_pass = true}}};
    measure_commands(manifest, {{.arguments = {"true"}}}, folder.path(),
                     [](const Events& events, const CounterTarget& /*target*/, const CounterHost& /*host*/) {
                         return std::make_unique<StandInCounters>(events);
                     });
    return load_run(folder.path());
}

TEST(CommandRuns, EveryBlockHoldsEveryPass) {
    const auto run = count_true_in_two_passes(ScratchFolder());
    ASSERT_EQ(run.trials.size(), 8U);
    for (std::size_t first = 0; first < run.trials.size(); first += 2) {
        EXPECT_NE(run.trials[first].job, run.trials[first + 1].job);
    }
    for (const Finding& finding : judge_commands(run).findings) {
        EXPECT_EQ(std::get<double>(finding.details.at("repetitions")), 4) << finding.id;
    }
}

TEST(CommandRuns, OnlyACounterThatSeesASocketGetsAnIdleWindow) {
    const auto run = count_true_in_two_passes(ScratchFolder());
    for (const Trial& trial : run.trials) {
        Events idle;
        for (const Count& count : trial.counts) {
            if (count.window == command_trial::idle_window) {
                idle.push_back(count.event);
            }
        }
        EXPECT_EQ(idle, trial.job == 1 ? Events{"imc"} : Events{});
        EXPECT_EQ(trial.series.contains(command_trial::idle_ns), trial.job == 1);
    }
}

}  // namespace
}  // namespace tickproof
