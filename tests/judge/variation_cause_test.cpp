#include "judge/counts/variation_cause.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "stats/simulation.hpp"

namespace tickproof {
namespace {

using simulation::normal;
using simulation::uniform;

enum class Scatter { normal, skewed, spiky, drifting };

std::vector<double> scattered(Scatter kind, Random& random) {
    std::vector<double> values;
    double level = 2 * normal(random);
    while (values.size() < 21) {
        const double noise = normal(random);
        level = 0.9 * level + noise;
        const std::array by_kind{noise, std::exp(noise), uniform(random) < 0.1 ? 10 : noise / 10, level};
        values.push_back(100 + 5 * by_kind.at(static_cast<std::size_t>(kind)));
    }
    return values;
}

std::vector<Repetition> unrelated_runs(Scatter kind, Random& random) {
    std::vector<Repetition> runs;
    for (const double value : scattered(kind, random)) {
        runs.push_back({.value = value, .background = uniform(random) / 10, .running_share = 1});
    }
    for (const auto evidence :
         {&Repetition::migrations, &Repetition::socket_share, &Repetition::remote_page_share,
          &Repetition::huge_page_share, &Repetition::interrupts, &Repetition::context_switches}) {
        const std::vector<double> values = scattered(kind, random);
        for (std::size_t at = 0; at < runs.size(); ++at) {
            runs[at].*evidence = values[at];
        }
    }
    return runs;
}

TEST(VariationCause, SeldomNamesUnrelatedEvidence) {
    constexpr int calls = 1000;
    for (const Scatter kind : {Scatter::normal, Scatter::skewed, Scatter::spiky, Scatter::drifting}) {
        Random random(3);
        int named = 0;
        for (int call = 0; call < calls; ++call) {
            const std::array controls{Control{Cause::migration, scattered(kind, random)}};
            named += explain_variation(unrelated_runs(kind, random), controls).cause ? 1 : 0;
        }
        RecordProperty("named_" + std::to_string(static_cast<int>(kind)), named);
        EXPECT_LE(named, calls / 100) << static_cast<int>(kind);
    }
}

TEST(VariationCause, NamesWhatMovesWithTheCount) {
    constexpr int calls = 20;
    Random random(4);
    for (const auto& [evidence, cause] : {std::pair{&Repetition::background, Cause::background},
                                          {&Repetition::migrations, Cause::migration},
                                          {&Repetition::socket_share, Cause::migration},
                                          {&Repetition::remote_page_share, Cause::placement},
                                          {&Repetition::huge_page_share, Cause::placement},
                                          {&Repetition::interrupts, Cause::interrupts},
                                          {&Repetition::context_switches, Cause::context_switches}}) {
        int named = 0;
        for (int call = 0; call < calls; ++call) {
            std::vector<Repetition> runs = unrelated_runs(Scatter::normal, random);
            for (Repetition& run : runs) {
                run.*evidence = run.value + 2 * normal(random);
            }
            named += explain_variation(runs).cause == cause ? 1 : 0;
        }
        EXPECT_GE(named, calls - 1) << name_of(cause);
    }
}

TEST(VariationCause, NamesAMechanismSeenAtWork) {
    Random random(5);
    const auto cause_when = [&](auto change) {
        std::vector<Repetition> runs;
        for (const double value : scattered(Scatter::normal, random)) {
            change(runs.emplace_back(Repetition{.value = value}));
        }
        return explain_variation(runs).cause;
    };
    EXPECT_EQ(cause_when([&](Repetition& run) { run.background = 50 + 6 * normal(random); }),
              Cause::background);
    EXPECT_EQ(cause_when([](Repetition& run) { run.background = 50; }), std::nullopt);
    EXPECT_EQ(cause_when([](Repetition& run) { run.running_share = 0.5; }), Cause::multiplexing);
    EXPECT_EQ(cause_when([](Repetition& run) { run.running_share = 0.999; }), std::nullopt);
    for (const double fill : {0.5, 8.0}) {
        const auto cause = cause_when([fill](Repetition& run) {
            run.cache_fill = fill;
            run.expected = 1000;
        });
        EXPECT_EQ(cause == Cause::cache, fill < 1);
    }
}

TEST(VariationCause, AnExperimentOutranksACorrelation) {
    Random random(6);
    std::vector<Repetition> runs;
    std::array controls{Control{Cause::migration, {}}};
    for (const double value : scattered(Scatter::normal, random)) {
        runs.push_back({.value = value, .interrupts = value});
        controls[0].values.push_back(100 + normal(random) / 10);
    }
    EXPECT_EQ(explain_variation(runs).cause, Cause::interrupts);
    EXPECT_EQ(explain_variation(runs, controls).cause, Cause::migration);
}

TEST(VariationCause, NoCountIsItsOwnEvidence) {
    const Repetition run{.migrations = 1, .context_switches = 1, .instructions = 1, .sleeps = 1};
    EXPECT_FALSE(with_evidence_for("CS", run).context_switches);
    EXPECT_TRUE(with_evidence_for("CS", run).sleeps);
    EXPECT_FALSE(with_evidence_for("migrations", run).migrations);
    EXPECT_FALSE(with_evidence_for("instructions:u", run).instructions);
    const Repetition other = with_evidence_for("cycles", run);
    EXPECT_TRUE(other.migrations && other.context_switches && other.instructions && !other.sleeps);
}

TEST(VariationCause, TellsSteadyFromUnexplainedFromTooFew) {
    const auto finding_of = [](const std::vector<Repetition>& runs) {
        return variation_finding("id", "cycles", explain_variation(runs));
    };
    EXPECT_EQ(finding_of({{1000}, {1001}, {1000}}).verdict, Grade::trusted);
    EXPECT_EQ(finding_of({{1000}, {2000}}).verdict, Grade::not_measured);
    const Finding unexplained = finding_of({{1000}, {2000}, {1500}});
    EXPECT_EQ(unexplained.verdict, Grade::limited);
    EXPECT_EQ(std::get<std::string>(unexplained.details.at("cause")), "none");
}

}  // namespace
}  // namespace tickproof
