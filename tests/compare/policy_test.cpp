#include "compare/policy.hpp"

#include <gtest/gtest.h>

namespace tickproof {
namespace {

bool rule_applies(const std::string& pattern, const std::string& id) {
    return tolerance_rule({.tolerances = {{.pattern = pattern}}}, id) != nullptr;
}

Policy waiving(const std::string& pattern, const std::string& expires) {
    return {.source = "lab.toml", .waivers = {{pattern, "Reported", expires}}, .today = "2027-03-31"};
}

TEST(PolicyPatterns, AStarStandsForAnyText) {
    EXPECT_TRUE(rule_applies("a*c", "ac"));
    EXPECT_TRUE(rule_applies("*c", ".a/b/c"));
    EXPECT_FALSE(rule_applies("a*c", "a/c/d"));
}

TEST(PolicyPatterns, TakeOtherSignsLiterallyAndNeverBacktrack) {
    EXPECT_TRUE(rule_applies("stat/a[1]?", "stat/a[1]?"));
    EXPECT_FALSE(rule_applies("stat/a[1]?", "stat/a1b"));
    EXPECT_FALSE(rule_applies("a?", "ab"));
    EXPECT_TRUE(rule_applies(R"(a\*\)", R"(a\b\)"));
    std::string many_stars;
    for (int star = 0; star < 5'000; ++star) {
        many_stars += "*a";
    }
    EXPECT_FALSE(rule_applies(many_stars + "b", std::string(20'000, 'a')));
}

TEST(PolicyTolerances, TheLastMatchingRuleWins) {
    const Policy policy{.tolerances = {{"overheads/*", 0.1}, {"*/build", 0.2}}};
    EXPECT_EQ(tolerance_rule(policy, "overheads/launch")->share, 0.1);
    EXPECT_EQ(tolerance_rule(policy, "overheads/build")->share, 0.2);
    EXPECT_EQ(tolerance_rule(policy, "peaks/fp32"), nullptr);
}

TEST(PolicyWaivers, HoldThroughTheirLastDayAndLeaveTheOutcome) {
    Changes changes{{.id = "a/slow", .outcome = Outcome::worse},
                    {.id = "a/fault", .outcome = Outcome::appeared, .fault = Fault::order},
                    {.id = "a/open", .outcome = Outcome::inconclusive, .gating = true},
                    {.id = "a/fine", .outcome = Outcome::same},
                    {.id = "b/slow", .outcome = Outcome::worse}};
    apply_waivers(waiving("a/*", "2027-03-30"), changes);
    EXPECT_TRUE(changes[0].fails());

    apply_waivers(waiving("a/*", "2027-03-31"), changes);
    EXPECT_EQ(changes[0].waiver, "Reported (until 2027-03-31)");
    EXPECT_TRUE(changes[1].fails());
    EXPECT_TRUE(changes[2].undecided() && !changes[2].blocks_a_pass());
    EXPECT_EQ(changes[3].waiver, "");
    EXPECT_TRUE(changes[4].fails());
}

TEST(PolicyWaivers, CoverAFaultOnlyByItsWholeIdOrItsKind) {
    const auto waived = [](const char* pattern, std::optional<Fault> kind) {
        Policy policy = waiving(pattern, "2027-03-31");
        policy.waivers.front().fault = kind;
        Findings findings{{.id = "a/stamps/order", .fault = Fault::order}};
        return waive_faults(policy, findings) && !findings.front().fails();
    };
    EXPECT_TRUE(waived("a/stamps/order", {}));
    EXPECT_TRUE(waived("*", Fault::order));
    EXPECT_FALSE(waived("*", Fault::crash));
    EXPECT_FALSE(waived("a/*", {}));
}

TEST(PolicyFindings, NameWhatIsStaleAndNothingElse) {
    const Judgement run{.findings = {{.id = "overheads/launch"}, {.id = "peaks/fp32"}}};
    const Judgement verdict{.changes = {{.id = "peaks/fp32", .outcome = Outcome::worse}}};
    EXPECT_TRUE(judge_policy(waiving("peaks/*", "2027-03-31"), {&run}, verdict).empty());

    Policy policy = waiving("peaks/*", "2027-03-30");
    policy.tolerances = {{"overhead/launch", 0.1}, {"overheads/*", 0.1}};
    const Findings findings = judge_policy(policy, {&run}, verdict);
    ASSERT_EQ(findings.size(), 2);
    EXPECT_EQ(findings[0].id, "policy/expired");
    EXPECT_EQ(findings[0].summary,
              "The waiver of \"peaks/*\" in lab.toml expired on 2027-03-30, which exposes 1 change.");
    EXPECT_EQ(findings[1].id, "policy/unmatched");
    EXPECT_EQ(findings[1].subject, "overhead/launch");
    EXPECT_NE(findings[1].remedy.find("are: overheads/launch"), std::string::npos);
    EXPECT_TRUE(findings[1].key && findings[1].verdict == Grade::limited);
}

}  // namespace
}  // namespace tickproof
