#include "runs/findings_file.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "model/error.hpp"
#include "runs/export/exports.hpp"
#include "system/files.hpp"

namespace tickproof {
namespace {

Judgement read_back(const std::string& text) {
    const ScratchFolder scratch;
    replace_file(scratch.path() / "findings.json", text);
    return load_findings(scratch.path() / "findings.json");
}

TEST(FindingsFile, ReadsAllThatItWrote) {
    const MetricRule rule{"a/b", "a launch", Aspect::tail, Place::queue, true, true,
                          0.1,   500,        true,         "a/c",        "a/d"};
    const Judgement written{
        .result = Result::fail,
        .title = "GPU",
        .short_headline = "So.",
        .about = {{"API", "CUDA"}},
        .notices = {"note"},
        .sections = {{"a", "Why?"}},
        .answers = {{"a", "Because.", "How?", "Thus.", {"What", "Value"}, {{"tick", "32 ns"}}}},
        .facts = {{"Run", {{"Seed", "1"}}}},
        .findings = {{.id = "a/b",
                      .fault = Fault::order,
                      .value = -2.5,
                      .interval = {{-3, HUGE_VAL}},
                      .subject = "one",
                      .details = {{"class", "flat"}, {"cases", 2.0}, {"exact", false}}}},
        .metrics = {{rule, "ns", "64 items", {1.5, std::nan(""), 3}}, {}},
        .changes = {{.id = "a/b", .outcome = Outcome::appeared, .ratio = 2, .waiver = "why"}}};
    const Judgement back = read_back(findings_text(written));
    EXPECT_EQ(findings_text(back), findings_text(written));

    EXPECT_EQ(back.about, written.about);
    EXPECT_EQ(back.answers.at(0).rows, written.answers[0].rows);

    const MetricRule& read = back.metrics.at(0).rule;
    EXPECT_EQ(read.id + read.label + read.host_twin + read.part_of + back.metrics[0].work,
              "a/ba launcha/ca/d64 items");
    EXPECT_TRUE(read.aspect == Aspect::tail && read.place == Place::queue);
    EXPECT_TRUE(read.gating && read.higher_is_better && read.by_events);
    EXPECT_TRUE(read.tolerance == 0.1 && read.least_change == 500);
    EXPECT_EQ(back.findings.at(0).details, written.findings[0].details);
    EXPECT_EQ(findings_text({.metrics = {Metric{}}}).find("by_events"), std::string::npos);
}

TEST(FindingsFile, LosesOnlyTheBadBytesOfAText) {
    EXPECT_EQ(read_back(findings_text({.title = "caf\xE9 \"µ\" \xF0\x9F"})).title,
              "caf\uFFFD \"µ\" \uFFFD\uFFFD");
}

TEST(FindingsFile, NamesTheFileAndTheCauseOfARefusal) {
    const std::vector<std::pair<std::string, std::string>> mistakes{
        {R"({"format": 2, "findings": []})", "newer tickproof"},
        {R"({"benchmarks": []})", "not a tickproof findings file"},
        {R"({"format": 1, "findings": [], "result": "fine"})", "result: unknown word"},
        {findings_text({}).substr(0, 40), "not JSON"},
        {std::string(100'000, '['), "nests"}};
    for (const auto& [text, cause] : mistakes) {
        try {
            read_back(text);
            ADD_FAILURE() << "accepted, though " << cause;
        } catch (const Error& error) {
            EXPECT_NE(std::string(error.what()).find("findings.json: "), std::string::npos);
            EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
        }
    }
}

TEST(Exports, KeepSeveralJudgementsApart) {
    const std::vector<LabelledJudgement> runs{
        {{.result = Result::pass}, {{"host", "a"}}},
        {{.result = Result::fail}, {{"host", "b"}, {"device", "x\xFF"}}}};
    const std::string prometheus = prometheus_text(runs);
    EXPECT_EQ(prometheus.find("# TYPE"), prometheus.rfind("# TYPE"));
    EXPECT_NE(prometheus.find("{host=\"a\",result=\"fail\"} 0\n"), std::string::npos);
    EXPECT_NE(prometheus.find("{device=\"x\uFFFD\",host=\"b\",result=\"fail\"} 1\n"), std::string::npos);
    const std::string junit = junit_text(runs);
    EXPECT_NE(junit.find(R"("tickproof a" tests="1" failures="0")"), std::string::npos);
    EXPECT_NE(junit.find("\"tickproof x\uFFFD b\" tests=\"1\" failures=\"1\""), std::string::npos);
    EXPECT_TRUE(csv_text(runs).ends_with(",\"x\uFFFD\",\"b\"\r\n"));
}

}  // namespace
}  // namespace tickproof
