#include "compare/evidence/redaction.hpp"

#include <gmock/gmock.h>

#include "model/workloads.hpp"
#include "runs/findings_file.hpp"
#include "runs/records.hpp"

namespace tickproof::redaction_test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string secret_line = "out[i] = secret_formula(i);";

Run private_run() {
    return {
        .manifest = {.machine = {{"env.POCL_TOKEN", "hunter2hunter2"},
                                 {"env.POCL_CACHE_DIR", "/home/ada/cache"}},
                     .device = {.library = "/home/ada/pocl.so"},
                     .loader = "/home/ada/loader.so",
                     .libraries = {{"/home/ada/pocl.so", "d1"}},
                     .jobs = {{.workload = workload::UserKernel{.file = "/home/ada/k.toml",
                                                                .description = "options = '-Dsecret'",
                                                                .source = "{\n    " + secret_line + "\n}"}},
                              {}}},
        .trials = {{.message = "it does not build\nunknown name secret_formula",
                    .output = "secret_formula is unused"},
                   {.job = 1, .output = "token hunter2hunter2 in /home/ada/log; queue is full"}}};
}

std::string redacted_text(Run run, bool include_source) {
    Redaction redaction(include_source);
    redaction.learn(run.manifest);
    redaction.apply(run);
    return manifest_text(run.manifest) + to_line(run.trials.at(0)) + to_line(run.trials.at(1));
}

TEST(Redaction, ARunKeepsOnlyWhatAVendorNeeds) {
    const std::string text = redacted_text(private_run(), false);
    for (const char* gone : {"secret", "POCL_TOKEN", "hunter2", "/home/"}) {
        EXPECT_THAT(text, Not(HasSubstr(gone)));
    }
    for (const char* kept :
         {"POCL_CACHE_DIR", "~/cache", "~/pocl.so", "it does not build", "queue is full"}) {
        EXPECT_THAT(text, HasSubstr(kept));
    }
}

TEST(Redaction, OnlyTheSourceIsIncludedOnRequest) {
    const std::string text = redacted_text(private_run(), true);
    EXPECT_THAT(text, AllOf(HasSubstr(secret_line), HasSubstr("is unused"), Not(HasSubstr("hunter2")),
                            Not(HasSubstr("/home/"))));
}

TEST(Redaction, KernelsAreStillToldApart) {
    Job job = private_run().manifest.jobs.front();
    const std::string checksum = source_checksum(job);
    remove_source(job);
    EXPECT_EQ(source_checksum(job), checksum);
    EXPECT_NE(source_checksum({.workload = workload::UserKernel{.source = "another"}}), checksum);
}

TEST(Redaction, AVerdictQuotesNothingPrivate) {
    Redaction redaction;
    redaction.learn(private_run().manifest);
    Judgement verdict{
        .headline = "error: " + secret_line,
        .notices = {"/home/ada/run is on both sides."},
        .facts = {{"Machine", {{"env.POCL_TOKEN", "hunter2"}, {"/home/ada/run", "quick"}}}},
        .findings = {{.figures = {{.body = Table{.rows = {{"env.POCL_TOKEN", "hunter2", "hunter3"},
                                                          {"env.POCL_DEBUG", "none", "all"}}}}}}}};
    redaction.apply(verdict);
    const std::string text = findings_text(verdict);
    for (const char* gone : {"secret", "POCL_TOKEN", "hunter", "/home/"}) {
        EXPECT_THAT(text, Not(HasSubstr(gone)));
    }
    EXPECT_THAT(text, AllOf(HasSubstr("env.POCL_DEBUG"), HasSubstr("An environment variable")));
}

}  // namespace
}  // namespace tickproof::redaction_test
