#include <sys/stat.h>

#include "lab/store/pruning.hpp"
#include "made_store.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

TEST_F(MadeStore, ANightAppearsOnlyWhenCommittedAndKeepsWhatAComparisonReads) {
    NightWriter writer(store, key);
    fill_night(writer);
    EXPECT_FALSE(store.states().at(0).latest);
    writer.commit(made_night());

    const Night night = store.states().at(0).latest.value();
    EXPECT_TRUE(night.whole());
    EXPECT_TRUE(load_run(night.summary.source).manifest.complete);
    EXPECT_TRUE(night.summary.manifest.jobs.empty());
    EXPECT_EQ(night.summary.judgement.metrics.at(0).values, (std::vector<double>{0.1, 2}));
    const Findings& findings = night.summary.judgement.findings;
    EXPECT_EQ(findings.at(0).details.at("cases"), Detail("add"));
    EXPECT_EQ(findings.at(1).verdict, Grade::limited);
    EXPECT_EQ(findings.at(1).value, 0.5);
    EXPECT_TRUE(night.verdict.changes.at(0).fails());
}

TEST_F(MadeStore, NightsOfOneSecondStayInOrderAndAnAbandonedOneLeavesNothing) {
    std::vector<std::string> ids(12);
    std::ranges::generate(ids, [&] { return add_on(1).id; });
    fill_night(NightWriter(store, key));
    EXPECT_EQ(store.night_ids(key), ids);
    EXPECT_TRUE(fs::is_empty(store.device_folder(key) / "unfinished"));
}

TEST_F(MadeStore, OnlyAStoreOrAnEmptyFolderIsTaken) {
    expect_error_with("not a store", [&] { LabStore::open_or_create(scratch.path()); });
    expect_error_with("no such folder", [&] { LabStore::open(scratch.path() / "other"); });
    fs::create_directories(scratch.path() / "disk/lost+found");
    EXPECT_TRUE(LabStore::open_or_create(scratch.path() / "disk/").hosts().empty());
    replace_file(store.root() / "tickproof-store.json", R"({"format": 2, "tickproof": "store"})");
    expect_error_with("newer tickproof", [&] { LabStore::open_or_create(store.root()); });
}

TEST_F(MadeStore, AHostsNameIsNeverAPath) {
    for (const std::string host : {"..", "../../out", "/a b", "+2E", "", ".hidden", "größe"}) {
        add_night(store, {host, "cpu"});
        EXPECT_EQ(std::ranges::count(store.hosts(), host), 1) << host;
        EXPECT_EQ(fs::canonical(store.device_folder({host, "cpu"}) / "../.."), store.root() / "hosts");
    }
}

TEST_F(MadeStore, DamagedAndHalfCopiedNightsAreNamedAndSkipped) {
    const Night sound = add_on(1);
    fs::resize_file(store.night_folder(key, add_on(2).id) / "night.json", 100);
    fs::remove(store.night_folder(key, add_on(3).id) / "night.json");
    fs::resize_file(store.run_folder(key, add_on(4).id) / "trials.jsonl", 100);
    add_night(store, {"node2", "cpu"});
    replace_file(store.device_folder({"node2", "cpu"}) / "nights/.night.json.Xa3bQz", "rsync's");
    replace_file(store.root() / "hosts/notes.txt", "somebody's");

    EXPECT_EQ(store.nights(key, problems).size(), 1);
    ASSERT_EQ(problems.size(), 3);
    EXPECT_NE(problems[2].find("20200104T020000Z"), std::string::npos);
    const std::vector<DeviceState> states = store.states();
    ASSERT_EQ(states.size(), 2);
    EXPECT_EQ(states[0].latest.value().id, sound.id);
    EXPECT_EQ(states[0].problems.size(), 3);
    EXPECT_TRUE(states[1].problems.empty());

    EXPECT_EQ(prune_store(store, std::time(nullptr)).problems.size(), 3);
    EXPECT_TRUE(load_run(store.run_folder(key, "20200102T020000Z")).manifest.complete);
}

TEST_F(MadeStore, AHistoryFollowsItsCard) {
    const auto measure = [&](const std::string& slot, const std::string& uuid,
                             const std::string& name = "G") {
        const Device card{.kind = DeviceKind::gpu, .name = name, .pci_address = slot, .uuid = uuid};
        const DeviceKey found = store.key_for("node1", card);
        add_night(store, found, {}, made_night(card));
        return found.device;
    };
    EXPECT_EQ(measure("0000:01:00.0", "aa"), "uuid-aa");
    EXPECT_EQ(measure("0000:02:00.0", "aa"), "uuid-aa") << "moved";
    EXPECT_EQ(measure("0000:02:00.0", "", "Renamed"), "uuid-aa") << "its driver lost the UUID";
    EXPECT_EQ(measure("0000:02:00.0", "bb"), "uuid-bb") << "replaced";
    EXPECT_EQ(measure("0000:03:00.0", ""), "pci-0000-03-00.0");
    EXPECT_EQ(measure("0000:03:00.0", "cc"), "pci-0000-03-00.0") << "its driver gained a UUID";
    EXPECT_EQ(measure("0000:04:00.0", "cc"), "pci-0000-03-00.0") << "and then it moved";
    EXPECT_EQ(store.key_for("node1", {.kind = DeviceKind::cpu, .uuid = "aa"}), key);
}

TEST_F(MadeStore, TheNewestApprovalHoldsAndTheEarlierStayOnRecord) {
    const Nights nights{add_on(1), add_on(2)};
    EXPECT_FALSE(store.state(key).baseline);
    EXPECT_EQ(store.approve(key, nights, "a").faults.size(), 1);
    const Baseline newest = store.approve(key, {nights[0]}, "b");
    EXPECT_EQ(store.state(key).baseline.value().nights, std::vector{nights[0].id});
    EXPECT_EQ(store.approvals(key).at(0).nights.size(), 2);

    fs::resize_file(store.device_folder(key) / "approvals" / (newest.id + ".json"), 10);
    EXPECT_FALSE(store.state(key).baseline);
    EXPECT_EQ(store.state(key).problems.size(), 1);
    EXPECT_EQ(prune_store(store, std::time(nullptr)).nights, 0);
}

TEST_F(MadeStore, AnIncompleteOrPrunedNightIsNotApproved) {
    Night cut = made_night();
    cut.summary.manifest.complete = false;
    expect_error_with("incomplete", [&] { store.approve(key, {add_on(1, cut)}, "a"); });
    const Night read_before_pruning = add_on(2);
    prune_store(store, std::time(nullptr));
    expect_error_with("pruned", [&] { store.approve(key, {read_before_pruning}, "a"); });
    EXPECT_TRUE(store.approvals(key).empty());
}

TEST_F(MadeStore, ARetiredDeviceReturnsWhenItIsMeasuredAgain) {
    store.approve(key, {add_on(1)}, "a");
    store.approve(key, {}, "a");
    EXPECT_TRUE(store.state(key).retired);
    add_on(2);
    EXPECT_FALSE(store.state(key).retired);
    EXPECT_FALSE(store.state(key).baseline);
}

TEST_F(MadeStore, PruningKeepsSummariesBaselinesYoungNightsAndRunningOnes) {
    constexpr std::time_t fourth_of_january = 1'578'096'000;
    NightWriter running(store, key, "2019-01-01T00:00:00Z");
    fill_night(running);
    store.approve(key, {add_on(1)}, "a");
    store.approve(key, {add_on(2)}, "a");
    const fs::path old = add_on(3).summary.source;
    add_on(4);

    const Pruned pruned = prune_store(store, fourth_of_january);
    EXPECT_EQ(pruned.nights, 1);
    EXPECT_EQ(pruned.baselines_kept, 2);
    EXPECT_EQ(pruned.freed_bytes, fs::file_size(recorded_run / "manifest.json") +
                                      fs::file_size(recorded_run / "trials.jsonl") +
                                      2 * (1000 - fs::file_size(old / "report.html")));
    EXPECT_EQ(prune_store(store, fourth_of_january).nights, 0);
    running.commit(made_night());
    const Nights nights = store.nights(key, problems);
    EXPECT_EQ(nights.size(), 5);
    for (const Night& night : nights) {
        EXPECT_EQ(night.pruned, night.summary.source == old);
        EXPECT_NE(fs::exists(night.summary.source + "/trials.jsonl"), night.pruned);
    }
}

TEST_F(MadeStore, WhatAKilledRunLeftGoesAfterSomeDays) {
    const NightWriter killed(store, key);
    fill_night(killed);
    add_on(1);
    EXPECT_TRUE(fs::exists(killed.run_folder()));
    fs::last_write_time(store.device_folder(key) / "unfinished" / killed.id(),
                        fs::file_time_type::clock::now() - std::chrono::days(4));
    add_on(2);
    EXPECT_FALSE(fs::exists(killed.run_folder()));
    EXPECT_EQ(store.night_ids(key).size(), 2);
}

TEST_F(MadeStore, AKilledNightIsNotForgottenBeforeALaterOneEnds) {
    add_on(1);
    const NightWriter killed(store, key);
    fs::last_write_time(store.device_folder(key) / "unfinished" / killed.id(),
                        fs::file_time_type::clock::now() - std::chrono::days(4));
    EXPECT_EQ(prune_store(store, 0).unfinished, 1);
    EXPECT_TRUE(store.state(key).unfinished);
    add_night(store, key);
    EXPECT_FALSE(store.state(key).unfinished);
    EXPECT_EQ(prune_store(store, 0).unfinished, 0);
    EXPECT_TRUE(fs::is_empty(store.device_folder(key) / "unfinished"));
}

TEST_F(MadeStore, ANightAfterOneDatedAheadIsPrunedByItsOwnAge) {
    const Night ahead = add_night(store, key, "2999-01-01T00:00:00Z");
    const Night old = add_on(1);
    EXPECT_EQ(store.night_ids(key), (std::vector{ahead.id, old.id}));
    add_night(store, key);
    EXPECT_EQ(prune_store(store, std::time(nullptr) - 3600).nights, 1);
    EXPECT_TRUE(store.night(key, old.id).pruned);
}

TEST_F(MadeStore, AGroupCanWriteAllThatItsUmaskAllows) {
    fs::permissions(store.root(), fs::perms::set_gid, fs::perm_options::add);
    const mode_t usual = umask(002);
    store.approve(key, {add_on(1)}, "a");
    add_on(2);
    prune_store(store, std::time(nullptr));
    umask(usual);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(store.root() / "hosts")) {
        EXPECT_EQ(static_cast<int>(entry.status().permissions()), entry.is_directory() ? 02775 : 0664)
            << entry;
    }
}

}  // namespace
}  // namespace tickproof
