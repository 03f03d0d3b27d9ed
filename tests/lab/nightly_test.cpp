// Whole nights on made-up GPUs, with a real store.

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <deque>

#include "compare/made_runs.hpp"
#include "lab/nightly/machine_night.hpp"
#include "lab/store/device_lock.hpp"
#include "lab/store/lab_store.hpp"
#include "runs/run_folder.hpp"

namespace tickproof::nightly {
namespace {

using made_runs::change_in;
using made_runs::quiet_run;
using made_runs::with_fault;
using made_runs::with_levels;
using Names = std::vector<std::string>;

Device card(int number) {
    return {.device_index = number,
            .kind = DeviceKind::gpu,
            .name = "Card " + std::to_string(number),
            .platform = "Vendor",
            .library = "driver",
            .pci_address = "0000:0" + std::to_string(number) + ":00.0"};
}

Device processor() {
    return {.platform_index = 1, .kind = DeviceKind::cpu, .name = "Processor", .platform = "Portable"};
}

JudgedRun slow_launch() {
    return with_levels({{"a/launch", 18'000}});
}

class MadeMachine : public MachineUnderTest {
public:
    DeviceSurvey offer{.devices = {card(0)}};
    std::map<std::string, std::deque<JudgedRun>> scripts;  // by device name; quiet runs follow
    std::string broken;                                    // the device that cannot be prepared
    Names measured;
    Names last_suites;
    std::size_t stop_after_runs = SIZE_MAX;
    std::function<void(const std::filesystem::path&)> after_run = [](const std::filesystem::path&) {};

    DeviceSurvey survey() override { return offer; }
    bool stopping() const override { return measured.size() >= stop_after_runs; }

    // These nights have no readings, and a stored summary lacks only what was checked.
    JudgedRun judge_again(const JudgedRun& summary) const override {
        JudgedRun run = summary;
        run.judgement.checks = quiet_run().judgement.checks;
        return run;
    }

    Measure prepare(const Device& device, const Side& /*baseline*/, const Names& suites,
                    std::size_t /*rerun*/) override {
        if (device.name == broken) {
            throw Error("build the kernel", "the compiler is gone");
        }
        last_suites = suites;
        return [this, device](const std::filesystem::path& folder) {
            std::deque<JudgedRun>& script = scripts[device.name];
            script.push_back(quiet_run());
            JudgedRun run = script.front();
            script.pop_front();
            run.source = folder;
            run.manifest.plan.profile = "nightly";
            run.manifest.device = device;
            run.manifest.complete = run.judgement.complete;
            RunWriter(folder).write(run.manifest);
            measured.push_back(device.name);
            after_run(folder);
            return run;
        };
    }
};

class Nightly : public testing::Test {
protected:
    MachineNight night(const std::string& wanted = "") {
        machine.measured.clear();
        return run_machine({machine, store, policy, [](const std::string&) {}}, host, wanted);
    }

    void approve_a_night() {
        for (const DeviceNight& device : night().devices) {
            store.approve(device.lab_device.key, {store.night(device.lab_device.key, device.nights.front())},
                          "tester");
        }
    }

    // What the first card says, once a quiet night is its baseline.
    Judgement after(std::deque<JudgedRun> runs) {
        approve_a_night();
        machine.scripts["Card 0"] = std::move(runs);
        return night().verdict;
    }

    Night latest(const Device& device) const {
        return store.state(store.key_for(host, device)).latest.value();
    }

    ScratchFolder scratch;
    LabStore store = LabStore::open_or_create(scratch.path());
    std::string host = "made" + std::to_string(getpid());  // devices are locked across processes
    MadeMachine machine;
    Policy policy;
};

testing::AssertionResult says(const std::string& text, const std::string& part) {
    return text.find(part) == std::string::npos ? testing::AssertionFailure() << text
                                                : testing::AssertionSuccess();
}

TEST_F(Nightly, HasNoVerdictUntilANightIsApproved) {
    for (int nights = 0; nights < 2; ++nights) {
        const Judgement verdict = night().verdict;
        EXPECT_EQ(verdict.result, Result::inconclusive);
        EXPECT_TRUE(says(verdict.headline, "no baseline yet"));
        EXPECT_TRUE(says(verdict.notices.back(), "tickproof approve --store"));
    }
    EXPECT_EQ(after({}).result, Result::pass);
    EXPECT_EQ(machine.measured.size(), 1);
    EXPECT_EQ(store.approvals(store.key_for(host, card(0))).size(), 1);
}

TEST_F(Nightly, ABusyOrThrottledFirstNightIsNotOfferedAsABaseline) {
    for (const auto& [id, cause] : {std::pair("load/busy", "the machine was busy"),
                                    std::pair("telemetry/throttled", "the GPU was throttled")}) {
        JudgedRun run = quiet_run();
        run.judgement.findings.push_back({.id = id, .verdict = Grade::limited});
        machine.scripts["Card 0"] = {run};
        EXPECT_TRUE(says(night().verdict.notices.back(), std::string("poor baseline, because ") + cause));
    }
}

TEST_F(Nightly, AFaultFailsTheFirstNightUntilItIsAccepted) {
    JudgedRun faulty = with_fault("b/answer", Fault::wrong_answer);
    faulty.judgement.result = Result::fail;
    machine.scripts["Card 0"] = {faulty, faulty};
    const Judgement first = night().verdict;
    EXPECT_EQ(first.result, Result::fail);
    EXPECT_TRUE(says(first.notices.back(), "accepts its faults"));
    EXPECT_EQ(after({faulty}).result, Result::pass);
}

TEST_F(Nightly, ASlowdownFailsWhenARerunOfItsSuiteRepeatsIt) {
    const Judgement verdict = after({slow_launch(), slow_launch()});
    EXPECT_EQ(verdict.result, Result::fail);
    EXPECT_EQ(machine.measured.size(), 2);
    EXPECT_EQ(machine.last_suites, Names{"a"});
    EXPECT_FALSE(change_in(verdict, "a/launch").reproduce.empty());
    EXPECT_EQ(latest(card(0)).verdict.result, Result::fail);
}

TEST_F(Nightly, ASlowdownThatARerunClearsPassesAndIsStillShown) {
    const Judgement verdict = after({slow_launch(), quiet_run()});
    EXPECT_EQ(verdict.result, Result::pass);
    EXPECT_TRUE(says(verdict.headline, "Unconfirmed"));
    EXPECT_EQ(change_in(verdict, "a/launch").outcome, Outcome::same);
    EXPECT_EQ(latest(card(0)).verdict.result, Result::pass);
}

TEST_F(Nightly, ASlowdownThatARerunCannotSettleBlocksAPassEvenIfItDoesNotGate) {
    JudgedRun noisy = quiet_run();
    made_runs::metric_in(noisy, "a/tail").values = made_runs::about(31'000, 0.3);
    const Judgement verdict = after({with_levels({{"a/tail", 90'000}}), noisy});
    EXPECT_EQ(verdict.result, Result::inconclusive);
    EXPECT_TRUE(says(change_in(verdict, "a/tail").summary, "Unconfirmed"));
}

TEST_F(Nightly, WhatIsUndecidedIsMeasuredAgainUntilItIsDecided) {
    JudgedRun noisy = quiet_run();
    made_runs::metric_in(noisy, "a/launch").values = made_runs::about(12'000, 0.1);
    EXPECT_EQ(after({noisy}).result, Result::pass);
    EXPECT_EQ(machine.measured.size(), 2);
    EXPECT_EQ(machine.last_suites, Names{"a"});

    machine.scripts["Card 0"] = std::deque(20, made_runs::with_levels({{"a/launch", 12'480}}));
    EXPECT_EQ(night().verdict.result, Result::inconclusive);
    EXPECT_EQ(machine.measured.size(), 5);
}

TEST_F(Nightly, AnotherSlowdownInTheRerunConfirmsNothing) {
    EXPECT_NE(after({slow_launch(), with_levels({{"a/tail", 90'000}})}).result, Result::fail);
    EXPECT_EQ(machine.measured.size(), 3) << "and is measured again itself";
}

TEST_F(Nightly, ANewFaultStandsThoughTheRerunIsClean) {
    const Judgement verdict =
        after({with_fault("a/answer", Fault::wrong_answer, "", slow_launch()), quiet_run()});
    EXPECT_EQ(verdict.result, Result::fail);
    EXPECT_EQ(change_in(verdict, "a/answer").outcome, Outcome::appeared);
    EXPECT_EQ(change_in(verdict, "a/launch").outcome, Outcome::same);
}

TEST_F(Nightly, AFaultThatOnlyTheRerunShowsFails) {
    EXPECT_EQ(after({slow_launch(), with_fault("a/answer", Fault::wrong_answer)}).result, Result::fail);
}

TEST_F(Nightly, ALostCounterIsMissingAndNamed) {
    JudgedRun counting = quiet_run();
    counting.manifest.plan.events = {"cycles"};
    counting.judgement.findings.push_back({.id = "a/counts/cycles", .verdict = Grade::limited});
    machine.scripts["Card 0"] = {counting};
    JudgedRun blind = quiet_run();
    made_runs::metric_in(blind, "a/slope").values.clear();
    const Judgement verdict = after({blind, counting});
    EXPECT_EQ(change_in(verdict, "a/slope").outcome, Outcome::missing);
    EXPECT_TRUE(says(verdict.headline, "the candidate lacks a/slope, a/counts/cycles"));
    EXPECT_EQ(night().verdict.result, Result::pass);
}

TEST_F(Nightly, RunsEveryGpuOnceAndGivesTheWorstResult) {
    Device twin = card(1);
    twin.platform_index = 2;
    twin.platform = "Other driver";
    machine.offer.devices = {processor(), card(0), card(1), twin};
    approve_a_night();
    machine.offer.devices = {twin, processor(), card(0), card(1)};
    machine.scripts["Card 1"] = {with_fault("b/answer", Fault::wrong_answer)};
    const Judgement verdict = night().verdict;
    EXPECT_EQ(machine.measured, (Names{"Card 0", "Card 1"}));
    EXPECT_EQ(latest(card(1)).summary.manifest.device.platform, "Vendor");
    EXPECT_EQ(verdict.result, Result::fail);
    EXPECT_EQ(change_in(verdict, "b/answer").subject, host + "/pci-0000-01-00.0");
    EXPECT_EQ(std::ranges::count(verdict.findings, "", &Finding::subject), 0);
    EXPECT_EQ(std::ranges::count(verdict.changes, "", &Change::subject), 0);
}

TEST_F(Nightly, LikeCardsWithNoAddressAreEachRun) {
    machine.offer.devices = {{.kind = DeviceKind::gpu, .name = "Card"},
                             {.device_index = 1, .kind = DeviceKind::gpu, .name = "Card"}};
    night();
    EXPECT_EQ(machine.measured.size(), 2);
}

TEST_F(Nightly, AnAbsentGpuFailsAndTheCpuDoesNotStandIn) {
    approve_a_night();
    for (const DeviceSurvey& offer :
         {DeviceSurvey{.devices = {processor()}}, DeviceSurvey{.failure = Error("list", "it crashed")}}) {
        machine.offer = offer;
        const MachineNight tonight = night();
        EXPECT_EQ(tonight.verdict.result, Result::fail);
        EXPECT_FALSE(tonight.refusal);
        EXPECT_TRUE(machine.measured.empty());
        EXPECT_EQ(latest(card(0)).kind, NightKind::absent);
    }
    EXPECT_TRUE(says(latest(card(0)).verdict.headline, "it crashed"));
}

TEST_F(Nightly, OnlyADeviceThatWasAskedForIsAbsent) {
    machine.offer.devices = {card(0), card(1)};
    approve_a_night();
    machine.offer.devices = {card(0)};
    EXPECT_EQ(night("Card 0").verdict.result, Result::pass);
    EXPECT_EQ(night("Card 1").verdict.result, Result::fail);
    EXPECT_EQ(night().verdict.result, Result::fail);
    EXPECT_EQ(machine.measured, Names{"Card 0"});
}

TEST_F(Nightly, NoDeviceAndNoBaselineIsAWrongCall) {
    machine.offer = {.failure = Error("find a device", "there is no OpenCL platform")};
    EXPECT_TRUE(says(night().refusal.value().what(), "no OpenCL platform"));
}

TEST_F(Nightly, TheCpuDoesNotPassForAGpuThatNoDriverServes) {
    machine.offer.devices = {processor()};
    EXPECT_EQ(after({}).result, Result::pass);
    machine.offer.unserved = {{"OpenCL does not list the card.", "Install a driver."}};
    EXPECT_EQ(night().verdict.result, Result::inconclusive);
    EXPECT_TRUE(says(latest(processor()).verdict.headline, "no OpenCL driver serves"));
}

TEST_F(Nightly, OneDevicesTroubleDoesNotStopTheOthers) {
    machine.offer.devices = {card(0), card(1), card(2)};
    approve_a_night();
    machine.broken = "Card 0";
    const DeviceLock taken(store.key_for(host, card(1)));
    EXPECT_EQ(night().verdict.result, Result::fail);
    EXPECT_EQ(machine.measured, Names{"Card 2"});
    EXPECT_EQ(latest(card(0)).kind, NightKind::could_not_run);
    EXPECT_EQ(night("Card 2").verdict.result, Result::pass);
    EXPECT_TRUE(night("Card 1").refusal);
}

TEST_F(Nightly, ANightThatIsStoppedNeverPasses) {
    machine.offer.devices = {card(0), card(1)};
    approve_a_night();
    for (const std::size_t runs : {0, 1}) {
        machine.stop_after_runs = runs;
        const Judgement verdict = night().verdict;
        EXPECT_EQ(verdict.result, Result::inconclusive);
        EXPECT_FALSE(verdict.complete);
        EXPECT_EQ(machine.measured.size(), runs);
        EXPECT_TRUE(says(latest(card(1)).verdict.headline, "stopped"));
    }
}

TEST_F(Nightly, ASuspicionWithNoRerunIsStoredAsUnconfirmed) {
    machine.stop_after_runs = 1;
    EXPECT_EQ(after({slow_launch()}).result, Result::inconclusive);
    EXPECT_TRUE(says(latest(card(0)).verdict.headline, "Unconfirmed"));
}

TEST_F(Nightly, ABaselineThatIsLostGivesNoVerdictAndCostsNoRun) {
    approve_a_night();
    const DeviceKey key = store.key_for(host, card(0));
    remove_all(store.night_folder(key, latest(card(0)).id) / "run");
    EXPECT_TRUE(says(night().verdict.headline, "the baseline cannot be read"));
    EXPECT_EQ(latest(card(0)).kind, NightKind::measured);
}

TEST_F(Nightly, ADamagedBaselineExcusesOnlyTheFaultsThatItsApprovalAccepted) {
    const JudgedRun known = with_fault("b/answer", Fault::wrong_answer);
    machine.scripts["Card 0"] = {known};
    approve_a_night();
    const DeviceKey key = store.key_for(host, card(0));
    remove_all(store.night_folder(key, latest(card(0)).id));
    machine.scripts["Card 0"] = {known, with_fault("a/answer", Fault::crash, "", known), known};
    EXPECT_EQ(night().verdict.result, Result::inconclusive);
    const Judgement verdict = night().verdict;
    EXPECT_EQ(verdict.result, Result::fail);
    EXPECT_TRUE(change_in(verdict, "a/answer").fails());
    EXPECT_FALSE(change_in(verdict, "b/answer").fails());

    replace_file(approval_files(store, key).back(), "{");
    EXPECT_EQ(night().verdict.result, Result::fail);
    EXPECT_EQ(night().verdict.result, Result::inconclusive);
    machine.offer.devices = {processor()};
    EXPECT_EQ(night().verdict.result, Result::fail) << "the card is absent";
}

TEST_F(Nightly, AFailureIsStoredThoughItsEvidenceCannotBe) {
    approve_a_night();
    machine.scripts["Card 0"] = {with_fault("b/answer", Fault::wrong_answer)};
    machine.after_run = [](const std::filesystem::path& run) {
        replace_file(run / "../verdict/evidence", "no folder");
    };
    const Judgement verdict = night().verdict;
    EXPECT_EQ(verdict.result, Result::fail);
    EXPECT_EQ(change_in(verdict, "b/answer").readings, "");
    EXPECT_TRUE(says(verdict.notices.back(), "no copy of its readings"));
    EXPECT_EQ(latest(card(0)).verdict.result, Result::fail);
}

TEST_F(Nightly, ANightWithNoRoomForItsRecordKeepsItsReadingsAndNeverPasses) {
    approve_a_night();
    machine.scripts["Card 0"] = {with_fault("b/answer", Fault::wrong_answer), quiet_run()};
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    std::filesystem::path readings;
    machine.after_run = [&](const std::filesystem::path& run) {
        readings = run;
        const rlimit none{0, usual.rlim_max};
        setrlimit(RLIMIT_FSIZE, &none);
    };
    for (const Result expected : {Result::fail, Result::inconclusive}) {
        const MachineNight tonight = night();
        setrlimit(RLIMIT_FSIZE, &usual);
        EXPECT_FALSE(tonight.refusal);
        EXPECT_EQ(tonight.verdict.result, expected);
        EXPECT_TRUE(load_run(readings).manifest.complete);
        EXPECT_TRUE(store.states(host).at(0).unfinished);
    }
    std::signal(SIGXFSZ, handler);
}

TEST_F(Nightly, EveryDeviceIsUnfinishedUntilItsVerdictIsStored) {
    machine.offer.devices = {card(0), card(1)};
    approve_a_night();
    machine.scripts["Card 0"] = {with_fault("b/answer", Fault::wrong_answer)};
    std::vector<std::ptrdiff_t> unfinished;
    const auto count = [&] {
        unfinished.push_back(std::ranges::count(store.states(host), true, &DeviceState::unfinished));
    };
    run_machine(
        {.machine = machine, .store = store, .log = [](const std::string&) {}, .show_progress = count}, host,
        "");
    count();
    EXPECT_EQ(unfinished, (std::vector<std::ptrdiff_t>{2, 1, 0})) << "at the start, the failure and the end";
}

}  // namespace
}  // namespace tickproof::nightly
