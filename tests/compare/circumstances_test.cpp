#include "compare/circumstances.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "compare/headline.hpp"

namespace tickproof::circumstances_test {

using Texts = std::vector<std::string>;

JudgedRun gpu_run() {
    return {.manifest = {.version = "1.0",
                         .plan = {.suites = {"timers"}},
                         .machine = {{"hostname", "node1"},
                                     {"cpu", "Xeon"},
                                     {"kernel", "6.1"},
                                     {"governor", "performance"},
                                     {"layers", "none"},
                                     {"module_vendor", "580"}},
                         .device = {.kind = DeviceKind::gpu,
                                    .name = "Card",
                                    .platform = "Vendor",
                                    .driver_version = "580",
                                    .library = "/lib/libdriver.so.580",
                                    .pci_address = "0000:3b:00.0",
                                    .uuid = "aaaa"},
                         .libraries = {{"/lib/libdriver.so.580", "d1"}, {"/lib/libcompiler.so.580", "c1"}}},
            .judgement = {.findings = {{.id = "telemetry/clock", .value = 1980},
                                       {.id = "telemetry/throttled", .value = 0},
                                       {.id = "load/busy", .value = 0}}}};
}

JudgedRun upgraded_run() {
    JudgedRun run = gpu_run();
    run.manifest.device.driver_version = "590";
    run.manifest.device.library = "/lib/libdriver.so.590";
    run.manifest.libraries = {{"/lib/libdriver.so.590", "d2"}, {"/lib/libcompiler.so.590", "c2"}};
    run.manifest.machine["module_vendor"] = "590";
    return run;
}

Circumstances against_gpu_run(const JudgedRun& candidate) {
    return compare_circumstances({gpu_run()}, {candidate});
}

Finding finding_in(const Circumstances& found, const std::string& id) {
    return found.findings.at(std::ranges::find(found.findings, id, &Finding::id) - found.findings.begin());
}

// The baseline's and the candidate's cells in one row of the table; empty when it has no such row.
Texts row(const Circumstances& found, const std::string& what) {
    for (const Figure& figure : finding_in(found, "sides/differences").figures) {
        for (const Texts& cells : std::get<Table>(figure.body).rows) {
            if (cells.at(0) == what) {
                return {cells.at(1), cells.at(2)};
            }
        }
    }
    return {};
}

bool says(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

bool notices(const Circumstances& found, const std::string& part) {
    return std::ranges::any_of(found.notices, [&](const std::string& notice) { return says(notice, part); });
}

TEST(Circumstances, UnchangedRunsDifferInNothingAndSaySo) {
    const Circumstances found = against_gpu_run(gpu_run());
    EXPECT_TRUE(found.same_hardware);
    EXPECT_FALSE(found.driver_changed);
    EXPECT_EQ(found.causes, Texts{});
    EXPECT_EQ(found.blame, "nothing recorded differs between the sides");
    EXPECT_TRUE(notices(found, "The driver did not change"));
    EXPECT_EQ(finding_in(found, "sides/differences").value, 0);
}

TEST(Circumstances, AnUpgradeWithItsModuleAndCompilerIsOneCause) {
    const Circumstances found = against_gpu_run(upgraded_run());
    EXPECT_TRUE(found.driver_changed);
    EXPECT_EQ(found.causes, Texts{"the driver"});
    EXPECT_EQ(found.notices, Texts{});
    EXPECT_EQ(row(found, "Kernel module vendor"), (Texts{"580", "590"}));
    EXPECT_EQ(row(found, "SHA-256 of libcompiler"), (Texts{"c1", "c2"}));
    EXPECT_EQ(finding_in(found, "sides/blame").details.at("blamed"), Detail(true));
}

TEST(Circumstances, ADriverSettingOnOneSideIsASecondCause) {
    JudgedRun run = upgraded_run();
    run.manifest.machine["env.LD_LIBRARY_PATH"] = "/new";
    run.manifest.machine["env.POCL_TOKEN"] = "secret";
    const Circumstances chosen = against_gpu_run(run);
    EXPECT_EQ(chosen.causes, Texts{"the driver"});
    EXPECT_EQ(row(chosen, "env.LD_LIBRARY_PATH"), (Texts{"not set", "/new"}));
    EXPECT_EQ(row(chosen, "env.POCL_TOKEN"), Texts{});

    run.manifest.machine["env.CUDA_LAUNCH_BLOCKING"] = "1";
    EXPECT_EQ(against_gpu_run(run).causes, (Texts{"the driver", "a driver setting"}));
}

TEST(Circumstances, TheHashDecidesWhateverTheVersionSays) {
    JudgedRun relabelled = upgraded_run();
    relabelled.manifest.libraries = {{"/lib/libdriver.so.590", "d1"}, {"/lib/libcompiler.so.590", "c1"}};
    const Circumstances stale = against_gpu_run(relabelled);
    EXPECT_FALSE(stale.driver_changed);
    EXPECT_TRUE(notices(stale, "although its version text differs"));
    EXPECT_EQ(stale.causes, Texts{"the GPU's kernel module"});

    JudgedRun patched = gpu_run();
    patched.manifest.libraries[0].sha256 = "d2";
    const Circumstances silent = against_gpu_run(patched);
    EXPECT_TRUE(silent.driver_changed);
    EXPECT_TRUE(says(finding_in(silent, "sides/driver").summary, "still reads 580"));
}

TEST(Circumstances, OtherLibrariesAreListedButAreNotTheDriver) {
    JudgedRun run = gpu_run();
    run.manifest.libraries.push_back({"/lib/libother.so.1", "o1"});
    EXPECT_EQ(against_gpu_run(run).causes, Texts{});
    EXPECT_EQ(finding_in(against_gpu_run(run), "sides/differences").value, 0) << "as after a cold cache";

    JudgedRun replaced = run;
    replaced.manifest.libraries.erase(replaced.manifest.libraries.begin() + 1);
    EXPECT_EQ(row(against_gpu_run(replaced), "Libraries on one side only"),
              (Texts{"libcompiler", "libother"}));

    JudgedRun upgraded = run;
    upgraded.manifest.libraries[0].sha256 = "d2";
    EXPECT_EQ(row(against_gpu_run(upgraded), "Libraries on one side only"), (Texts{"none", "libother"}));

    run.manifest.libraries[1].sha256 = "c2";
    const Circumstances found = against_gpu_run(run);
    EXPECT_FALSE(found.driver_changed);
    EXPECT_EQ(found.causes, Texts{"a library that the driver loads"});
    EXPECT_TRUE(notices(found, "libcompiler"));
}

TEST(Circumstances, ALayerIsACauseOfItsOwn) {
    JudgedRun layered = gpu_run();
    layered.manifest.machine["layers"] = "/opt/liblayer.so";
    layered.manifest.libraries.push_back({"/opt/liblayer.so.1", "l1"});
    EXPECT_EQ(against_gpu_run(layered).causes, Texts{"the set of OpenCL layers"});
    JudgedRun rebuilt = layered;
    rebuilt.manifest.libraries.back().sha256 = "l2";
    EXPECT_EQ(compare_circumstances({layered}, {rebuilt}).causes, Texts{"the set of OpenCL layers"});
}

TEST(Circumstances, SeveralCausesWithholdBlame) {
    JudgedRun run = upgraded_run();
    run.manifest.machine["kernel"] = "6.8";
    run.judgement.findings[2].value = 1;
    const Circumstances found = against_gpu_run(run);
    EXPECT_EQ(found.blame,
              "the driver, the kernel and the machine's load changed, so no single cause can be blamed");
    EXPECT_EQ(finding_in(found, "sides/blame").details.at("withheld"), Detail(true));
    EXPECT_EQ(row(found, "Load"), (Texts{"quiet", "busy"}));
}

TEST(Circumstances, AClockThatMovedMayBeTheDriversDoing) {
    JudgedRun run = upgraded_run();
    run.judgement.findings[0].value = 1965;
    EXPECT_EQ(against_gpu_run(run).causes, Texts{"the driver"});
    run.judgement.findings[0].value = 1755;
    EXPECT_EQ(row(against_gpu_run(run), "GPU clock"), (Texts{"1980 MHz", "1755 MHz"}));
    EXPECT_TRUE(says(against_gpu_run(run).blame, "the driver's own doing"));
}

TEST(Circumstances, WhatCannotMoveATimingIsListedAndNotBlamed) {
    JudgedRun old_run = gpu_run();
    JudgedRun new_run = gpu_run();
    old_run.manifest.machine["rack"] = "1";
    new_run.manifest.machine["rack"] = "2";
    new_run.manifest.plan.suites = {"timers", "peaks"};
    const Circumstances found = compare_circumstances({old_run}, {new_run});
    EXPECT_EQ(found.causes, Texts{});
    EXPECT_EQ(row(found, "rack"), (Texts{"1", "2"}));
    EXPECT_EQ(row(found, "Suites"), (Texts{"timers", "timers, peaks"}));
}

TEST(Circumstances, AGpuIsKnownByItsUuid) {
    JudgedRun run = gpu_run();
    run.manifest.device.name = "Renamed";
    run.manifest.machine["hostname"] = "container";
    EXPECT_TRUE(against_gpu_run(run).same_hardware);
    EXPECT_EQ(row(against_gpu_run(run), "Hostname"), (Texts{"node1", "container"}));

    run = gpu_run();
    run.manifest.device.uuid = "bbbb";
    EXPECT_EQ(against_gpu_run(run).causes, Texts{"the device"});
    EXPECT_TRUE(notices(against_gpu_run(run), "different devices"));
    EXPECT_FALSE(compare_circumstances({gpu_run(), run}, {JudgedRun{}}).same_hardware);

    run.manifest.device.uuid = "";
    EXPECT_TRUE(against_gpu_run(run).same_hardware);
    run.manifest.device.pci_address = "0000:5e:00.0";
    EXPECT_FALSE(against_gpu_run(run).same_hardware);
}

TEST(Circumstances, ACpuDeviceIsItsMachineWhateverADriverCallsIt) {
    JudgedRun one = gpu_run();
    one.manifest.device.kind = DeviceKind::cpu;
    EXPECT_FALSE(against_gpu_run(one).same_hardware);
    JudgedRun other = one;
    other.manifest.device.name = "llvmpipe";
    other.manifest.device.uuid = "bbbb";
    EXPECT_TRUE(compare_circumstances({one}, {other}).same_hardware);
    EXPECT_TRUE(says(compare_circumstances({one}, {other}).notices.at(0), "CPU device"));
    other.manifest.machine["hostname"] = "node2";
    EXPECT_EQ(compare_circumstances({one}, {other}).causes, Texts{"the machine"});
}

TEST(Circumstances, RunsThatDisagreeWithinASideGetANotice) {
    const Circumstances found = compare_circumstances({gpu_run(), upgraded_run()}, {upgraded_run()});
    EXPECT_EQ(found.notices, Texts{"The baseline's runs differ among themselves in the driver."});
}

TEST(Circumstances, UnknownIsNeitherADifferenceNorAnUnchangedDriver) {
    for (const Circumstances& found : {against_gpu_run({}), compare_circumstances(Side(1), Side(1))}) {
        EXPECT_TRUE(found.same_hardware);
        EXPECT_EQ(found.causes, Texts{});
        EXPECT_EQ(found.notices, Texts{});
        EXPECT_EQ(finding_in(found, "sides/differences").value, 0);
        EXPECT_EQ(finding_in(found, "sides/driver").verdict, Grade::not_measured);
        EXPECT_EQ(finding_in(found, "sides/machine").verdict, Grade::not_measured);
    }
}

TEST(Rollout, IsAdvisedOnlyForANewDriverOnTheSameHardware) {
    const auto headline = [](const JudgedRun& candidate, Result result) {
        return with_rollout_advice(
                   {.result = result, .headline = "Why.", .findings = against_gpu_run(candidate).findings})
            .headline;
    };
    EXPECT_TRUE(headline(upgraded_run(), Result::pass).starts_with("Nothing measured stands against"));
    EXPECT_EQ(headline(upgraded_run(), Result::fail), "Do not roll out the new driver yet. Why.");
    EXPECT_TRUE(
        headline(upgraded_run(), Result::inconclusive).starts_with("The new driver is not yet shown"));
    EXPECT_EQ(headline(gpu_run(), Result::pass), "Why.");
    JudgedRun other_card = upgraded_run();
    other_card.manifest.device.uuid = "bbbb";
    EXPECT_EQ(headline(other_card, Result::fail), "Why.");
}

}  // namespace tickproof::circumstances_test
