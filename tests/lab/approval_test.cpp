#include "lab/approval.hpp"

#include <gmock/gmock.h>

#include "compare/made_runs.hpp"
#include "lab/store/host_names.hpp"
#include "model/error.hpp"
#include "runs/run_folder.hpp"

namespace tickproof::approval_test {
namespace {

using made_runs::quiet_run;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Approval : public testing::Test {
protected:
    Night add(JudgedRun run, const std::string& host = this_host(), Result result = Result::pass,
              const std::string& confirms = "") const {
        NightWriter writer(store, {host, "gpu"});
        run.manifest.complete = true;
        RunWriter(writer.run_folder()).write(run.manifest);
        return writer.commit({.confirms = confirms, .summary = run, .verdict = {.result = result}});
    }

    void make_baseline(const JudgedRun& run) const { store.approve({this_host(), "gpu"}, {add(run)}, "a"); }

    // Why the night is refused by name and by --latest, and accepted with --force; empty when it is sound.
    std::string refusal_of(const JudgedRun& run) const {
        const std::vector<std::string> paths{add(run).summary.source};
        const Proposals latest = propose_latest(store, {}, {});
        const std::vector<std::string> forced =
            propose_runs(store, paths, {.force = true}).devices.at(0).forced;
        try {
            propose_runs(store, paths, {});
        } catch (const Error& error) {
            EXPECT_THAT(latest.left_out, ElementsAre(error.in_full()));
            EXPECT_THAT(latest.devices, IsEmpty());
            EXPECT_THAT(error.what(), HasSubstr(forced.at(0)));
            return error.what();
        }
        EXPECT_EQ(latest.devices.size(), 1);
        EXPECT_THAT(forced, IsEmpty());
        return "";
    }

    std::vector<std::string> latest_hosts(const std::vector<std::string>& names, bool force = false) const {
        std::vector<std::string> hosts;
        for (const Proposal& proposal : propose_latest(store, names, {.force = force}).devices) {
            hosts.push_back(proposal.key.host);
        }
        return hosts;
    }

    ScratchFolder scratch;
    LabStore store = LabStore::open_or_create(scratch.path());
};

JudgedRun with_finding(const std::string& id, Grade verdict) {
    JudgedRun run = quiet_run();
    run.judgement.findings.push_back({.id = id, .verdict = verdict});
    return run;
}

TEST_F(Approval, RefusesABusyOrThrottledNight) {
    EXPECT_THAT(refusal_of(with_finding("load/busy", Grade::limited)), HasSubstr("busy"));
    EXPECT_THAT(refusal_of(with_finding("telemetry/throttled", Grade::limited)), HasSubstr("throttled"));
    EXPECT_EQ(refusal_of(with_finding("load/busy", Grade::trusted)), "");
    EXPECT_EQ(refusal_of(with_finding("telemetry/throttled", Grade::not_measured)), "");
}

TEST_F(Approval, RefusesRerunsWithoutTheirNight) {
    const Night first = add(quiet_run());
    const std::string one = add(quiet_run(), this_host(), Result::pass, first.id).summary.source;
    const std::string two = add(quiet_run(), this_host(), Result::pass, first.id).summary.source;
    const auto reruns_alone = [&] { propose_runs(store, {one, two}, {}); };
    EXPECT_THAT(reruns_alone, testing::ThrowsMessage<Error>(HasSubstr("rerun of the night " + first.id)));
    EXPECT_EQ(propose_runs(store, {first.summary.source, one, two}, {}).devices.at(0).nights.size(), 3);
    EXPECT_EQ(propose_latest(store, {}, {}).devices.at(0).nights.at(0).id, first.id);
}

TEST_F(Approval, RefusesANightNarrowerThanTheBaseline) {
    JudgedRun wide = quiet_run();
    wide.manifest.plan.events = {"cycles"};
    wide.manifest.plan.profile = "nightly";
    make_baseline(wide);
    const auto refusal_after = [&](const std::function<void(JudgedRun&)>& change) {
        JudgedRun run = wide;
        change(run);
        return refusal_of(run);
    };
    EXPECT_THAT(refusal_after([](JudgedRun& run) { run.manifest.plan.suites = {"a"}; }),
                HasSubstr("suite b"));
    EXPECT_THAT(refusal_after([](JudgedRun& run) { run.manifest.plan.events = {}; }),
                HasSubstr("event cycles"));
    EXPECT_THAT(refusal_after([](JudgedRun& run) { run.manifest.plan.profile = "quick"; }),
                HasSubstr("quick"));
    EXPECT_THAT(refusal_after([](JudgedRun& run) { made_runs::metric_in(run, "b/rate").values = {}; }),
                HasSubstr("gating metric b/rate"));
    EXPECT_EQ(refusal_after([](JudgedRun& run) { run.manifest.plan.suites = {"a", "b", "c"}; }), "");
    EXPECT_EQ(refusal_after([](JudgedRun& run) { run.manifest.plan.profile = "soak"; }), "");
}

TEST_F(Approval, ListsTheSlowdownsThatItAccepts) {
    make_baseline(quiet_run());
    add(quiet_run());
    EXPECT_THAT(propose_latest(store, {}, {}).devices.at(0).slowdowns, IsEmpty());
    add(made_runs::with_levels({{"a/launch", 18'000}}));
    const Proposal slow = propose_latest(store, {}, {}).devices.at(0);
    store.approve(slow.key, slow.nights, "a", slow.slowdowns);
    EXPECT_THAT(store.approvals(slow.key).back().slowdowns,
                ElementsAre(testing::Field(&AcceptedSlowdown::id, "a/launch")));
}

TEST_F(Approval, LatestTakesAnotherMachinesFailureOnlyWhenItIsNamed) {
    add(quiet_run(), this_host(), Result::fail);
    add(quiet_run(), "other1");
    add(quiet_run(), "other2", Result::fail);
    const std::string suspected = add(quiet_run(), "other3", Result::inconclusive).id;
    add(quiet_run(), "other3", Result::inconclusive, suspected);
    add(quiet_run(), "other3", Result::fail, suspected);
    for (const bool force : {false, true}) {
        EXPECT_THAT(latest_hosts({}, force), testing::UnorderedElementsAre(this_host(), "other1"));
    }
    EXPECT_THAT(propose_latest(store, {}, {}).left_out,
                ElementsAre(HasSubstr("--latest other2"), HasSubstr("--latest other3")));
    EXPECT_THAT(latest_hosts({"other2/gpu"}), ElementsAre("other2"));
    EXPECT_THAT(latest_hosts({"other[2-3]"}), ElementsAre("other2", "other3"));
    EXPECT_THROW(latest_hosts({"other4"}), Error);
}

}  // namespace
}  // namespace tickproof::approval_test
