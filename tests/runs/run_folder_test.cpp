#include "runs/run_folder.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "model/error.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/records.hpp"

namespace tickproof {
namespace {

class RunFolder : public testing::Test {
protected:
    RunFolder() {
        const RunWriter writer(claim_folder(scratch.path()));
        writer.append(trial);
        writer.append(trial);
        writer.write(manifest);
    }

    void expect_refusal(const char* file, const std::string& content, const std::string& cause) const {
        replace_file(scratch.path() / file, content);
        try {
            load_run(scratch.path());
            ADD_FAILURE() << "accepted, though " << cause;
        } catch (const Error& error) {
            EXPECT_NE(std::string(error.what()).find(file), std::string::npos) << error.what();
            EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
            EXPECT_FALSE(error.remedy().empty());
        }
    }

    ScratchFolder scratch;
    Manifest manifest{.complete = true, .trials = 2, .jobs = {Job{}}};
    Trial trial{.samples = {Sample{}}};
    std::string line = to_line(trial);
};

TEST_F(RunFolder, AnEarlierRunIsNeverOverwritten) {
    EXPECT_THROW(claim_folder(scratch.path()), Error);
    EXPECT_THROW(RunWriter{scratch.path()}, Error);
    EXPECT_TRUE(load_run(scratch.path()).manifest.complete);
}

TEST_F(RunFolder, ALastLineTornAnywhereLeavesAnIncompleteRun) {
    for (std::size_t length = 0; length + 1 < line.size(); length += 7) {
        replace_file(scratch.path() / "trials.jsonl", line + line.substr(0, length));
        const tickproof::Run run = load_run(scratch.path());
        EXPECT_EQ(run.trials.size(), 1);
        EXPECT_FALSE(run.manifest.complete);
    }
}

TEST_F(RunFolder, ALongRunKeepsItsOrderAndNamesItsFirstDamage) {
    constexpr int count = 1100;
    std::string lines;
    for (int process = 0; process < count; ++process) {
        lines += to_line(Trial{.process = process});
    }
    manifest.trials = count;
    replace_file(scratch.path() / "manifest.json", manifest_text(manifest));
    replace_file(scratch.path() / "trials.jsonl", lines + "\n");
    const tickproof::Run run = load_run(scratch.path());
    ASSERT_EQ(run.trials.size(), count);
    EXPECT_TRUE(std::ranges::is_sorted(run.trials, {}, &Trial::process));
    expect_refusal("trials.jsonl", lines + "\n{\n[\n" + line, "line 1102");
}

TEST_F(RunFolder, DamagedTrialsAreRefused) {
    const char* file = "trials.jsonl";
    expect_refusal(file, line + "{\"job\n" + line, "line 2");
    expect_refusal(file, "[]\n", "expected an object");
    expect_refusal(file, std::string(100'000, '[') + "\n", "deep");
    expect_refusal(file, to_line(Trial{.job = 1}), "no job 1");
    expect_refusal(file, to_line(Trial{.samples = {{.variant = 1}}}), "do not fit");
    expect_refusal(file, to_line(Trial{.warmup_samples = 1}), "do not fit");
    expect_refusal(file, line + line + line, "3 trials");
    expect_refusal(file, "{}\r{}\r", "line 1");
    expect_refusal(file, std::string(line).replace(line.find("[0]"), 3, "[0,0]"), "one length");
}

TEST_F(RunFolder, DamagedForeignAndNewerManifestsAreRefused) {
    const char* file = "manifest.json";
    expect_refusal(file, "", "not JSON");
    expect_refusal(file, manifest_text({.plan = {.suites = {"timers"}}, .jobs = {{.suite = "Timers"}}}),
                   "not in the plan");
    expect_refusal(file, manifest_text(manifest).substr(0, 50), "not JSON");
    expect_refusal(file, R"({"format": 1, "name": "other"})", "not a tickproof manifest");
    expect_refusal(file, R"({"format": 2, "tickproof": "9"})", "newer");
    expect_refusal(file, R"({"format": 1, "tickproof": "1", "started": 3})", "started: expected a text");
    expect_refusal(file, std::string(100'000, '['), "deep");
    EXPECT_THROW(load_run(scratch.path() / "absent"), Error);
}

// Labs keep runs for years, so this one is never recorded again.
TEST(RecordedRun, OfFormat1OpensWholeAndIsJudged) {
    const tickproof::Run run = load_run(RECORDED_RUNS "/format-1");
    EXPECT_TRUE(run.manifest.complete);
    EXPECT_EQ(run.trials.size(), 18);
    const Judgement judgement = judge_run(run);
    EXPECT_EQ(judgement.result, Result::pass);
    std::map<std::string, std::optional<double>> values;
    for (const Finding& finding : judgement.findings) {
        values[finding.id] = finding.value;
    }
    EXPECT_EQ(values["queueing/stamps"], 963);
    EXPECT_GT(values["queueing/batched/total"], 0);
}

}  // namespace
}  // namespace tickproof
